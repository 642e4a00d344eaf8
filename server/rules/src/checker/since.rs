//! Tells the findings that an edit introduces from those that were there before.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foreplan_analysis::{Layer, SecretText};

use super::{Checker, Report};
use crate::finding::Severity;
use crate::project::Baseline;

impl Checker {
    /// Removes the findings that the files in `base` have too, and returns their number. Two findings are the same if a
    /// baseline would say so, and if the earlier one is not less severe.
    pub fn remove_earlier_findings(&self, report: &mut Report, base: Layer) -> usize {
        let shown = report.findings.iter().filter(|finding| finding.severity >= self.least_shown);
        let roots: Vec<PathBuf> = Vec::from_iter(shown.map(|finding| finding.root.clone()).collect::<BTreeSet<_>>());
        if roots.is_empty() {
            return 0;
        }
        // The texts are compared and never shown, so no secret needs to be masked.
        let (earlier, top, secrets) = (self.fork(base).check(&roots).findings, Path::new("/"), SecretText::default());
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
