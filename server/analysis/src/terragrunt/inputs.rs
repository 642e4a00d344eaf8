//! The `inputs` of a configuration, merged with those of its includes.

use std::sync::Arc;

use foreplan_syntax::{Attribute, Block, Body, Expr, ExprKind, Name, ObjectItem};
use foreplan_value::{AtPlan, Fingerprints, Kind, Marks, Opaque, Type, Value};

use super::config::{Config, Merge};
use super::run::{Run, opaque};
use super::scope::{FileScope, object_with};
use crate::{At, Source, Table, UnitInput, static_path};

/// Through how many locals the maps of a `merge` are followed.
const MAX_LOCALS: usize = 3;

#[derive(Default)]
pub(super) struct Inputs {
    pub named: Table<Name, UnitInput>,
    /// Stands for those that cannot be listed.
    pub others: Option<UnitInput>,
}

impl Inputs {
    /// Like Terragrunt, this starts with the unit and merges the result into one include after another, from the last
    /// to the first. Each step uses the strategy of that include.
    pub fn of(config: &Config) -> Inputs {
        config.merged().fold(Inputs::default(), |over, scope| match scope.file.attribute("inputs") {
            Some(attribute) => over.laid_over(Inputs::in_file(scope, attribute), scope),
            None => over,
        })
    }

    fn in_file(scope: FileScope, attribute: At<Attribute>) -> Inputs {
        let (run, value) = (scope.config.run, &scope.attribute(attribute));
        let others = (value.as_mapping().is_none() && !value.is_null())
            .then(|| input_at(attribute, run.opaque_from(unlisted_fingerprints(scope, &attribute.value, MAX_LOCALS))));
        let items: Table<&Name, &ObjectItem> = items_in(&attribute.node.value).into_iter().collect();
        let input = |(name, value): (Name, Value)| {
            let value = handed_over(&run.prints, &value);
            let input = match items.get(&name) {
                Some(item) => UnitInput {
                    value,
                    key: attribute.location_of(item.key.span),
                    expression: attribute.location_of(item.value.span),
                    site: attribute.with(&item.value).site(),
                    is_fallback: false,
                },
                None => input_at(attribute, value),
            };
            (name, input)
        };
        let seen = || value.as_opaque()?.seen.clone()?.with(&value.trail).entries();
        Inputs { named: value.entries().or_else(seen).into_iter().flatten().map(input).collect(), others }
    }

    /// `under` are the inputs of the file of `scope`.
    fn laid_over(self, mut under: Inputs, scope: FileScope) -> Inputs {
        let run = scope.config.run;
        let print = |input: &UnitInput| run.prints.of(&input.value);
        if let Some(others) = &self.others {
            for (name, input) in under.named.iter_mut().filter(|(name, _)| !self.named.contains_key(*name)) {
                *input = UnitInput { value: run.opaque_from((name, print(input), print(others))), ..others.clone() };
            }
        }
        for (name, mut input) in self.named {
            let earlier = under.named.get(&name).or(under.others.as_ref());
            if let Some(earlier) = earlier.filter(|_| scope.file.merge == Merge::Deep) {
                input.value = merged_deeply(run, &earlier.value, &input.value);
            }
            under.named.insert(name, input);
        }
        if let Some(others) = self.others {
            let value = run.opaque_from((under.others.as_ref().map(print), print(&others)));
            under.others = Some(UnitInput { value, ..others });
        }
        under
    }

    pub fn into_value(self, prints: &Fingerprints) -> Value {
        let members = self.named.into_iter().map(|(name, input)| (name, input.value)).collect();
        match self.others {
            Some(others) => prints.complete(object_with(members), prints.of(&others.value)),
            None => Value::object(members),
        }
    }
}

