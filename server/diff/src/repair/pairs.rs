//! Matches the instances that an edit deletes with equivalent instances that it creates.
//!
//! Instances are grouped by their arguments. Within a group, two are paired only on evidence that fits no other
//! instance: a wrong pair would give one resource the data of another.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foreplan_analysis::{AddressStep, Config, ModuleNode};
use foreplan_value::{Fingerprints, fingerprint};
use rustc_hash::FxHashSet;

use super::referrers::Referrers;
use super::signature::{Wildcards, may_be_same};
use crate::address::{NO_KEY, type_of, written};
use crate::predictor::Observations;
use crate::report::orphans;
use crate::state::Object;
use crate::{ComparedPlan, PlanAction};

/// Each set of wildcards needs one scan of the deleted instances of a type. An instance whose set is skipped is
/// paired in a later round, when what it reads has been moved and its arguments are known.
const MAX_WILDCARD_SETS: usize = 16;

/// What an old and a new address may have in common, the most convincing first.
const SHARED_PARTS: [fn(&[AddressStep]) -> u64; 5] = [
    |address| fingerprint((address.last().map(|(name, _)| name), keys(address))),
    |address| fingerprint(address.iter().map(|(name, _)| name).collect::<Vec<_>>()),
    |address| fingerprint((address.split_last().map(|(_, module)| module), keys(address))),
    |address| fingerprint(keys(address)),
    // Nothing: they are the only ones left in their group.
    |_| 0,
];

pub(super) struct Pair {
    pub from: Vec<AddressStep>,
    pub to: Vec<AddressStep>,
}

#[derive(Default)]
pub(super) struct Pairing {
    pub pairs: Vec<Pair>,
    /// The address of a deleted instance that could be any of several new ones, or shares its candidate with another.
    pub ambiguous: Option<String>,
}

#[derive(Clone, Copy)]
struct Created<'a> {
    address: &'a [AddressStep],
    config: &'a Config,
}

/// Deleted and created instances of one type that have the same arguments.
#[derive(Default)]
struct SimilarResources<'a> {
    deleted: Vec<&'a Object>,
    created: Vec<Created<'a>>,
}

pub(super) fn has_candidates(planned: &ComparedPlan, observed: &Observations) -> bool {
    let is_match = |group: &SimilarResources| {
        may_be_same(planned.predictor.prints, &group.deleted[0].config, group.created[0].config)
    };
    groups(planned, observed).iter().any(is_match)
}

/// Pairs the renamed instances. `base` is the module tree before the edit.
pub(super) fn renamed(planned: &ComparedPlan, observed: &Observations, base: &ModuleNode) -> Pairing {
    let (groups, prints) = (groups(planned, observed), planned.predictor.prints);
    let referrers = Referrers::new(base, &planned.plan.root.tree, &planned.predictor.state.objects);
    let mut matcher = Matcher { prints, referrers: &referrers, taken: FxHashSet::default(), pairs: Vec::new() };
    for group in &groups {
        matcher.pair_unique(
            group,
            |old| referrers.expected_address(old).map(|it| fingerprint(&it[..])),
            |new| fingerprint(new),
        );
    }
    for group in &groups {
        for part in SHARED_PARTS {
            matcher.pair_unique(group, |old| Some(part(&old.address)), part);
        }
    }
    let unpaired = |group: &SimilarResources| {
        let new = group.created.iter().find(|it| matcher.is_free(it.address))?;
        let old = group.deleted.iter().find(|it| matcher.is_free(&it.address))?;
        may_be_same(prints, &old.config, new.config).then(|| written(&old.address))
    };
    let ambiguous = groups.iter().filter_map(unpaired).min();
    let mut pairs = matcher.pairs;
    pairs.sort_by_key(|(position, _)| *position);
    Pairing { pairs: pairs.into_iter().map(|(_, pair)| pair).collect(), ambiguous }
}

