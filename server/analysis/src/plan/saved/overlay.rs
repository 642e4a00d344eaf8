//! Puts the values of a saved plan in the place of evaluated ones, and keeps the trails of those.

use foreplan_syntax::Name;
use foreplan_value::{AtPlan, Dialect, Kind, Marks, Trail, Type, Value, convert};

use super::{CHANGED, NOT_KNOWN};
use crate::{Config, SavedPart, SavedPlan};

pub(in crate::plan) struct Overlay<'a> {
    pub plan: &'a SavedPlan,
    pub dialect: Dialect,
    /// Completes the trail of a part that the plan does not know.
    pub unknown: &'a dyn Fn(Trail) -> Trail,
}

impl Overlay<'_> {
    /// The value of the plan, with the type and the trails of `model`.
    pub fn apply(&self, model: &Value, saved: SavedPart) -> Value {
        let value = self.untyped(model, saved);
        let is_typed = value.ty() == model.ty() || model.ty() == Type::Dynamic;
        if is_typed { value } else { convert(&value, &model.ty(), self.dialect).unwrap_or(value) }
    }

    fn untyped(&self, model: &Value, saved: SavedPart) -> Value {
        let whole = || Value::opaque(Type::Dynamic, AtPlan::Known).with(&model.deep_trail());
        let value = match (saved.keys(), saved.items(), &model.kind) {
            // Each member of a copied object keeps its own trail, so that only the members that change count as changed.
            (_, _, Kind::Mapping(mapping)) if saved.is_unknown() && !mapping.is_map() => {
                let entries = model.entries().into_iter().flatten();
                Value::object(entries.map(|(key, member)| (key, self.untyped(&member, saved))).collect())
            }
            (_, _, Kind::Unknown(_)) if saved.is_unknown() => {
                Value { trail: (self.unknown)(model.trail.clone()), ..model.clone() }
            }
            _ if saved.is_unknown() => Value::unknown(model.ty()).with(&(self.unknown)(model.deep_trail())),
            (Some(keys), ..) => {
                let member = |key: &str| model.get(key).unwrap_or_else(whole);
                let entry = |key| (Name::from(key), self.untyped(&member(key), saved.get(key)));
                Value::object(keys.into_iter().map(entry).collect()).with(&of_the_whole(model))
            }
            (_, Some(items), _) => {
                let listed = model.items().filter(|it| it.len() == items.len() && !matches!(model.ty(), Type::Set(_)));
                let models = listed.unwrap_or_else(|| vec![whole(); items.len()]);
                let items = models.iter().zip(items).map(|(model, item)| self.untyped(model, item));
                Value::tuple(items.collect()).with(&of_the_whole(model))
            }
            _ => saved.value(self.plan).with(&model.deep_trail().without(NOT_KNOWN | UNSURE)),
        };
        saved.marked(value, self.plan)
    }

    /// Replaces the arguments that cannot be determined from the configuration.
    pub fn fill(&self, config: &mut Config, saved: SavedPart) {
        for argument in &mut config.arguments {
            let part = saved.get(argument.name.as_str());
            if argument.value.holds_opaque() {
                argument.value = self.apply(&argument.value, part);
            } else if part.holds_sensitive() && !argument.value.marks().intersects(Marks::HIDDEN) {
                argument.value = argument.value.marked_sensitive();
            }
        }
        // Only a single block is certain to have the same position in the plan.
        let single: Vec<bool> = config.blocks.iter().map(|it| config.blocks_of(&it.name).count() == 1).collect();
        for (block, _) in config.blocks.iter_mut().zip(single).filter(|(_, is_single)| *is_single) {
            if let ([(body, _)], [part]) = (&mut block.bodies[..], &saved.get(block.name.as_str()).bodies()[..]) {
                self.fill(body, *part);
            }
        }
    }
}

/// The plan settles whatever was assumed about a value.
const UNSURE: Marks = Marks::ASSUMED.union(Marks::PAST_LIMIT).union(Marks::OTHER_STATE);

fn of_the_whole(model: &Value) -> Trail {
    model.trail.only(Marks::HIDDEN | Marks::OF_THE_WHOLE | CHANGED)
}