/// The fingerprints of the maps in a `merge` whose keys cannot be listed. An edit of another map leaves them the same.
fn unlisted_fingerprints(scope: FileScope, expr: &Expr, locals: usize) -> Vec<u64> {
    let local = static_path(expr).filter(|path| locals > 0 && path.len() == 2 && path[0] == "local");
    match &expr.without_parentheses().kind {
        ExprKind::Call(call) if call.name.text == "merge" && !call.expands_last => {
            call.arguments.iter().flat_map(|argument| unlisted_fingerprints(scope, argument, locals)).collect()
        }
        _ if let Some(local) = local.and_then(|path| scope.local(&path[1])) => {
            unlisted_fingerprints(scope, &local.value, locals - 1)
        }
        _ => {
            let value = Some(scope.part(expr)).filter(Value::is_opaque);
            value.map(|value| scope.config.run.prints.of(&value)).into_iter().collect()
        }
    }
}

/// An input that is somewhere in an attribute.
pub(super) fn input_at(attribute: At<Attribute>, value: Value) -> UnitInput {
    let (key, expression) = (attribute.location_of(attribute.name.span), attribute.location_of(attribute.value.span));
    UnitInput { value, key, expression, site: attribute.site(), is_fallback: false }
}

/// The keys that are written out in the `inputs` of a file.
pub fn written_inputs(source: &Arc<Source>) -> Vec<(&Name, &ObjectItem)> {
    source.tree.body.attribute("inputs").map(|inputs| items_in(&inputs.value)).unwrap_or_default()
}

/// The `inputs` attribute of a file, and those of its `autoinclude` blocks.
pub(crate) fn inputs_attributes(body: &Body) -> Vec<&Attribute> {
    let may_hold = |block: &&Block| ["unit", "stack", "autoinclude"].contains(&block.kind.text.as_str());
    let nested = body.blocks.iter().filter(may_hold).flat_map(|block| inputs_attributes(&block.body));
    body.attribute("inputs").into_iter().chain(nested).collect()
}

fn items_in(expr: &Expr) -> Vec<(&Name, &ObjectItem)> {
    match &expr.without_parentheses().kind {
        ExprKind::Object(items) => items.iter().filter_map(|item| Some((item.key.as_str()?, item))).collect(),
        ExprKind::Call(call) if call.name.text == "merge" => call.arguments.iter().flat_map(items_in).collect(),
        _ => Vec::new(),
    }
}

/// A value as it arrives through JSON: the plan knows all of it, and no more of its past than what was assumed.
pub(super) fn handed_over(prints: &Fingerprints, value: &Value) -> Value {
    let handed_over = |value: &Value| handed_over(prints, value);
    let members = |entries: &[(Name, Value)]| entries.iter().map(|(key, it)| (key.clone(), handed_over(it))).collect();
    let arrived = match &value.kind {
        // The plan would not know that it is a secret, and we would show it.
        _ if value.trail.has(Marks::SENSITIVE | Marks::IMPURE) => opaque(),
        Kind::Sequence(sequence) => Value::tuple(sequence.items().iter().map(handed_over).collect()),
        Kind::Mapping(mapping) => Value::object(members(mapping.entries())),
        Kind::Opaque(partly) if let Some(seen) = partly.seen.as_ref().filter(|seen| seen.as_mapping().is_some()) => {
            Value::partly(Opaque {
                ty: Type::Dynamic,
                at_plan: AtPlan::Known,
                seen: Some(handed_over(seen)),
                typical: None,
                text: None,
            })
        }
        Kind::Opaque(_) | Kind::Unknown(_) => opaque(),
        Kind::Null(_) => Value::null(Type::Dynamic),
        constant => constant.clone().into(),
    };
    let arrived = match arrived.is_opaque() {
        // What differs in every run, as `timestamp()` does, is no edit.
        true if value.holds_unknown() => prints.complete(arrived, 0),
        true => prints.carry(value, arrived),
        false => arrived,
    };
    arrived.with(&value.trail.only(Marks::ASSUMED | Marks::SECRET))
}

/// Maps are merged and lists are joined. Anything else is replaced.
fn merged_deeply(run: &Run, under: &Value, over: &Value) -> Value {
    let opaque = || run.opaque_from([run.prints.of(under), run.prints.of(over)]);
    if let Some((earlier, later)) = under.entries().zip(over.entries()) {
        let mut members: Table<Name, Value> = earlier.into_iter().collect();
        for (key, value) in later {
            let value = members.get(&key).map_or_else(|| value.clone(), |earlier| merged_deeply(run, earlier, &value));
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
