//! Matches the instances that an edit deletes with equivalent instances that it creates.
//!
//! The instances of one type in one place are grouped by all their arguments, and then by their [essence](Essence) alone.
//! Within a group, two are paired only on evidence that fits no other instance: a wrong pair would give one resource
//! the data of another.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foreplan_analysis::{AddressStep, Config, ModuleNode, Root};
use foreplan_value::{Fingerprints, fingerprint};
use rustc_hash::FxHashSet;

use super::referrers::Referrers;
use super::signature::{Wildcards, may_be_same};
use super::{Essence, place_of};
use crate::address::{NO_KEY, type_of, written};
use crate::predictor::Observations;
use crate::report::orphans;
use crate::state::Object;
use crate::{ComparedPlan, PlanAction};

/// Each set of wildcards needs one scan of the deleted instances of a type. An instance whose set is skipped is
/// paired in a later round, when what it reads has been moved and its arguments are known.
const MAX_WILDCARD_SETS: usize = 16;

/// What an old and a new address may have in common, the most convincing first.
pub(crate) const SHARED_PARTS: [fn(&[AddressStep]) -> u64; 5] = [
    |address| fingerprint((address.last().map(|(name, _)| name), keys(address))),
    |address| fingerprint(address.iter().map(|(name, _)| name).collect::<Vec<_>>()),
    |address| fingerprint((address.split_last().map(|(_, module)| module), keys(address))),
    |address| fingerprint(keys(address)),
    // Nothing: they are the only ones left in their group.
    |_| 0,
];

/// How many of those parts are evidence for instances that have no name, and whose other arguments differ.
pub(crate) const PARTS_WITH_NAME: usize = 2;

pub(crate) struct Pair {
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
    essence: &'a Essence,
}

/// Deleted and created instances of one type that have the same arguments.
#[derive(Default)]
struct SimilarResources<'a> {
    deleted: Vec<&'a Object>,
    created: Vec<Created<'a>>,
    /// Set if only these arguments are the same.
    essence: Option<&'a Essence>,
}

impl SimilarResources<'_> {
    fn may_be_same(&self, prints: &Fingerprints, old: &Object, new: &Created) -> bool {
        may_be_same(prints, &Essence::view(self.essence, &old.config), &Essence::view(self.essence, new.config))
    }

    /// Whether the arguments by themselves suggest a rename.
    fn is_convincing(&self) -> bool {
        self.essence.is_none_or(|essence| essence.is_named)
    }
}

pub(super) fn has_candidates(planned: &ComparedPlan, observed: &Observations) -> bool {
    let (groups, prints) = (groups(planned, observed), planned.predictor.prints);
    let (convincing, others): (Vec<_>, Vec<_>) = groups.into_iter().partition(SimilarResources::is_convincing);
    let has_evidence = |base: &Arc<Root>| !paired(planned, &others, &base.tree).pairs.is_empty();
    convincing.iter().any(|group| group.may_be_same(prints, group.deleted[0], &group.created[0]))
        || !others.is_empty() && planned.predictor.state.root.as_ref().is_some_and(has_evidence)
}

/// Pairs the renamed instances. `base` is the module tree before the edit.
pub(super) fn renamed(planned: &ComparedPlan, observed: &Observations, base: &ModuleNode) -> Pairing {
    paired(planned, &groups(planned, observed), base)
}

