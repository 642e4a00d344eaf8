//! The parts that Terraform and the cloud play between two plans.

use std::collections::BTreeMap;

use foreplan_schemas::{Block, Nesting, Type};

use super::draft::Draft;
use super::member::{Member, collect, elements, join, members};
use crate::plugin::Value;

/// What an apply is imagined to put in place of an unknown. Some providers check their state, so one way may
/// work where the other does not.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Filling {
    Samples,
    /// Samples for outputs, and null for arguments that were left out.
    Outputs,
    /// Null for all but the id.
    Nothing,
}

/// The state after applying a plan.
pub fn applied(draft: &Draft, block: &Block, parent: &str, planned: &Value, filling: Filling) -> Value {
    let field = |member: Member| {
        let (path, value) = (join(parent, member.name()), planned.get(member.name()));
        let is_filled = match filling {
            Filling::Samples => true,
            Filling::Outputs => !member.is_settable(),
            Filling::Nothing => false,
        };
        let value = match (member.inner(), member.leaf_type()) {
            (Some(_), _) if matches!(value, Value::Unknown | Value::Null) => member.absent(),
            (Some((nesting, inner)), _) => {
                let apply = |element| applied(draft, inner, &path, element, filling);
                collect(nesting, elements(nesting, value).into_iter().map(apply).collect())
            }
            (_, Some(ty)) if *value == Value::Unknown && (is_filled || path == "id") => match ty {
                Type::List(_) | Type::Set(_) => Value::List(Vec::new()),
                Type::Map(_) => Value::Map(BTreeMap::new()),
                _ => draft.sample(&path, ty, 0),
            },
            _ => without_unknowns(value),
        };
        (member.name().clone(), value)
    };
    Value::Map(members(block).map(field).collect())
}

fn without_unknowns(value: &Value) -> Value {
    match value {
        Value::Unknown => Value::Null,
        Value::List(items) => Value::List(items.iter().map(without_unknowns).collect()),
        Value::Map(fields) => {
            Value::Map(fields.iter().map(|(name, field)| (name.clone(), without_unknowns(field))).collect())
        }
        _ => value.clone(),
    }
}

/// The configuration, with prior values for the computed attributes that it leaves out.
pub fn proposed(block: &Block, prior: &Value, config: &Value) -> Value {
    let field = |member: Member| {
        let (prior, config) = (prior.get(member.name()), config.get(member.name()));
        let value = match (member.inner(), config) {
            (_, Value::Null) if member.is_computed() => prior.clone(),
            (None, _) | (_, Value::Null | Value::Unknown) => config.clone(),
            (Some((nesting, inner)), _) => {
                let olds = elements(nesting, prior);
                let merge = |(index, new): (usize, &Value)| {
                    let old = match nesting {
                        // An element of a set has no identity but its value.
                        Nesting::Set => olds.iter().find(|old| proposed(inner, old, new) == ***old),
                        _ => olds.get(index),
                    };
                    old.map_or_else(|| new.clone(), |old| proposed(inner, old, new))
                };
                collect(nesting, elements(nesting, config).into_iter().enumerate().map(merge).collect())
            }
        };
        (member.name().clone(), value)
    };
    Value::Map(members(block).map(field).collect())
}

/// Calls `visit` with each path that `config` leaves out, and the value there in each of `states`.
pub fn each_unset<const N: usize>(
    block: &Block,
    parent: &str,
    config: &Value,
    states: [&Value; N],
    visit: &mut impl FnMut(String, [&Value; N]),
) {
    for member in members(block) {
        let (written, values) = (config.get(member.name()), states.map(|state| state.get(member.name())));
        if *written == member.absent() {
            visit(join(parent, member.name()), values);
        } else if let Some((nesting, inner)) = member.inner() {
            // With several elements there is no telling which became which.
            let only = |value| <[&Value; 1]>::try_from(elements(nesting, value)).ok().map(|[element]| element);
            let inner_states: Vec<&Value> = values.into_iter().filter_map(only).collect();
            if let (Some(written), Ok(states)) = (only(written), inner_states.try_into()) {
                each_unset(inner, &join(parent, member.name()), written, states, visit);
            }
        }
    }
}

/// The old SDK stores a zero for each field of a block that a service leaves out.
pub fn read_back(block: &Block, state: &Value, is_nested: bool) -> Value {
    let field = |member: Member| {
        let value = match (member.inner(), member.leaf_type(), state.get(member.name())) {
            (Some((nesting, inner)), _, value) => {
                collect(nesting, elements(nesting, value).into_iter().map(|it| read_back(inner, it, true)).collect())
            }
            (_, Some(ty), Value::Null) if is_nested && !member.is_write_only() => match ty {
                Type::Bool => Value::Bool(false),
                Type::Number => Value::Number(0.0),
                Type::String => Value::String("".into()),
                Type::List(_) | Type::Set(_) => Value::List(Vec::new()),
                Type::Map(_) => Value::Map(BTreeMap::new()),
                _ => Value::Null,
            },
            (.., value) => value.clone(),
        };
        (member.name().clone(), value)
    };
    let is_plumbing = |member: &Member| member.name() == "timeouts";
    let kept =
        members(block).filter(is_plumbing).map(|member| (member.name().clone(), state.get(member.name()).clone()));
    Value::Map(members(block).filter(|member| !is_plumbing(member)).map(field).chain(kept).collect())
}
