//! Hashes the arguments of an instance, to find instances with the same arguments without comparing all pairs.

use std::collections::BTreeSet;

use foreplan_analysis::Config;
use foreplan_value::{Fingerprints, Likeness, SequenceKind, Value, fingerprint};

/// The places in the arguments of a new instance that match any old value. Each place is a hash of its path.
#[derive(Default, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Wildcards {
    places: BTreeSet<u64>,
    /// The collections that contain those places.
    containers: BTreeSet<u64>,
}

impl Wildcards {
    pub fn of(config: &Config) -> Wildcards {
        let mut wildcards = Wildcards::default();
        for_each_part(config, 0, &mut |place, value| {
            if !is_open(value) {
                return false;
            }
            let has_members =
                value.as_mapping().is_some() || value.as_sequence().is_some_and(|it| it.kind() != SequenceKind::Set);
            if has_members { &mut wildcards.containers } else { &mut wildcards.places }.insert(place);
            has_members
        });
        wildcards
    }

    /// Equal for two instances whose arguments are the same outside the wildcards.
    pub fn signature(&self, prints: &Fingerprints, config: &Config) -> u64 {
        let mut sum = 0u64;
        for_each_part(config, 0, &mut |place, value| {
            let is_container = self.containers.contains(&place);
            let content = (!is_container && !self.places.contains(&place)).then(|| prints.of(value));
            sum = sum.wrapping_add(fingerprint((place, content)));
            is_container
        });
        sum
    }
}

/// Visits each argument. `visit` returns whether to descend into the members of a value.
fn for_each_part(config: &Config, place: u64, visit: &mut dyn FnMut(u64, &Value) -> bool) {
    for argument in config.arguments.iter().filter(|argument| !argument.value.is_null()) {
        for_each_member(&argument.value, fingerprint((place, &argument.name)), visit);
    }
    for (index, (name, body)) in bodies(config).into_iter().enumerate() {
        let place = fingerprint((place, name, index));
        // A block counts even if it is empty.
        visit(place, &Value::bool(true));
        for_each_part(body, place, visit);
    }
}

fn for_each_member(value: &Value, place: u64, visit: &mut dyn FnMut(u64, &Value) -> bool) {
    if !visit(place, value) {
        return;
    }
    for (key, member) in value.as_mapping().into_iter().flat_map(|mapping| mapping.entries()) {
        for_each_member(member, fingerprint((place, key)), visit);
    }
    for (index, item) in value.as_sequence().into_iter().flat_map(|sequence| sequence.items()).enumerate() {
        for_each_member(item, fingerprint((place, index)), visit);
    }
}

pub(super) fn is_open(value: &Value) -> bool {
    value.holds_unknown() || value.holds_unseen()
}

/// Whether two configurations may be equal. An unknown matches anything, because it may come from a renamed instance.
pub(super) fn may_be_same(prints: &Fingerprints, old: &Config, new: &Config) -> bool {
    let has = |config: &Config, name: &str| config.argument(name).is_some();

    old.arguments.iter().all(|it| it.value.is_null() || has(new, &it.name))
        && new.arguments.iter().filter(|it| !it.value.is_null()).all(|argument| {
            old.argument(&argument.name).is_some_and(|old| may_equal(prints, &old.value, &argument.value))
        })
        && bodies(old).len() == bodies(new).len()
        && bodies(old)
            .into_iter()
            .zip(bodies(new))
            .all(|(old, new)| old.0 == new.0 && may_be_same(prints, old.1, new.1))
}

/// Lists the nested blocks by type, keeping the order within each type.
fn bodies(config: &Config) -> Vec<(&str, &Config)> {
    let all = config.blocks.iter().flat_map(|block| block.bodies.iter().map(|(body, _)| (block.name.as_str(), body)));
    let mut all: Vec<(&str, &Config)> = all.collect();
    all.sort_by_key(|(name, _)| *name);
    all
}

fn may_equal(prints: &Fingerprints, old: &Value, new: &Value) -> bool {
    prints.compare(old, new) <= if is_open(new) { Likeness::Undecided } else { Likeness::Same }
}
