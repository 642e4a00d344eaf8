//! Tries a fix on a copy of the files before it is offered.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_analysis::{Entry, Files, MemoryFiles, Store};

use super::root_check::RootCheck;
use super::{Checker, workers};
use crate::fix::differences;
use crate::{Finding, Fix, Severity};

/// One fix is applied in each round, since it may change or clear the other findings.
const MOST_ROUNDS: usize = 100;

impl Checker {
    /// Drops the fixes that, checked again, do not help or give a new warning or error. That costs about one edit's
    /// worth of analysis for each, so [`check`](Self::check) leaves it to whoever is about to show or apply them.
    pub fn prove(&self, findings: &mut [Finding]) {
        let trials: Vec<(&Finding, &Fix)> =
            findings.iter().flat_map(|it| it.fixes.iter().map(move |fix| (it, fix))).collect();
        let mut verdicts = workers::map(&trials, |(finding, fix)| self.helps(finding, fix)).into_iter();
        findings.iter_mut().for_each(|finding| finding.fixes.retain(|_| verdicts.next().unwrap_or(false)));
    }

    /// Every safe fix of the warnings and errors that are marked in a file, applied until none is left, as one fix.
    pub fn fix_all(&self, folders: &[PathBuf], file: &Path) -> Option<Fix> {
        let (store, edited) = draft_store(&self.store);
        let mut draft =
            Checker { store, settings: self.settings.clone(), open: vec![file.into()], roots: Default::default() };
        for _ in 0..MOST_ROUNDS {
            let is_marked = |it: &Finding| it.ends.iter().chain([&it.location]).any(|place| place.path() == file);
            let findings = draft.check_open(folders).findings;
            let mut wanted = findings.iter().filter(|it| it.severity > Severity::Hint && is_marked(it));
            let next = wanted.find_map(|it| it.fixes.iter().find(|fix| fix.safe && draft.helps(it, fix)));
            let Some(fix) = next else { break };
            apply(fix, &mut draft.store, &edited);
        }
        let (before, after) = (self.store.reader(), draft.store.reader());
        let edits: Vec<_> = edited
            .paths()
            .iter()
            .flat_map(|path| differences(&before.source(path), &after.source(path).text))
            .collect();
        let title = "Apply all of Foreplan's safe fixes".to_owned();
        (!edits.is_empty()).then_some(Fix { title, safe: true, edits, needs_sole_caller: Vec::new() })
    }

    fn helps(&self, finding: &Finding, fix: &Fix) -> bool {
        let Some(before) = self.roots.get(&finding.root) else { return false };
        let (mut store, edited) = draft_store(&self.store);
        apply(fix, &mut store, &edited);
        let after = RootCheck::new(&store, &self.settings, &finding.root, Some(before), false);
        if after.invalid_blocks > before.invalid_blocks {
            return false;
        }
        let after = after.findings;

        let suffers = |findings: &[Finding], rule: &str, victim: &String, severity: Severity| {
            findings
                .iter()
                .any(|other| other.rule == rule && other.severity >= severity && other.victims().any(|it| it == victim))
        };
        let is_new = |other: &Finding| match other.address {
            Some(_) => other.victims().any(|victim| !suffers(&before.findings, other.rule, victim, Severity::Hint)),
            None => {
                let count = |findings: &[Finding]| findings.iter().filter(|it| it.rule == other.rule).count();
                count(&after) > count(&before.findings)
            }
        };
        let count = |findings: &[Finding], victim: &String| {
            findings.iter().filter(|other| other.rule == finding.rule && other.victims().any(|it| it == victim)).count()
        };
        finding.address.iter().all(|victim| count(&after, victim) < count(&before.findings, victim))
            && !after.iter().any(|other| other.severity > Severity::Hint && is_new(other))
    }
}

/// A copy of a store, and the files that are laid over those that it reads.
fn draft_store(store: &Store) -> (Store, Arc<MemoryFiles>) {
    let edited = Arc::new(MemoryFiles::default());
    (store.fork(|files| Arc::new(Edited { files, edited: edited.clone() })), edited)
}

fn apply(fix: &Fix, store: &mut Store, edited: &MemoryFiles) {
    for (path, text) in fix.applied() {
        edited.write(&path, text);
        store.changed(&path);
    }
}

struct Edited {
    files: Arc<dyn Files>,
    edited: Arc<MemoryFiles>,
}

impl Files for Edited {
    fn read(&self, path: &Path) -> io::Result<Arc<[u8]>> {
        self.edited.read(path).or_else(|_| self.files.read(path))
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<Entry>> {
        self.files.list(folder)
    }

    fn resolve(&self, path: &Path) -> Option<PathBuf> {
        self.files.resolve(path)
    }
}
