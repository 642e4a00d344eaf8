//! The part of `invalid-value` that checks the keys of maps and the lengths of collections.

use foreplan_analysis::Argument;
use foreplan_schemas::validation::{Check, Constraint};
use foreplan_value::{Marks, Trail, Value};
use rustc_hash::FxHashSet;

use super::instances::{CheckedInstance, last_name};
use super::invalid_value::{in_config, is_quotable, requirement};
use crate::finding::Message;

/// Returns what is wrong with the collection at a path, and the trail of that.
type CollectionCheck = fn(&CheckedInstance, &str, &[Check], &Value) -> Option<(Message, Trail)>;

pub(super) fn in_instance(instance: &CheckedInstance) {
    for constraint in &instance.constraints.relations {
        let (path, any_of, check): (_, _, CollectionCheck) = match constraint {
            Constraint::Key { path, any_of } => (path, any_of, invalid_key),
            Constraint::Length { path, any_of } => (path, any_of, invalid_length),
            _ => continue,
        };
        in_config(instance.config, path, &Trail::EMPTY, &mut |argument: &Argument, value, premise| {
            if let Some((message, trail)) = check(instance, path, any_of, value) {
                instance.reject(instance.value_of(argument), path, message, &premise.join(&trail), |_| Vec::new());
            }
        });
    }
}

fn invalid_key(instance: &CheckedInstance, path: &str, any_of: &[Check], map: &Value) -> Option<(Message, Trail)> {
    // Some providers drop an entry that is null before they validate the map.
    let mut entries = map.as_mapping()?.entries().iter().filter(|(_, it)| !it.is_null() && !it.is_opaque());
    let (key, _) = entries.find(|(key, _)| !any_of.iter().any(|check| check.passes(key)))?;
    let summary = match is_quotable(key) && !map.trail.has(Marks::HIDDEN) && !instance.is_secret(path) {
        true => format!("`{key}` is not a valid key for `{}`.", last_name(path)),
        false => format!("A key of `{}` is not valid.", last_name(path)),
    };
    let checks: Vec<&Check> = any_of.iter().filter(|check| **check != Check::Empty).collect();
    Some((Message::new(summary).explained(requirement(&checks, &instance.provider())), map.trail.clone()))
}

fn invalid_length(instance: &CheckedInstance, path: &str, any_of: &[Check], value: &Value) -> Option<(Message, Trail)> {
    // Elements that are not known may turn out to be null or equal, so only the known ones count towards a maximum.
    let is_known = |element: &&Value| !element.is_null() && !element.holds_opaque() && !element.holds_unknown();
    let (least, most) = match (value.as_sequence(), value.as_mapping()) {
        (Some(list), _) => {
            let different: FxHashSet<String> = list.items().iter().filter(is_known).map(Value::to_string).collect();
            (different.len(), list.items().len())
        }
        (_, Some(map)) => (map.entries().iter().map(|(_, it)| it).filter(is_known).count(), map.entries().len()),
        _ => return None,
    };
    let (name, provider) = (last_name(path), instance.provider());
    let has = match most {
        _ if value.trail.has(Marks::HIDDEN) => "has an invalid number of elements".to_owned(),
        0 => "is empty".to_owned(),
        1 => "has 1 element".to_owned(),
        count => format!("has {count} elements"),
    };
    let message = match any_of {
        [Check::AtMost(limit)] if least as f64 > *limit => {
            Message::new(format!("`{name}` {has}, but {provider} allows at most {limit}."))
        }
        [Check::AtLeast(limit)] if (most as f64) < *limit => {
            let is_optional = instance.kind.shape.field_at(path).is_some_and(|field| !field.is_required());
            let help = if is_optional && most == 0 { "To leave it out, set it to `null`." } else { "" };
            Message::new(format!("`{name}` {has}, but {provider} requires at least {limit}.")).with_help(help)
        }
        _ => return None,
    };
    Some((message, value.trail.clone()))
}
