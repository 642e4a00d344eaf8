//! Tells the findings that an edit introduces from those that were there before.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foreplan_analysis::SecretText;

use super::{Checker, Report};
use crate::finding::Severity;
use crate::project::Baseline;

impl Checker {
    /// Removes the findings that another version of the files has too, and returns their number. Two findings are the
    /// same if a baseline would say so, and if the other one is not less severe.
    pub fn remove_shared_findings(&self, report: &mut Report, other: &Checker) -> usize {
        let shown = report.findings.iter().filter(|finding| finding.severity >= self.least_shown);
        let roots: Vec<PathBuf> = Vec::from_iter(shown.map(|finding| finding.root.clone()).collect::<BTreeSet<_>>());
        if roots.is_empty() {
            return 0;
        }
        let mut other = other.clone();
        other.set_least_shown(self.least_shown);
        // The texts are compared and never shown, so no secret needs to be masked.
        let (earlier, top, secrets) = (other.check(&roots).findings, Path::new("/"), SecretText::default());
        let [mut hints, mut others] = [true, false].map(|is_hint| {
            Baseline::of(top, earlier.iter().filter(|it| (it.severity == Severity::Hint) == is_hint), &secrets)
        });
        let mut removed = 0;
        report.findings.retain(|finding| {
            let is_hint = finding.severity == Severity::Hint;
            let is_old = is_hint && hints.take(top, finding, &secrets) || others.take(top, finding, &secrets);
            removed += usize::from(is_old && finding.severity >= self.least_shown);
            !is_old
        });
        removed
    }
}
