//! Finds the parts in which two lists, two JSON documents or two texts of several lines differ.

use std::collections::BTreeSet;

use foreplan_analysis::mark_evident_secrets;
use foreplan_syntax::Name;
use foreplan_value::{Fingerprints, Value};
use rustc_hash::FxHashMap;

use crate::documents;

/// The members that tell the objects of a list apart.
const IDENTIFIERS: [&str; 4] = ["Sid", "name", "Name", "id"];

pub(super) struct Part {
    pub path: String,
    /// None if one version lacks the part.
    pub values: [Option<Value>; 2],
}

/// Empty if the values are best shown whole.
pub(super) fn between(prints: &Fingerprints, path: &str, values: [&Value; 2]) -> Vec<Part> {
    let mut finder = Finder { prints, found: Vec::new() };
    let document =
        |value: &Value| documents::decoded(prints, value).or_else(|| documents::parsed(&value.text_with_holes()));
    let lines = |value: &Value| -> Option<Vec<Value>> {
        let text = value.as_str().map_or_else(|| value.text_with_holes(), ToString::to_string);
        text.trim().contains('\n').then(|| text.lines().map(|line| Value::string(line.trim_end())).collect())
    };
    if let [Some(old), Some(new)] = values.map(document) {
        finder.compare(path, [Some(mark_evident_secrets(&old)), Some(mark_evident_secrets(&new))]);
    } else if let [Some(old), Some(new)] = values.map(|value| value.items().or_else(|| lines(value))) {
        finder.compare_lists(path, [old, new]);
    }
    finder.found
}

struct Finder<'a> {
    prints: &'a Fingerprints,
    found: Vec<Part>,
}

impl Finder<'_> {
    fn compare(&mut self, path: &str, values: [Option<Value>; 2]) {
        let values = values.map(|value| value.filter(|it| !it.is_null()));
        let [Some(old), Some(new)] = &values else {
            return self.found.extend(values.iter().any(Option::is_some).then(|| Part { path: path.into(), values }));
        };
        // The members of a secret are not marked themselves.
        let is_open = !old.is_hidden() && !new.is_hidden();
        match ([old, new].map(Value::entries), [old, new].map(Value::items)) {
            _ if self.prints.of(old) == self.prints.of(new) => {}
            ([Some(before), Some(after)], _) if is_open => {
                let keys: BTreeSet<&Name> = before.iter().chain(&after).map(|(key, _)| key).collect();
                keys.into_iter().for_each(|key| self.compare(&format!("{path}.{key}"), [old.get(key), new.get(key)]));
            }
            // A policy may give one string in place of a list.
            (_, [before, after]) if is_open && (before.is_some() || after.is_some()) => {
                let one = |value: &Value| vec![value.clone()];
                self.compare_lists(path, [before.unwrap_or_else(|| one(old)), after.unwrap_or_else(|| one(new))]);
            }
            _ => self.found.push(Part { path: path.into(), values }),
        }
    }

    fn compare_lists(&mut self, path: &str, [old, new]: [Vec<Value>; 2]) {
        let (mut removed, added) = (self.left_over(&old, &new), self.left_over(&new, &old));
        let is_one_for_one = removed.len() == added.len();
        let mut unpaired = Vec::new();
        for (index, value) in added {
            let is_partner = |(_, old): &(usize, &Value)| match (identifier(old), identifier(value)) {
                (Some(old), Some(new)) if old == new => true,
                (None, None) => is_one_for_one && old.entries().is_some() && value.entries().is_some(),
                _ => false,
            };
            match removed.iter().position(is_partner).map(|position| removed.remove(position)) {
                Some((_, partner)) => {
                    let step = identifier(value).map_or_else(|| index.to_string(), |it| it.to_string());
                    self.compare(&format!("{path}[{step}]"), [Some(partner.clone()), Some(value.clone())]);
                }
                None => unpaired.push([None, Some(value.clone())]),
            }
        }
        let all = removed.into_iter().map(|(_, value)| [Some(value.clone()), None]).chain(unpaired);
        self.found.extend(all.map(|values| Part { path: path.into(), values }));
    }

    /// The elements that the other list does not have, with their positions.
    fn left_over<'v>(&self, list: &'v [Value], other: &[Value]) -> Vec<(usize, &'v Value)> {
        let mut counts: FxHashMap<u64, usize> = FxHashMap::default();
        other.iter().for_each(|value| *counts.entry(self.prints.of(value)).or_default() += 1);
        let is_left = |(_, value): &(usize, &Value)| {
            let count = counts.get_mut(&self.prints.of(value)).filter(|count| **count > 0);
            count.map(|count| *count -= 1).is_none()
        };
        list.iter().enumerate().filter(is_left).collect()
    }
}

fn identifier(object: &Value) -> Option<Name> {
    let members = IDENTIFIERS.iter().filter_map(|name| object.get(name)).filter(|it| !it.is_hidden());
    members.filter_map(|member| member.as_str().cloned()).find(|text| !text.is_empty())
}
