//! Applies fixes to buffers, and keeps those that hold up.

pub mod diff;
mod edits;
pub mod undecoded;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;

use foreplan_rules::{Finding, Fix, Report, Severity};

use crate::workspace::Workspace;
use crate::write::Replacement;
use edits::Batch;

/// A fix may wait for one that it overlaps, or uncover another.
const MAX_ROUNDS: usize = 200;

pub struct Change {
    original: String,
    fixed: String,
}

pub type Changes = BTreeMap<PathBuf, Change>;

#[derive(Clone, Copy)]
pub struct Policy {
    pub min_severity: Severity,
    pub allows_unsafe: bool,
}

#[derive(Default)]
pub struct Outcome {
    /// The title of each fix that was applied.
    pub applied: Vec<String>,
    /// How many were tried and undone, because they brought a finding of their own.
    pub withheld: usize,
    pub changes: Changes,
}

/// Names a fix in a way that outlives edits elsewhere, so that none is tried twice.
type Attempt = (&'static str, PathBuf, Option<String>, String, String);

/// Applies the proven fixes in `report` to buffers, and leaves in it what remains.
pub fn all(
    workspace: &mut Workspace,
    modules: &[PathBuf],
    report: &mut Report,
    policy: Policy,
) -> anyhow::Result<Outcome> {
    let mut outcome = Outcome::default();
    let mut changes = Changes::new();
    let mut tried = HashSet::<Attempt>::new();
    // A batch that fails is halved until the fix at fault stands alone.
    let mut batch_size = usize::MAX;
    let mut rounds = 0;
    while rounds < MAX_ROUNDS {
        let (batch, attempts) = next_batch(report, policy, &tried, batch_size);
        if attempts.is_empty() {
            break;
        }
        let edited = batch.apply()?;
        edited.iter().for_each(|(path, change)| workspace.set_buffer(path, Some(change.fixed.as_bytes().into())));
        let after = workspace.checker.check(modules);
        if has_new_finding(report, &after) {
            edited
                .into_iter()
                .for_each(|(path, change)| workspace.set_buffer(&path, Some(change.original.as_bytes().into())));
            batch_size = attempts.len() / 2;
            if attempts.len() > 1 {
                continue;
            }
            outcome.withheld += 1;
        } else {
            for (path, change) in edited {
                let original = changes.remove(&path).map_or(change.original, |earlier| earlier.original);
                changes.insert(path, Change { original, fixed: change.fixed });
            }
            outcome.applied.extend(attempts.iter().map(|(.., title)| title.clone()));
            *report = after;
            workspace.prove(report, policy.min_severity);
            rounds += 1;
        }
        tried.extend(attempts);
        batch_size = usize::MAX;
    }
    Ok(Outcome { changes, ..outcome })
}

pub fn write(changes: &Changes) -> anyhow::Result<()> {
    let bytes: Vec<_> = changes.iter().map(|(path, change)| (path, change.bytes())).collect();
    let files = bytes.iter().map(|(path, [old, new])| Replacement { path, expected: Some(old), content: new });
    crate::write::all(&files.collect::<Vec<_>>())
}

impl Change {
    /// As the file has them, and as it is to.
    fn bytes(&self) -> [Vec<u8>; 2] {
        [&self.original, &self.fixed].map(|text| undecoded::to_bytes(text))
    }
}

pub fn is_applicable(fix: &Fix, allows_unsafe: bool) -> bool {
    let is_editable = |path: &std::path::Path| !crate::discover::is_installed(&crate::disk::real_path(path));
    (fix.safe || allows_unsafe)
        && !fix.edits.is_empty()
        && fix.edits.iter().all(|edit| edit.location.source.is_owned() && is_editable(edit.location.path()))
}

/// The first untried fix of each finding. One that overlaps an earlier one waits for the next round.
fn next_batch<'a>(
    report: &'a Report,
    policy: Policy,
    tried: &HashSet<Attempt>,
    size: usize,
) -> (Batch<'a>, Vec<Attempt>) {
    let mut batch = Batch::default();
    let candidates =
        report.findings.iter().filter(|finding| finding.severity >= policy.min_severity).filter_map(|finding| {
            let applicable = finding.fixes.iter().filter(|fix| is_applicable(fix, policy.allows_unsafe));
            applicable.map(|fix| (fix, attempt(finding, fix))).find(|(_, attempt)| !tried.contains(attempt))
        });
    let attempts = candidates.filter(|(fix, _)| batch.add(fix)).map(|(_, attempt)| attempt).take(size).collect();
    (batch, attempts)
}

fn attempt(finding: &Finding, fix: &Fix) -> Attempt {
    let Finding { rule, root, address, location, .. } = finding;
    (rule, root.clone(), address.clone(), location.text().to_owned(), fix.title.clone())
}

/// Whether some object, or some file, has more warnings and errors of one rule than before. Syntax errors count.
fn has_new_finding(before: &Report, after: &Report) -> bool {
    let before = tally(before);
    tally(after).iter().any(|(key, count)| before.get(key).is_none_or(|earlier| count > earlier))
}

fn tally(report: &Report) -> HashMap<(&str, &std::path::Path, &str), usize> {
    let mut counts = HashMap::new();
    for finding in report.findings.iter().filter(|finding| finding.severity >= Severity::Warning) {
        let mut count = |place, victim| *counts.entry((finding.rule, place, victim)).or_default() += 1;
        match &finding.address {
            Some(_) => finding.victims().for_each(|it| count(&*finding.root, it.as_str())),
            None => count(finding.location.path(), ""),
        }
    }
    counts
}
