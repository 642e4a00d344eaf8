//! The `inputs` of a configuration, merged with those of its includes.

use std::sync::Arc;

use foreplan_syntax::{Attribute, Expr, ExprKind, Name, ObjectItem};
use foreplan_value::{AtPlan, Kind, Marks, Opaque, Type, Value};

use super::config::{Config, Merge};
use super::run::opaque;
use super::scope::object_with;
use crate::{At, Source, Table, UnitInput};

#[derive(Default)]
pub(super) struct Inputs {
    pub named: Table<Name, UnitInput>,
    /// Stands for those that cannot be listed.
    pub others: Option<UnitInput>,
}

impl Inputs {
    pub fn of(config: &Config) -> Inputs {
        let mut inputs = Inputs::default();
        let mut is_deep = false;
        for scope in config.merged().rev() {
            if let Some(attribute) = scope.file.attribute("inputs") {
                inputs.lay_over(attribute, &scope.attribute(attribute), is_deep);
            }
            is_deep |= scope.file.merge == Merge::Deep;
        }
        inputs
    }

    fn lay_over(&mut self, attribute: At<Attribute>, value: &Value, is_deep: bool) {
        let whole = |value| input_at(attribute, value);
        let seen = || value.as_opaque()?.seen.clone()?.with(&value.trail).entries();
        if value.as_mapping().is_none() && !value.is_null() {
            self.named.values_mut().for_each(|earlier| *earlier = whole(opaque()));
            self.others = Some(whole(opaque()));
        }
        let items: Table<&Name, &ObjectItem> = items_in(&attribute.node.value).into_iter().collect();
        for (name, value) in value.entries().or_else(seen).unwrap_or_default() {
            let mut value = handed_over(&value);
            if let Some(earlier) = self.named.get(&name).or(self.others.as_ref()).filter(|_| is_deep) {
                value = merged_deeply(&earlier.value, &value);
            }
            let input = match items.get(&name) {
                Some(item) => UnitInput {
                    value,
                    key: attribute.location_of(item.key.span),
                    expression: attribute.location_of(item.value.span),
                    site: attribute.with(&item.value).site(),
                },
                None => whole(value),
            };
            self.named.insert(name, input);
        }
    }

    pub fn into_value(self) -> Value {
        let members = self.named.into_iter().map(|(name, input)| (name, input.value)).collect();
        if self.others.is_some() { object_with(members) } else { Value::object(members) }
    }
}

/// An input that is somewhere in an attribute.
pub(super) fn input_at(attribute: At<Attribute>, value: Value) -> UnitInput {
    let (key, expression) = (attribute.location_of(attribute.name.span), attribute.location_of(attribute.value.span));
    UnitInput { value, key, expression, site: attribute.site() }
}

/// The keys that are written out in the `inputs` of a file.
pub fn written_inputs(source: &Arc<Source>) -> Vec<(&Name, &ObjectItem)> {
    source.tree.body.attribute("inputs").map(|inputs| items_in(&inputs.value)).unwrap_or_default()
}

fn items_in(expr: &Expr) -> Vec<(&Name, &ObjectItem)> {
    match &expr.without_parentheses().kind {
        ExprKind::Object(items) => items.iter().filter_map(|item| Some((item.key.as_str()?, item))).collect(),
        ExprKind::Call(call) if call.name.text == "merge" => call.arguments.iter().flat_map(items_in).collect(),
        _ => Vec::new(),
    }
}

/// A value as it arrives through JSON: the plan knows all of it, and no more of its past than what was assumed.
pub(super) fn handed_over(value: &Value) -> Value {
    let members = |entries: &[(Name, Value)]| entries.iter().map(|(key, it)| (key.clone(), handed_over(it))).collect();
    let arrived = match &value.kind {
        // The plan would not know that it is a secret, and we would show it.
        _ if value.trail.has(Marks::SENSITIVE | Marks::IMPURE) => opaque(),
        Kind::Sequence(sequence) => Value::tuple(sequence.items().iter().map(handed_over).collect()),
        Kind::Mapping(mapping) => Value::object(members(mapping.entries())),
        Kind::Opaque(partly) if let Some(seen) = partly.seen.as_ref().filter(|seen| seen.as_mapping().is_some()) => {
            Value::partly(Opaque {
                ty: Type::Dynamic,
                sight: AtPlan::Known,
                seen: Some(handed_over(seen)),
                typical: None,
            })
        }
        Kind::Opaque(_) | Kind::Unknown(_) => opaque(),
        Kind::Null(_) => Value::null(Type::Dynamic),
        constant => constant.clone().into(),
    };
    arrived.with(&value.trail.only(Marks::ASSUMED))
}

/// Maps are merged and lists are joined. Anything else is replaced.
fn merged_deeply(under: &Value, over: &Value) -> Value {
    if let Some((earlier, later)) = under.entries().zip(over.entries()) {
        let mut members: Table<Name, Value> = earlier.into_iter().collect();
        for (key, value) in later {
            let value = members.get(&key).map_or_else(|| value.clone(), |earlier| merged_deeply(earlier, &value));
            members.insert(key, value);
        }
        return Value::object(members.into_iter().collect());
    }
    match (under.items(), over.items()) {
        (Some(earlier), Some(later)) => Value::tuple([earlier, later].concat()),
        (_, later) if under.is_opaque() && (later.is_some() || over.as_mapping().is_some()) => opaque(),
        _ if over.is_opaque() || over.is_null() => opaque(),
        _ => over.clone(),
    }
}
