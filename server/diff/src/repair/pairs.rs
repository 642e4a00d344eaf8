//! Which of the instances that an edit deletes are the same as some that it creates.

use foreplan_analysis::{AddressStep, Config};
use foreplan_value::{Fingerprints, Likeness, Value};

use crate::address::type_of;
use crate::judge::Seen;
use crate::report::orphans;
use crate::{Action, Planned};

pub(super) struct Pair {
    pub from: Vec<AddressStep>,
    pub to: Vec<AddressStep>,
}

/// More than this many of both are no renaming, and each would be compared with each.
const MAX_COMPARED: usize = 250_000;

pub(super) fn renamed(planned: &Planned, seen: &Seen) -> Vec<Pair> {
    let judge = planned.judge;
    let deleted: Vec<_> =
        orphans(planned, seen).filter(|it| judge.refactorings.forgets(&it.address).is_none()).collect();
    let created: Vec<_> = seen.verdicts.iter().filter(|verdict| verdict.action == Some(Action::Create)).collect();
    let mut candidates = Vec::new();
    for (old, object) in deleted.iter().enumerate().filter(|_| deleted.len() * created.len() <= MAX_COMPARED) {
        for (new, verdict) in
            created.iter().enumerate().filter(|(_, it)| type_of(&it.address) == type_of(&object.address))
        {
            if verdict.config.as_ref().is_some_and(|config| may_be_same(judge.prints, &object.config, config)) {
                candidates.push((std::cmp::Reverse(affinity(&object.address, &verdict.address)), old, new));
            }
        }
    }
    candidates.sort_unstable();
    let (mut taken, mut pairs) = (rustc_hash::FxHashSet::default(), Vec::new());
    for (_, old, new) in candidates {
        if !taken.contains(&Err(new)) && taken.insert(Ok(old)) && taken.insert(Err(new)) {
            pairs.push(Pair { from: deleted[old].address.clone(), to: created[new].address.clone() });
        }
    }
    pairs
}

/// How many names and keys two addresses share, counted from their ends.
fn affinity(old: &[AddressStep], new: &[AddressStep]) -> usize {
    old.iter()
        .rev()
        .zip(new.iter().rev())
        .map(|(old, new)| usize::from(old.0 == new.0) + usize::from(old.1 == new.1))
        .sum()
}

/// An unknown matches anything, since it may come from another instance that is only renamed.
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

/// Those of one kind in their order.
fn bodies(config: &Config) -> Vec<(&str, &Config)> {
    let all = config.blocks.iter().flat_map(|block| block.bodies.iter().map(|(body, _)| (block.name.as_str(), body)));
    let mut all: Vec<(&str, &Config)> = all.collect();
    all.sort_by_key(|(name, _)| *name);
    all
}

fn may_equal(prints: &Fingerprints, old: &Value, new: &Value) -> bool {
    let is_open = new.holds_unknown() || new.holds_unseen();
    prints.compare(old, new) <= if is_open { Likeness::Undecided } else { Likeness::Same }
}
