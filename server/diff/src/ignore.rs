//! Keeps the values that stay as they are in the state: those under `ignore_changes`, and those that the provider
//! computes.

use foreplan_analysis::{Argument, Config, Shape};
use foreplan_schemas::AtCreate;
use foreplan_syntax::Name;
use foreplan_value::{Type, Value};

use crate::members::{BodyMember, members};

/// Copies the stored value at a path into the new configuration. The empty path copies everything.
pub(crate) fn keep(stored: &Config, config: &mut Config, path: &[Name]) {
    let Some((name, inside)) = path.split_first() else { return *config = stored.clone() };
    let old = stored.arguments.iter().find(|argument| argument.name == *name);
    match (inside, config.arguments.iter_mut().find(|argument| argument.name == *name)) {
        ([], _) => {
            config.arguments.retain(|argument| argument.name != *name);
            config.arguments.extend(old.cloned());
            config.blocks.retain(|block| block.name != *name);
            config.blocks.extend(stored.blocks_of(name).cloned());
        }
        (_, Some(new)) => new.value = kept_within(old.map(|old| &old.value), &new.value, inside),
        (_, None) if let Some(old) = old => {
            let value = kept_within(Some(&old.value), &Value::null(old.value.ty()), inside);
            config.arguments.push(Argument { value, ..old.clone() });
        }
        ([first, rest @ ..], None) => {
            let position = first.parse::<usize>().ok();
            let bodies =
                config.blocks.iter_mut().filter(|block| block.name == *name).flat_map(|block| &mut block.bodies);
            let pairs = stored.blocks_of(name).flat_map(|block| &block.bodies).zip(bodies).enumerate();
            for (_, ((old, _), (new, _))) in pairs.filter(|(index, _)| position.is_none_or(|only| only == *index)) {
                keep(old, new, if position.is_some() { rest } else { inside });
            }
        }
    }
}

fn kept_within(old: Option<&Value>, new: &Value, path: &[Name]) -> Value {
    let Some((key, rest)) = path.split_first() else { return old.cloned().unwrap_or_else(|| Value::null(new.ty())) };
    if let (Some(mut items), Ok(index)) = (new.items(), key.parse::<usize>()) {
        let old = old.and_then(Value::items).and_then(|items| items.into_iter().nth(index));
        items
            .get_mut(index)
            .filter(|_| old.is_some())
            .into_iter()
            .for_each(|it| *it = kept_within(old.as_ref(), it, rest));
        return if let Type::List(element) = new.ty() {
            Value::list((*element).clone(), items)
        } else {
            Value::tuple(items)
        };
    }
    let stored = old.and_then(|old| old.get(key));
    let Some(mut entries) = new.entries().or((new.is_null() && stored.is_some()).then(Vec::new)) else {
        return new.clone();
    };
    let written = entries.iter().position(|(name, _)| name == key).map(|index| entries.remove(index).1);
    let member = match (stored, written) {
        (stored, Some(written)) if !rest.is_empty() => Some(kept_within(stored.as_ref(), &written, rest)),
        (stored, _) => stored,
    };
    entries.extend(member.map(|member| (key.clone(), member)));
    match new.ty() {
        _ if entries.is_empty() && old.is_none_or(Value::is_null) => Value::null(new.ty()),
        Type::Map(element) => Value::map((*element).clone(), entries),
        _ => Value::object(entries),
    }
}

/// An argument that is optional and computed, and has no default, keeps its value when it is no longer written.
pub(crate) fn keep_computed(stored: &Config, config: &mut Config, shape: &Shape) {
    let is_kept = |(name, [old, new]): &(&Name, [BodyMember; 2])| {
        let is_written = new.value().is_some() || !new.bodies().is_empty();
        old.site().is_some() && !is_written && shape.field(name).is_some_and(is_filled_in)
    };
    let kept: Vec<Name> = members([stored, config]).into_iter().filter(is_kept).map(|(name, _)| name.clone()).collect();
    kept.into_iter().for_each(|name| keep(stored, config, &[name]));
}

/// Whether the provider chooses its value if it is not written.
pub(crate) fn is_filled_in(field: &foreplan_analysis::Field) -> bool {
    match field.facts.at_create {
        AtCreate::Default(_) | AtCreate::Null => false,
        AtCreate::Unknown => true,
        AtCreate::NotProbed | AtCreate::Derived => field.is_computed(),
    }
}
