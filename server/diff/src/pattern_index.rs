//! Finds the addresses that the ends of `moved` blocks cover, without comparing all pairs.

use std::collections::{BTreeMap, BTreeSet};

use foreplan_analysis::InstanceKey;
use foreplan_syntax::Name;
use rustc_hash::FxHashMap;

/// An address in which a step without a key matches all its instances.
pub(crate) type Pattern = Vec<(Name, Option<InstanceKey>)>;

/// Which steps of a pattern have a key. However many patterns a root has, they have few shapes.
type KeyMask = Vec<bool>;

pub(crate) struct PatternIndex {
    shapes: BTreeSet<KeyMask>,
    numbers: FxHashMap<Pattern, BTreeSet<usize>>,
}

impl PatternIndex {
    /// Creates an index that can be queried for these patterns.
    pub fn new<'a>(patterns: impl Iterator<Item = &'a Pattern>) -> PatternIndex {
        PatternIndex { shapes: patterns.map(shape_of).collect(), numbers: FxHashMap::default() }
    }

    pub fn insert(&mut self, address: &Pattern, number: usize) {
        for shape in self.shapes.iter().filter(|shape| shape.len() <= address.len()) {
            self.numbers.entry(in_shape(address, shape)).or_default().insert(number);
        }
    }

    pub fn remove(&mut self, address: &Pattern, number: usize) {
        for shape in self.shapes.iter().filter(|shape| shape.len() <= address.len()) {
            self.numbers.entry(in_shape(address, shape)).or_default().remove(&number);
        }
    }

    pub fn covered_by(&self, pattern: &Pattern) -> impl Iterator<Item = usize> {
        self.numbers.get(pattern).into_iter().flatten().copied()
    }
}

/// The positions of each left and each right pattern that cover some address in common.
pub(crate) fn overlaps(left: &[&Pattern], right: &[&Pattern]) -> impl Iterator<Item = (usize, usize)> {
    let by_shape = |patterns: &[&Pattern]| {
        let mut groups: BTreeMap<KeyMask, Vec<usize>> = BTreeMap::new();
        patterns.iter().enumerate().for_each(|(number, it)| groups.entry(shape_of(it)).or_default().push(number));
        groups
    };
    let (right_groups, mut pairs) = (by_shape(right), Vec::new());
    for (left_shape, left_numbers) in by_shape(left) {
        for (right_shape, right_numbers) in &right_groups {
            let shared: KeyMask = left_shape.iter().zip(right_shape).map(|(left, right)| *left && *right).collect();
            let mut index: FxHashMap<Pattern, Vec<usize>> = FxHashMap::default();
            right_numbers.iter().for_each(|it| index.entry(in_shape(right[*it], &shared)).or_default().push(*it));
            for number in &left_numbers {
                let others = index.get(&in_shape(left[*number], &shared)).into_iter().flatten();
                pairs.extend(others.map(|other| (*number, *other)));
            }
        }
    }
    pairs.into_iter()
}

fn shape_of(pattern: &Pattern) -> KeyMask {
    pattern.iter().map(|(_, key)| key.is_some()).collect()
}

fn in_shape(pattern: &Pattern, shape: &KeyMask) -> Pattern {
    pattern.iter().zip(shape).map(|((name, key), is_keyed)| (name.clone(), key.clone().filter(|_| *is_keyed))).collect()
}
