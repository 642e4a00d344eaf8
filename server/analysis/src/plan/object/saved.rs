//! What an object holds in the evaluation of a saved plan.

use foreplan_syntax::Name;
use foreplan_value::{Event, Marks, PlannedEvent, Step, Trail, Value};

use super::Builder;
use crate::plan::saved::{CHANGED, Overlay, origin, planned};
use crate::{Field, SavedAction, SavedChange};

impl Builder<'_> {
    /// A field that is not set, before the plan's value is put in its place.
    pub(super) fn unset_in_saved_plan(&self, saved: &SavedChange, field: &Field, path: &Name) -> Value {
        if !saved.instance.creates() {
            return self.existing(field, path);
        }
        self.created(field, path).with(&self.of_new_object(saved, path))
    }

    /// The trail of an attribute that the provider chooses for a new object.
    fn of_new_object(&self, saved: &SavedChange, path: &Name) -> Trail {
        let (address, attribute) = (self.plan.address.clone(), path.clone());
        let event = match saved.instance.action {
            SavedAction::Replace => Event::Replaced { address, attribute },
            _ => Event::Computed { address, attribute },
        };
        let marks = if self.may_stay_the_same(saved, path) { Marks::PLANNED } else { CHANGED };
        saved.cause.recast(CHANGED, marks | Marks::TURNS_UNKNOWN).hop(&Step { site: self.site, event })
    }

    /// An identifier that ends with the name of a replaced object comes back if the name does.
    fn may_stay_the_same(&self, saved: &SavedChange, path: &Name) -> bool {
        let (before, after) = (saved.instance.before(), saved.instance.after());
        let Some(identifier) = before.get(path.as_str()).as_str() else { return false };
        self.instance.config.arguments.iter().map(|it| it.name.as_str()).any(|name| {
            let text = after.get(name).as_str().filter(|text| !text.is_empty());
            text.is_some_and(|text| identifier.ends_with(text)) && after.get(name).equals(before.get(name))
        })
    }

    /// Puts the plan's value in the place of a top-level field.
    pub(super) fn as_saved(&self, model: Value, name: &Name) -> Value {
        let (Some(plan), Some(saved)) = (self.evaluator.saved_plan(), &self.instance.saved) else { return model };
        let (instance, address) = (&saved.instance, &self.plan.address);
        let step = |event| Step { site: self.site, event };
        let unknown = |mut trail: Trail| {
            let (address, attribute) = (address.clone(), name.clone());
            if !trail.has(Marks::TURNS_UNKNOWN | Marks::IMPURE) {
                let event = Event::Recomputed { address: address.clone(), attribute: attribute.clone() };
                trail =
                    trail.join(&saved.cause.recast(CHANGED, Marks::TURNS_UNKNOWN | Marks::PLANNED).hop(&step(event)));
            }
            match trail.has(Marks::UNKNOWN) {
                true => trail,
                false => trail.join(&origin(Marks::UNKNOWN, step(Event::Computed { address, attribute }))),
            }
        };
        let [before, after] = [instance.before(), instance.after()].map(|it| it.get(name.as_str()));
        let is_written =
            self.instance.config.argument(name).is_some() || self.instance.config.blocks_of(name).next().is_some();
        let model = match instance.before_drift().map(|it| it.get(name.as_str())) {
            _ if !self.plan.is_managed() || after.holds_unknown() => model,
            Some(stored) if !stored.equals(after) && after.equals(before) => {
                model.with(&origin(CHANGED, planned(self.site, address, PlannedEvent::Drifted(name.clone()))))
            }
            _ if instance.action != SavedAction::Create && after.equals(before) => model.without_marks(CHANGED),
            _ if is_written || model.marks().contains(Marks::PLANNED) => model,
            _ => model.with(&saved.cause.hop(&step(Event::Argument { address: address.clone(), name: name.clone() }))),
        };
        Overlay { plan, dialect: self.evaluator.context.root.dialect, unknown: &unknown }.apply(&model, after)
    }

    /// Without a schema, the plan says which attributes there are.
    pub(super) fn saved_without_schema(&self, saved: &SavedChange) -> Value {
        let member = |key: &str| {
            let name = Name::from(key);
            let model = match (self.instance.config.argument(key), self.instance.deferral()) {
                (Some(argument), _) => self.written(argument, None),
                (None, Some(trail)) => {
                    let event = Event::ReadLate { address: self.plan.address.clone(), attribute: name.clone() };
                    Value::unseen().with(&trail.hop(&Step { site: self.site, event }))
                }
                (None, None) if saved.instance.creates() => Value::unseen().with(&self.of_new_object(saved, &name)),
                (None, None) => Value::unseen(),
            };
            (name.clone(), self.as_saved(model, &name))
        };
        Value::object(saved.instance.after().keys().into_iter().flatten().map(member).collect())
    }
}
