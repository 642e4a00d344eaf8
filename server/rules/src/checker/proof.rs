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
    /// Drops the fixes that, checked again, do not help, or that harm any root which reaches a file that they edit. That
    /// costs further checks of those roots, so [`check`](Self::check) leaves it to whoever is about to show or apply them.
    pub fn prove(&self, findings: &mut [Finding]) {
        let (ids, by_root) = self.trials(findings);
        let roots: Vec<(&Path, Vec<Vec<Trial>>)> =
            by_root.into_iter().map(|(root, all)| (root, batches(all))).collect();
        let verdicts = workers::map(&roots, |(root, batches)| {
            let before = RootCheck::new(&self.store, &self.settings, root, self.roots.get(*root), Purpose::Trial);
            workers::map(batches, |batch| self.try_out(root, &before, batch)).concat()
        });
        let verdicts: FxHashSet<Verdict> = verdicts.into_iter().flatten().collect();
        let mut fixes = ids.into_iter().enumerate();
        let is_proven =
            |(number, id)| verdicts.contains(&Verdict::Helps(number)) && !verdicts.contains(&Verdict::Harms(id));
        for finding in findings {
            finding.fixes.retain(|_| fixes.next().is_some_and(is_proven));
        }
    }

    /// The id of each fix's edits, and what to try in each root.
    fn trials<'a>(&'a self, findings: &'a [Finding]) -> (Vec<usize>, BTreeMap<&'a Path, Vec<Trial<'a>>>) {
        let (mut ids, mut known) = (Vec::new(), FxHashMap::<Vec<_>, usize>::default());
        let mut trials: BTreeMap<(&Path, usize), Trial> = BTreeMap::new();
        let mut reaching = FxHashMap::default();
        for (finding, fix) in findings.iter().flat_map(|finding| finding.fixes.iter().map(move |fix| (finding, fix))) {
            let (edits, next) = (&*fix.edits, known.len());
            let id = *known.entry(edits.iter().map(|edit| (&edit.location, &edit.text)).collect()).or_insert(next);
            let trial = || Trial { id, edits, findings: Vec::new() };
            trials.entry((&finding.root, id)).or_insert_with(trial).findings.push((ids.len(), finding));
            for file in edits.iter().map(|edit| edit.location.path()).filter(|_| id == next) {
                for root in reaching.entry(file).or_insert_with(|| self.roots_reading(file)) {
                    trials.entry((*root, id)).or_insert_with(trial);
                }
            }
            ids.push(id);
        }
        let mut by_root: BTreeMap<&Path, Vec<Trial>> = BTreeMap::new();
        trials.into_iter().for_each(|((root, _), trial)| by_root.entry(root).or_default().push(trial));
        (ids, by_root)
    }

    fn roots_reading(&self, file: &Path) -> Vec<&Path> {
        let names = self.store.names_of(file);
        let roots = self.graphs().flat_map(|graph| graph.roots_reaching(names.iter().filter_map(|name| name.parent())));
        roots.map(PathBuf::as_path).collect()
    }

    /// Every safe fix of the warnings and errors that are marked in a file, applied until none is left, as one fix. An
    /// editor saves only that file, so a fix that edits another is left out.
    pub fn fix_all(&self, folders: &[PathBuf], file: &Path) -> Option<Fix> {
        let edited = Arc::new(MemoryFiles::default());
        let mut draft = Checker::over(self.store.fork(Edited::over(&edited)), self.settings.clone());
        draft.set_open(vec![file.into()]);
        for _ in 0..MOST_ROUNDS {
            let is_marked = |it: &Finding| it.ends.iter().chain([&it.location]).any(|place| place.path() == file);
            let stays_inside = |fix: &Fix| fix.safe && fix.edits.iter().all(|edit| edit.location.path() == file);
            let mut findings = draft.check_open(folders).findings;
            findings.retain(|it| it.severity > Severity::Hint && is_marked(it));
            findings.iter_mut().for_each(|it| it.fixes.retain(stays_inside));
            draft.prove(&mut findings);
            let Some(fix) = findings.iter().find_map(|it| it.fixes.first()) else { break };
            apply(&fix.edits, &mut draft.store, &edited);
        }
        let (before, after) = (self.store.reader(), draft.store.reader());
        let edits = differences(&before.source(file), &after.source(file).text);
        let title = "Apply all of Foreplan's safe fixes".to_owned();
        (!edits.is_empty()).then_some(Fix { title, safe: true, edits, needs_sole_caller: Vec::new() })
    }

    /// A batch that does harm is halved until the fix at fault stands alone.
    fn try_out(&self, root: &Path, before: &RootCheck, batch: &[Trial]) -> Vec<Verdict> {
        let edited = Arc::new(MemoryFiles::default());
        let mut store = self.store.fork_for(&before.dependencies, Edited::over(&edited));
        let mut edits: Vec<Edit> = batch.iter().flat_map(|trial| trial.edits.iter().cloned()).collect();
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
        let does_harm = before.footprint.is_harmed_in(&after.footprint)
            || after.findings.iter().any(|finding| finding.severity > Severity::Hint && is_new(finding));
        let is_relieved = |(_, finding): &&(usize, &Finding)| {
            finding.address.iter().all(|it| count(&new, (finding.rule, it)) < count(&old, (finding.rule, it)))
        };
        match batch {
            _ if !does_harm => {
                let findings = batch.iter().flat_map(|trial| &trial.findings);
                findings.filter(is_relieved).map(|(number, _)| Verdict::Helps(*number)).collect()
            }
            [only] => vec![Verdict::Harms(only.id)],
            _ => batch.chunks(batch.len().div_ceil(2)).flat_map(|half| self.try_out(root, before, half)).collect(),
        }
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Verdict {
    /// By the number of a fix.
    Helps(usize),
    /// By the id of a trial.
    Harms(usize),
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
        store.names_of(&path).iter().for_each(|name| edited.write(&**name, &text));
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
