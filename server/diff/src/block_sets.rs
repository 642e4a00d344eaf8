//! Finds the blocks of a set that an edit leaves unchanged, without comparing each block with every other.

use std::collections::VecDeque;

use foreplan_analysis::{Config, Field, Shape};
use foreplan_schemas::AtCreate;
use foreplan_syntax::Name;
use foreplan_value::{Fingerprints, Type, Value, fingerprint};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ignore::is_filled_in;
use crate::members::members;

/// How many blocks with the same key a block is compared with.
const MAX_CANDIDATES: usize = 8;
/// If no more than this many blocks are left on either side, all pairs are compared.
const FEW_BLOCKS: usize = 32;

/// Removes the pairs of blocks that are written the same or that `is_alike` accepts. The others keep their order.
pub(crate) fn remove_unchanged(
    [old, new]: [&mut Vec<&Config>; 2],
    shape: Option<&Shape>,
    prints: &Fingerprints,
    is_alike: impl Fn([&Config; 2]) -> bool,
) {
    remove_pairs(old, new, 1, |body| body.fingerprint(prints, None), |_| true);
    for with_computed in [true, false] {
        remove_pairs(old, new, MAX_CANDIDATES, |body| loose_key(body, shape, prints, with_computed), &is_alike);
    }
    if old.len().min(new.len()) <= FEW_BLOCKS {
        remove_pairs(old, new, usize::MAX, |_| 0, &is_alike);
    }
}

/// Moves the blocks whose `name` both sides have to the front, in the same order, so that each is compared with its partner.
pub(crate) fn align_by_name([old, new]: [&mut Vec<&Config>; 2]) {
    let positions: FxHashMap<&Name, usize> =
        new.iter().zip(0..).filter_map(|(it, at)| Some((name_of(it)?, at))).collect();
    let old_names: FxHashSet<&Name> = old.iter().filter_map(|body| name_of(body)).collect();
    old.sort_by_key(|body| name_of(body).and_then(|name| positions.get(name)).copied().unwrap_or(usize::MAX));
    new.sort_by_key(|body| !name_of(body).is_some_and(|name| old_names.contains(name)));
}

fn name_of(body: &Config) -> Option<&Name> {
    body.argument("name")?.value.as_str()
}

fn remove_pairs(
    old: &mut Vec<&Config>,
    new: &mut Vec<&Config>,
    max_candidates: usize,
    key: impl Fn(&Config) -> u64,
    matches: impl Fn([&Config; 2]) -> bool,
) {
    let mut candidates: FxHashMap<u64, VecDeque<usize>> = FxHashMap::default();
    new.iter().enumerate().for_each(|(index, body)| candidates.entry(key(body)).or_default().push_back(index));
    old.retain(|body| {
        let Some(indices) = candidates.get_mut(&key(body)) else { return true };
        let found = indices.iter().take(max_candidates).position(|index| matches([body, new[*index]]));
        found.and_then(|position| indices.remove(position)).is_none()
    });
    let mut unmatched: Vec<usize> = candidates.into_values().flatten().collect();
    unmatched.sort_unstable();
    *new = unmatched.into_iter().map(|index| new[index]).collect();
}

/// Hashes a block without the parts in which equivalent blocks can differ: defaults, empty values, values that are not
/// stored or not known, and the order of nested blocks.
fn loose_key(body: &Config, shape: Option<&Shape>, prints: &Fingerprints, with_computed: bool) -> u64 {
    let mut parts = Vec::new();
    for (name, [member]) in members([body]) {
        let field = shape.and_then(|shape| shape.field(name));
        if field.and_then(Field::attribute).is_some_and(|it| it.write_only)
            || !with_computed && field.is_some_and(is_filled_in)
        {
            continue;
        }
        let value = member.value().filter(|it| !is_empty(it) && !it.holds_unknown() && !it.holds_unseen());
        let print = value.map(|value| prints.of(value)).filter(|print| *print != prints.of(&unset_value(field)));
        parts.extend(print.map(|print| (name, print)));
        let inner = field.and_then(Field::inner);
        parts.extend(member.bodies().into_iter().map(|body| (name, loose_key(body, inner, prints, with_computed))));
    }
    parts.sort_unstable();
    fingerprint(parts)
}

fn is_empty(value: &Value) -> bool {
    value.as_str().is_some_and(|text| text.is_empty())
        || value.as_sequence().is_some_and(|it| it.items().is_empty())
        || value.as_mapping().is_some_and(|it| it.entries().is_empty())
}

/// The value of an argument that is not written: the provider's default, or null.
pub(crate) fn unset_value(field: Option<&Field>) -> Value {
    match field.map(|field| &field.facts.at_create) {
        Some(AtCreate::Default(json)) if let Ok(json) = serde_json::from_str(json) => Value::from_json(&json),
        _ => Value::null(field.map_or(Type::Dynamic, |field| field.ty().clone())),
    }
}