fn paired<'a>(planned: &'a ComparedPlan, groups: &[SimilarResources<'a>], base: &'a ModuleNode) -> Pairing {
    let prints = planned.predictor.prints;
    let referrers = Referrers::new(base, &planned.plan.root.tree, &planned.predictor.state.objects);
    let mut matcher = Matcher { prints, referrers: &referrers, taken: FxHashSet::default(), pairs: Vec::new() };
    for group in groups {
        matcher.pair_unique(
            group,
            |old| referrers.expected_address(old).map(|it| fingerprint(&it[..])),
            |new| fingerprint(new),
        );
    }
    for group in groups {
        for part in &SHARED_PARTS[..if group.is_convincing() { SHARED_PARTS.len() } else { PARTS_WITH_NAME }] {
            matcher.pair_unique(group, |old| Some(part(&old.address)), part);
        }
    }
    let unpaired = |group: &SimilarResources| {
        let new = group.created.iter().find(|it| matcher.is_free(it.address))?;
        let old = group.deleted.iter().find(|it| matcher.is_free(&it.address))?;
        group.may_be_same(prints, old, new).then(|| written(&old.address))
    };
    let ambiguous = groups.iter().filter(|group| group.is_convincing()).filter_map(unpaired).min();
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
                && group.may_be_same(self.prints, old, new)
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
    let (predictor, mut by_type) = (planned.predictor, BTreeMap::<(&str, u64), SimilarResources>::new());
    for object in orphans(planned, observed).filter(|it| predictor.refactorings.forgets(&it.address).is_none()) {
        let place = place_of(predictor.prints, &object.config, &object.provider);
        by_type.entry((type_of(&object.address), place)).or_default().deleted.push(object);
    }
    for resource in observed.resources.iter().filter(|resource| resource.action == Some(PlanAction::Create)) {
        if let (Some(config), Some((essence, place))) = (&resource.config, &resource.essence)
            && let Some(group) = by_type.get_mut(&(type_of(&resource.address), *place))
        {
            group.created.push(Created { address: &resource.address, config, essence });
        }
    }
    let (mut whole, mut essential) = (Vec::new(), Vec::new());
    for SimilarResources { deleted, created, .. } in by_type.into_values() {
        whole.extend(alike(predictor.prints, &deleted, &created, None));
        for essence in created.iter().map(|new| new.essence).collect::<BTreeSet<_>>() {
            let with_it: Vec<Created> = created.iter().copied().filter(|new| new.essence == essence).collect();
            essential.extend(alike(predictor.prints, &deleted, &with_it, Some(essence)));
        }
    }
    whole.extend(essential);
    whole
}

/// Groups the instances of one type that agree in all their arguments, or in those of an essence.
fn alike<'a>(
    prints: &Fingerprints,
    deleted: &[&'a Object],
    created: &[Created<'a>],
    essence: Option<&'a Essence>,
) -> Vec<SimilarResources<'a>> {
    let mut by_wildcards: BTreeMap<Wildcards, Vec<Created>> = BTreeMap::new();
    for new in created {
        by_wildcards.entry(Wildcards::of(&Essence::view(essence, new.config))).or_default().push(*new);
    }
    by_wildcards.remove(&Wildcards::default());
    let mut partly_known: Vec<_> = by_wildcards.into_iter().collect();
    partly_known.sort_by_key(|(_, created)| Reverse(created.len()));
    let all = [(Wildcards::default(), created.to_vec())].into_iter().chain(partly_known);
    let mut groups = Vec::new();
    for (wildcards, created) in all.filter(|(_, created)| !created.is_empty()).take(MAX_WILDCARD_SETS) {
        let signature = |config: &Config| wildcards.signature(prints, &Essence::view(essence, config));
        let mut by_signature: BTreeMap<u64, SimilarResources> = BTreeMap::new();
        created.into_iter().for_each(|new| by_signature.entry(signature(new.config)).or_default().created.push(new));
        for old in deleted {
            by_signature.get_mut(&signature(&old.config)).into_iter().for_each(|group| group.deleted.push(old));
        }
        let with_both = by_signature.into_values().filter(|group| !group.deleted.is_empty());
        groups.extend(with_both.map(|group| SimilarResources { essence, ..group }));
    }
    groups
}

fn keys(address: &[AddressStep]) -> u64 {
    fingerprint(address.iter().map(|(_, key)| key).filter(|key| **key != NO_KEY).collect::<Vec<_>>())
}
