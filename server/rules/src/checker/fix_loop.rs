//! Applies fixes until none is left, for `--fix` and for an editor's fix-all.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_analysis::Layer;
use rustc_hash::FxHashSet;

use super::tally::Tally;
use super::{Checker, Reach, Report};
use crate::finding::{Finding, Fix, Severity};
use crate::fix::{EditSet, differences};

/// A fix may wait for one that it overlaps, or uncover another.
const MAX_ROUNDS: usize = 200;

/// What [`Checker::fix`] did.
#[derive(Debug, Default)]
pub struct Fixed {
    /// The title of each fix that was applied.
    pub applied: Vec<String>,
    /// How many were tried and undone, because they brought a finding of their own.
    pub withheld: usize,
    /// It stopped at its limit of rounds, with fixes left to apply.
    pub is_cut_short: bool,
    /// By the path with its links followed.
    pub files: BTreeMap<PathBuf, FixedFile>,
}

/// A file before and after its fixes.
#[derive(Debug)]
pub struct FixedFile {
    /// As it is on disk.
    pub original: Arc<[u8]>,
    pub fixed: Arc<String>,
}

/// Whether the user wants this fix of this finding.
type Wanted<'a> = &'a dyn Fn(&Finding, &Fix) -> bool;

/// Names a fix in a way that survives edits elsewhere, so that none is tried twice.
type FixAttempt = (&'static str, PathBuf, Option<String>, String, String);

impl Checker {
    /// Applies the wanted fixes that pass their proof, in memory, starting from the last report. That is left with
    /// what remains, and from then on this checker sees the fixed text in place of those files.
    pub fn fix(&mut self, report: &mut Report, is_wanted: impl Fn(&Finding, &Fix) -> bool) -> Fixed {
        self.fix_within(Reach::AllFiles, report, &is_wanted)
    }

    /// Every safe fix of the warnings and errors that are marked in a file, as one fix. An editor saves only that file,
    /// so a fix that edits another is left out. `folders` include all that may use the file.
    pub fn fix_all(&self, folders: &[PathBuf], file: &Path) -> Option<Fix> {
        let is_wanted = |finding: &Finding, fix: &Fix| {
            let is_marked = finding.ends.iter().chain([&finding.location]).any(|place| place.path() == file);
            let stays_inside = fix.edits.iter().all(|edit| edit.location.path() == file);
            finding.severity > Severity::Hint && fix.safe && is_marked && stays_inside
        };
        let mut draft = self.fork(Layer::default());
        draft.set_folders(folders);
        draft.set_open(vec![file.into()]);
        let mut report = draft.report(Reach::OpenFiles);
        let outcome = draft.fix_within(Reach::OpenFiles, &mut report, &is_wanted);
        let edits = differences(&self.store().reader().source(file), &outcome.files.values().next()?.fixed);
        let amount = if outcome.is_cut_short { "the first" } else { "all" };
        let title = format!("Apply {amount} of Foreplan's safe fixes");
        (!edits.is_empty()).then_some(Fix { title, safe: true, edits, needs_sole_caller: Vec::new(), is_tidy: true })
    }

    fn fix_within(&mut self, reach: Reach, report: &mut Report, is_wanted: Wanted) -> Fixed {
        let original = self.store().clone();
        *self.store_mut() = original.fork(Layer::default());
        let (mut outcome, mut tried) = (Fixed::default(), FxHashSet::default());
        let mut proven = self.proven(report, is_wanted);
        // A batch that does harm is halved until the fix at fault stands alone.
        let (mut batch_size, mut rounds) = (usize::MAX, 0);
        loop {
            let (batch, attempts) = self.next_batch(&proven, &tried, batch_size);
            if attempts.is_empty() || rounds == MAX_ROUNDS {
                let fixed = |path: &Path| {
                    let (original, fixed) = (original.reader().bytes(path).ok()?, self.store().reader().source(path));
                    Some((path.into(), FixedFile { original, fixed: fixed.text.clone() }))
                };
                let files = self.store().layer().paths().filter_map(fixed).collect();
                return Fixed { is_cut_short: !attempts.is_empty(), files, ..outcome };
            }
            let before = self.store().clone();
            self.store_mut().update(batch.laid_over(before.layer().clone()), &[]);
            let after = self.report(reach);
            if Tally::of(&after.findings).worsened_rule(&Tally::of(&report.findings)).is_some() {
                *self.store_mut() = before;
                batch_size = attempts.len() / 2;
                if attempts.len() > 1 {
                    continue;
                }
                outcome.withheld += 1;
            } else {
                outcome.applied.extend(attempts.iter().map(|(.., title)| title.clone()));
                (proven, rounds) = (self.proven(&after, is_wanted), rounds + 1);
                *report = after;
            }
            tried.extend(attempts);
            batch_size = usize::MAX;
        }
    }

    /// The findings that have wanted fixes, with those of them that are proven.
    fn proven(&self, report: &Report, is_wanted: Wanted) -> Vec<Finding> {
        let with_wanted = |finding: &Finding| {
            let fixes: Vec<Fix> = finding.fixes.iter().filter(|fix| is_wanted(finding, fix)).cloned().collect();
            (!fixes.is_empty()).then(|| Finding { fixes, ..finding.clone() })
        };
        let mut findings: Vec<Finding> = report.findings.iter().filter_map(with_wanted).collect();
        self.prove(&mut findings);
        // The proof may have found that a fix is not safe after all.
        for finding in &mut findings {
            let fixes = std::mem::take(&mut finding.fixes);
            finding.fixes = fixes.into_iter().filter(|fix| is_wanted(finding, fix)).collect();
        }
        findings
    }

    /// The first untried fix of each finding. One that overlaps an earlier one waits for the next round.
    fn next_batch<'a>(
        &self,
        findings: &'a [Finding],
        tried: &FxHashSet<FixAttempt>,
        size: usize,
    ) -> (EditSet<'a>, Vec<FixAttempt>) {
        let (mut batch, reader) = (EditSet::default(), self.store().reader());
        let candidates = findings.iter().filter_map(|finding| {
            finding.fixes.iter().map(|fix| (fix, attempt(finding, fix))).find(|(_, attempt)| !tried.contains(attempt))
        });
        let attempts =
            candidates.filter(|(fix, _)| batch.add(&reader, &fix.edits)).map(|(_, it)| it).take(size).collect();
        (batch, attempts)
    }
}

fn attempt(finding: &Finding, fix: &Fix) -> FixAttempt {
    let Finding { rule, root, address, location, .. } = finding;
    (rule, root.clone(), address.clone(), location.text().to_owned(), fix.title.clone())
}
