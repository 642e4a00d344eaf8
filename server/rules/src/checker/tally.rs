//! Compares the findings before and after a fix.

use foreplan_value::fingerprint;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::finding::{Finding, Severity};

/// The findings of each rule, by root and affected resource. Those that affect no resource are counted by file.
///
/// It holds only hashes, so that one can be kept for each environment of each root.
#[derive(Default, Clone)]
pub(super) struct Tally {
    counts: FxHashMap<Subject, Count>,
    places: FxHashSet<u64>,
}

/// A rule, and a hash of a root with an address or of a file.
type Subject = (&'static str, u64);

#[derive(Default, Clone, Copy)]
struct Count {
    all: usize,
    above_hint: usize,
}

fn in_resource(finding: &Finding, address: &String) -> Subject {
    (finding.rule, fingerprint((finding.root.as_os_str(), address)))
}

fn in_file(finding: &Finding) -> Subject {
    (finding.rule, fingerprint(finding.location.source.id))
}

fn place_of(finding: &Finding) -> u64 {
    fingerprint((finding.rule, finding.location.source.id, finding.location.span))
}

impl Tally {
    pub fn of<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> Tally {
        Tally::default().with(findings)
    }

    pub fn with<'a>(mut self, findings: impl IntoIterator<Item = &'a Finding>) -> Tally {
        for finding in findings {
            self.places.insert(place_of(finding));
            let affected = finding.affected().map(|address| in_resource(finding, address));
            for subject in affected.chain(finding.address.is_none().then(|| in_file(finding))) {
                let count = self.counts.entry(subject).or_default();
                count.all += 1;
                count.above_hint += usize::from(finding.severity > Severity::Hint);
            }
        }
        self
    }

    /// A rule of which some object, or some file, has more warnings and errors than before.
    pub fn worsened_rule(&self, before: &Tally) -> Option<&'static str> {
        let worse = self.counts.iter().filter(|(key, count)| count.above_hint > before.count(**key).above_hint);
        worse.map(|((rule, _), _)| *rule).min()
    }

    /// Whether the resource that a finding affects, or else its file, has fewer findings of its rule than before.
    pub fn relieves(&self, finding: &Finding, before: &Tally) -> bool {
        let subject = finding.address.as_ref().map_or_else(|| in_file(finding), |it| in_resource(finding, it));
        self.count(subject).all < before.count(subject).all
    }

    /// Whether it has the same finding: of that rule, and at that place or about that resource.
    pub fn has(&self, finding: &Finding) -> bool {
        let is_about = |address: &String| self.count(in_resource(finding, address)).all > 0;
        self.places.contains(&place_of(finding)) || finding.affected().any(is_about)
    }

    fn count(&self, subject: Subject) -> Count {
        self.counts.get(&subject).copied().unwrap_or_default()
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