struct Matcher<'a> {
    prints: &'a Fingerprints,
    referrers: &'a Referrers<'a>,
    /// No address is both deleted and created, so one set serves both sides.
    taken: FxHashSet<&'a [AddressStep]>,
    /// The pairs, each with a key that sorts them in the order of the state.
    pairs: Vec<(*const Object, Pair)>,
}

impl<'a> Matcher<'a> {
    fn is_free(&self, address: &[AddressStep]) -> bool {
        !self.taken.contains(address)
    }

    /// Pairs the instances whose key exactly one free instance has on each side.
    fn pair_unique(
        &mut self,
        group: &SimilarResources<'a>,
        old_key: impl Fn(&Object) -> Option<u64>,
        new_key: impl Fn(&[AddressStep]) -> u64,
    ) {
        let mut by_key: BTreeMap<u64, SimilarResources> = BTreeMap::new();
        for old in group.deleted.iter().filter(|it| self.is_free(&it.address)) {
            old_key(old).into_iter().for_each(|key| by_key.entry(key).or_default().deleted.push(old));
        }
        for new in group.created.iter().filter(|it| self.is_free(it.address)) {
            by_key.entry(new_key(new.address)).or_default().created.push(*new);
        }
        for candidates in by_key.values() {
            if let ([old], [new]) = (&candidates.deleted[..], &candidates.created[..])
                && may_be_same(self.prints, &old.config, new.config)
                && !self.referrers.contradict(old, new.address)
            {
                self.taken.extend([&old.address[..], new.address]);
                self.pairs.push((*old, Pair { from: old.address.clone(), to: new.address.to_vec() }));
            }
        }
    }
}

/// Groups similar instances, starting with those whose arguments are identical. An instance may be in several groups.
fn groups<'a>(planned: &'a ComparedPlan, observed: &'a Observations) -> Vec<SimilarResources<'a>> {
    let (predictor, mut by_type) = (planned.predictor, BTreeMap::<&str, SimilarResources>::new());
    for object in orphans(planned, observed).filter(|it| predictor.refactorings.forgets(&it.address).is_none()) {
        by_type.entry(type_of(&object.address)).or_default().deleted.push(object);
    }
    for resource in observed.resources.iter().filter(|resource| resource.action == Some(PlanAction::Create)) {
        if let Some((group, config)) = by_type.get_mut(type_of(&resource.address)).zip(resource.config.as_ref()) {
            group.created.push(Created { address: &resource.address, config });
        }
    }
    let mut groups = Vec::new();
    for SimilarResources { deleted, created } in by_type.into_values().filter(|group| !group.created.is_empty()) {
        let mut by_wildcards: BTreeMap<Wildcards, Vec<Created>> = BTreeMap::new();
        created.iter().for_each(|new| by_wildcards.entry(Wildcards::of(new.config)).or_default().push(*new));
        by_wildcards.remove(&Wildcards::default());
        let mut partly_known: Vec<_> = by_wildcards.into_iter().collect();
        partly_known.sort_by_key(|(_, created)| Reverse(created.len()));
        for (wildcards, created) in
            [(Wildcards::default(), created)].into_iter().chain(partly_known).take(MAX_WILDCARD_SETS)
        {
            let mut by_signature: BTreeMap<u64, SimilarResources> = BTreeMap::new();
            for new in created {
                by_signature.entry(wildcards.signature(predictor.prints, new.config)).or_default().created.push(new);
            }
            for old in &deleted {
                let group = by_signature.get_mut(&wildcards.signature(predictor.prints, &old.config));
                group.into_iter().for_each(|group| group.deleted.push(old));
            }
            groups.extend(by_signature.into_values().filter(|group| !group.deleted.is_empty()));
        }
    }
    groups
}

fn keys(address: &[AddressStep]) -> u64 {
    fingerprint(address.iter().map(|(_, key)| key).filter(|key| **key != NO_KEY).collect::<Vec<_>>())
}
