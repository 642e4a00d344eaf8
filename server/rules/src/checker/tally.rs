//! Compares the findings before and after a fix.

use std::path::Path;

use rustc_hash::FxHashMap;

use crate::finding::{Finding, Severity};

/// The findings of each rule, by root and victim. Those with no victim are counted by file.
#[derive(Default)]
pub(super) struct Tally<'a>(FxHashMap<(&'a str, &'a Path, &'a str), Count>);

#[derive(Default, Clone, Copy)]
struct Count {
    all: usize,
    above_hint: usize,
}

impl<'a> Tally<'a> {
    pub fn of(findings: impl IntoIterator<Item = &'a Finding>) -> Tally<'a> {
        let mut tally = Tally::default();
        for finding in findings {
            let victims = finding.victims().map(|victim| (&*finding.root, victim.as_str()));
            for (place, victim) in victims.chain(finding.address.is_none().then(|| (finding.location.path(), ""))) {
                let count = tally.0.entry((finding.rule, place, victim)).or_default();
                count.all += 1;
                count.above_hint += usize::from(finding.severity > Severity::Hint);
            }
        }
        tally
    }

    /// Whether some object, or some file, has more warnings and errors of one rule than before.
    pub fn is_worse_than(&self, before: &Tally) -> bool {
        self.0.iter().any(|(key, count)| count.above_hint > before.count(*key).above_hint)
    }

    /// Whether the victim of a finding, or else its file, has fewer findings of its rule than before.
    pub fn relieves(&self, finding: &Finding, before: &Tally) -> bool {
        let key = match &finding.address {
            Some(victim) => (finding.rule, &*finding.root, victim.as_str()),
            None => (finding.rule, finding.location.path(), ""),
        };
        self.count(key).all < before.count(key).all
    }

    fn count(&self, key: (&str, &Path, &str)) -> Count {
        self.0.get(&key).copied().unwrap_or_default()
    }
}
