//! Tries a fix on a copy of the files before it is offered.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_analysis::{Entry, Files, MemoryFiles, Store};
use rustc_hash::{FxHashMap, FxHashSet};

use super::root_check::{Purpose, RootCheck};
use super::trials::{Trial, batches};
use super::{Checker, workers};
use crate::fix::{applied, differences};
use crate::{Edit, Finding, Fix, Severity};

/// One fix is applied in each round, since it may change or clear the other findings.
const MOST_ROUNDS: usize = 100;

impl Checker {
    /// Drops the fixes that, checked again, do not help or give a new warning or error. That costs further checks of
    /// their roots, so [`check`](Self::check) leaves it to whoever is about to show or apply them.
    pub fn prove(&self, findings: &mut [Finding]) {
        let mut by_root: BTreeMap<&Path, Vec<Trial>> = BTreeMap::new();
        let fixes = findings.iter().flat_map(|finding| finding.fixes.iter().map(move |fix| (finding, fix)));
        for (number, (finding, fix)) in fixes.enumerate() {
            by_root.entry(&finding.root).or_default().push(Trial { number, finding, fix });
        }
        let batches: Vec<Vec<Trial>> = by_root.into_values().flat_map(batches).collect();
        let proven: FxHashSet<usize> =
            workers::map(&batches, |batch| self.helpful(batch)).into_iter().flatten().collect();
        let mut numbers = 0..;
        for finding in findings {
            finding.fixes.retain(|_| numbers.next().is_some_and(|number| proven.contains(&number)));
        }
    }

    /// Every safe fix of the warnings and errors that are marked in a file, applied until none is left, as one fix.
    pub fn fix_all(&self, folders: &[PathBuf], file: &Path) -> Option<Fix> {
        let edited = Arc::new(MemoryFiles::default());
        let mut draft = Checker::over(self.store.fork(Edited::over(&edited)), self.settings.clone());
        draft.set_open(vec![file.into()]);
        for _ in 0..MOST_ROUNDS {
            let is_marked = |it: &Finding| it.ends.iter().chain([&it.location]).any(|place| place.path() == file);
            let findings = draft.check_open(folders).findings;
            let mut wanted = findings.iter().filter(|it| it.severity > Severity::Hint && is_marked(it));
            let next = wanted.find_map(|it| it.fixes.iter().find(|fix| fix.safe && draft.helps(it, fix)));
            let Some(fix) = next else { break };
            apply(&fix.edits, &mut draft.store, &edited);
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
        !self.helpful(&[Trial { number: 0, finding, fix }]).is_empty()
    }

    /// The numbers of the trials that succeed. A batch that does harm is halved until the fix at fault stands alone.
    fn helpful(&self, batch: &[Trial]) -> Vec<usize> {
        let Some((root, before)) = batch.first().and_then(|it| self.roots.get_key_value(&it.finding.root)) else {
            return Vec::new();
        };
        let edited = Arc::new(MemoryFiles::default());
        let mut store = self.store.fork_for(&before.dependencies, Edited::over(&edited));
        let mut edits: Vec<Edit> = batch.iter().flat_map(|trial| trial.fix.edits.iter().cloned()).collect();
        edits.sort_by(|left, right| left.location.cmp(&right.location));
        apply(&edits, &mut store, &edited);
        let after = RootCheck::new(&store, &self.settings, root, Some(before), Purpose::Trial);
        drop(store);

        let (old, new) = (tally(&before.findings), tally(&after.findings));
        let count = |tally: &Tally, key: (&str, &str)| tally.get(&key).copied().unwrap_or(0);
        let is_new = |finding: &Finding| match finding.address {
            Some(_) => finding.victims().any(|victim| count(&old, (finding.rule, victim)) == 0),
            None => count(&new, (finding.rule, "")) > count(&old, (finding.rule, "")),
        };
        let does_harm = after.invalid_blocks > before.invalid_blocks
            || after.findings.iter().any(|finding| finding.severity > Severity::Hint && is_new(finding));
        let is_relieved = |Trial { finding, .. }: &&Trial| {
            finding.address.iter().all(|it| count(&new, (finding.rule, it)) < count(&old, (finding.rule, it)))
        };
        match batch {
            _ if !does_harm => batch.iter().filter(is_relieved).map(|trial| trial.number).collect(),
            [_] => Vec::new(),
            _ => batch.chunks(batch.len().div_ceil(2)).flat_map(|half| self.helpful(half)).collect(),
        }
    }
}

/// How many findings of a rule each victim has. Under the empty name stand all the findings of the rule.
type Tally<'a> = FxHashMap<(&'a str, &'a str), usize>;

fn tally(findings: &[Finding]) -> Tally<'_> {
    let mut tally = Tally::default();
    for finding in findings {
        for victim in finding.victims().map(String::as_str).chain([""]) {
            *tally.entry((finding.rule, victim)).or_default() += 1;
        }
    }
    tally
}

fn apply(edits: &[Edit], store: &mut Store, edited: &MemoryFiles) {
    for (path, text) in applied(edits) {
        edited.write(&path, text);
        store.changed(&path);
    }
}

struct Edited {
    files: Arc<dyn Files>,
    edited: Arc<MemoryFiles>,
}

impl Edited {
    fn over(edited: &Arc<MemoryFiles>) -> impl FnOnce(Arc<dyn Files>) -> Arc<dyn Files> {
        |files| Arc::new(Edited { files, edited: edited.clone() })
    }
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
