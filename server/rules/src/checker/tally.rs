//! Compares the findings before and after a fix.

use std::path::Path;

use foreplan_analysis::Location;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::finding::{Finding, Severity};

/// The findings of each rule, by root and affected resource. Those that affect no resource are counted by file.
#[derive(Default)]
pub(super) struct Tally<'a> {
    counts: FxHashMap<(&'a str, &'a Path, &'a str), Count>,
    places: FxHashSet<(&'a str, &'a Location)>,
}

#[derive(Default, Clone, Copy)]
struct Count {
    all: usize,
    above_hint: usize,
}

impl<'a> Tally<'a> {
    pub fn of(findings: impl IntoIterator<Item = &'a Finding>) -> Tally<'a> {
        let mut tally = Tally::default();
        for finding in findings {
            tally.places.insert((finding.rule, &finding.location));
            let affected = finding.affected().map(|address| (&*finding.root, address.as_str()));
            for (place, address) in affected.chain(finding.address.is_none().then(|| (finding.location.path(), ""))) {
                let count = tally.counts.entry((finding.rule, place, address)).or_default();
                count.all += 1;
                count.above_hint += usize::from(finding.severity > Severity::Hint);
            }
        }
        tally
    }

    /// A rule of which some object, or some file, has more warnings and errors than before.
    pub fn worsened_rule(&self, before: &Tally) -> Option<&'a str> {
        let worse = self.counts.iter().filter(|(key, count)| count.above_hint > before.count(**key).above_hint);
        worse.map(|((rule, ..), _)| *rule).min()
    }

    /// Whether the resource that a finding affects, or else its file, has fewer findings of its rule than before.
    pub fn relieves(&self, finding: &Finding, before: &Tally) -> bool {
        let key = match &finding.address {
            Some(address) => (finding.rule, &*finding.root, address.as_str()),
            None => (finding.rule, finding.location.path(), ""),
        };
        self.count(key).all < before.count(key).all
    }

    /// Whether it has the same finding: of that rule, and at that place or about that resource.
    pub fn has(&self, finding: &Finding) -> bool {
        let is_about = |address: &String| self.count((finding.rule, &finding.root, address)).all > 0;
        self.places.contains(&(finding.rule, &finding.location)) || finding.affected().any(is_about)
    }

    fn count(&self, key: (&str, &Path, &str)) -> Count {
        self.counts.get(&key).copied().unwrap_or_default()
    }
}

/// A finding of a rule that reports more, or more severely, than before. Addresses and places are not compared, since a
/// refactoring changes them.
pub(super) fn first_new_finding<'a>(before: &[Finding], after: &'a [Finding]) -> Option<&'a Finding> {
    let mut surplus: FxHashMap<(&str, Severity), isize> = FxHashMap::default();
    for (findings, sign) in [(before, -1), (after, 1)] {
        for finding in findings {
            let weight = sign * finding.affected().count().max(1) as isize;
            let levels = [Severity::Hint, Severity::Warning, Severity::Error].into_iter();
            levels
                .filter(|it| *it <= finding.severity)
                .for_each(|it| *surplus.entry((finding.rule, it)).or_default() += weight);
        }
    }
    let known: FxHashSet<_> = before.iter().map(|finding| &finding.message).collect();
    let added = after.iter().filter(|finding| surplus.get(&(finding.rule, finding.severity)).is_some_and(|it| *it > 0));
    added.min_by_key(|finding| (known.contains(&finding.message), std::cmp::Reverse(finding.severity)))
}
