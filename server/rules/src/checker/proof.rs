//! Tries a fix on a copy of the files before it is offered.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_analysis::{Entry, Files};

use super::root_check::RootCheck;
use super::{Checker, workers};
use crate::{Finding, Fix, Severity};

impl Checker {
    /// Drops the fixes that, checked again, do not help or give a new warning or error. That costs about one edit's
    /// worth of analysis for each, so [`check`](Self::check) leaves it to whoever is about to show or apply them.
    pub fn prove(&self, findings: &mut [Finding]) {
        let trials: Vec<(&Finding, &Fix)> =
            findings.iter().flat_map(|it| it.fixes.iter().map(move |fix| (it, fix))).collect();
        let mut verdicts = workers::map(&trials, |(finding, fix)| self.helps(finding, fix)).into_iter();
        findings.iter_mut().for_each(|finding| finding.fixes.retain(|_| verdicts.next().unwrap_or(false)));
    }

    fn helps(&self, finding: &Finding, fix: &Fix) -> bool {
        let Some(before) = self.roots.get(&finding.root) else { return false };
        let edited: Vec<(PathBuf, Arc<[u8]>)> =
            fix.applied().into_iter().map(|(path, text)| (path, text.into_bytes().into())).collect();
        let mut store = self.store.fork(|files| Arc::new(Edited { files, edited: edited.clone() }));
        edited.iter().for_each(|(path, _)| store.changed(path));
        let after = RootCheck::new(&store, &self.settings, &finding.root, Some(before), false).findings;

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

struct Edited {
    files: Arc<dyn Files>,
    edited: Vec<(PathBuf, Arc<[u8]>)>,
}

impl Files for Edited {
    fn read(&self, path: &Path) -> io::Result<Arc<[u8]>> {
        match self.edited.iter().find(|(edited, _)| edited == path) {
            Some((_, content)) => Ok(content.clone()),
            None => self.files.read(path),
        }
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<Entry>> {
        self.files.list(folder)
    }

    fn resolve(&self, path: &Path) -> Option<PathBuf> {
        self.files.resolve(path)
    }
}
