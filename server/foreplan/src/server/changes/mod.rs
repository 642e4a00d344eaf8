//! What the edits since the base revision would destroy, as marks on the lines that cause it.

mod marks;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use foreplan_diff::{Comparison, Diff, Layer, Scope};
use foreplan_rules::{Checker, Fix, Proof, Refusal};

use crate::base::git::{Repository, UnknownRevision};
use crate::discover::Discovered;
use crate::reach::{Reached, reached};
pub use marks::Destruction;

#[derive(Default)]
pub struct Changes {
    pub marks: Vec<Destruction>,
    /// For the user, and not shown yet.
    pub warnings: Vec<String>,
    /// By the top of each repository.
    bases: BTreeMap<PathBuf, Base>,
}

#[derive(Default)]
struct Base {
    repository: Option<Repository>,
    /// The commit, with its version of what differs on disk and of the files that have been open.
    read: Option<(String, Layer)>,
    /// The latest result for each root.
    diff: Diff,
    /// Nothing but open files has changed since all the roots were compared.
    is_complete: bool,
    /// The last reason why there was no base.
    problem: Option<String>,
}

/// The files that are open, and the revision to compare with.
pub struct Editing<'a> {
    pub open: &'a [&'a PathBuf],
    pub revision: &'a str,
}

impl Changes {
    pub fn changed_on_disk(&mut self, path: &Path) {
        let around = self.bases.iter_mut().filter(|(top, _)| path.starts_with(top) || top.starts_with(path));
        around.for_each(|(_, base)| (base.read, base.is_complete) = (None, false));
    }

    /// Has every root compared again, as after a file is closed or a commit is made.
    pub fn outdate(&mut self) {
        self.bases.values_mut().for_each(|base| base.is_complete = false);
    }

    /// Compares the roots that use an open file. None if `should_stop` said so.
    pub fn update_open(
        &mut self,
        checker: &Checker,
        editing: &Editing,
        roots: &[PathBuf],
        should_stop: impl Fn() -> bool + Sync,
    ) -> Option<()> {
        for (top, roots) in by_repository(roots) {
            let base = self.bases.entry(top.into()).or_default();
            let Some(layer) = base.layer(top, editing, &mut self.warnings) else { continue };
            let new = Comparison::new(checker, layer).of_roots(&roots, &should_stop)?;
            let mut kept = std::mem::take(&mut base.diff);
            kept.changes.retain(|change| !roots.contains(&change.root));
            kept.unseen.retain(|unseen| !roots.contains(&unseen.root));
            kept.with_renames.retain(|root| !roots.contains(root));
            base.diff = Diff::merged(vec![kept, new]);
        }
        self.mark(checker);
        Some(())
    }

    /// Compares all the roots of the repositories in which something has changed on disk, and says whether the marks
    /// differ. None if `should_stop` said so.
    pub fn update_all(
        &mut self,
        checker: &Checker,
        editing: &Editing,
        (folders, discovered): (&[PathBuf], &Discovered),
        should_stop: impl Fn() -> bool + Sync,
    ) -> Option<bool> {
        let mut is_updated = false;
        // A repository whose last root was deleted has no module left to be found by.
        let around = folders.iter().chain(&discovered.repositories).filter_map(|folder| Repository::top_of(folder));
        for top in around.collect::<BTreeSet<&Path>>() {
            let base = self.bases.entry(top.into()).or_default();
            if base.is_complete {
                continue;
            } else if should_stop() {
                return None;
            }
            if let Some(mut layer) = base.layer(top, editing, &mut self.warnings) {
                layer.drop_unchanged(checker);
                base.diff = match layer.is_empty() {
                    true => Diff::default(),
                    false => compare_all(checker, layer, top, (folders, discovered), &should_stop)?,
                };
            }
            (base.is_complete, is_updated) = (true, true);
        }
        Some(is_updated && self.mark(checker))
    }

    /// Says whether the marks differ from what they were.
    fn mark(&mut self, checker: &Checker) -> bool {
        let marks = self.bases.values().flat_map(|base| marks::of(checker, &base.diff)).collect();
        std::mem::replace(&mut self.marks, marks) != self.marks
    }

    /// Keeps the marks on their text until they are worked out again, so that they do not flicker.
    pub fn follow_edits(&mut self, checker: &Checker) {
        self.marks.retain_mut(|mark| mark.follow_edits(checker));
    }

    /// The `moved` blocks for the roots in which a mark's line destroys something, or else why there are none.
    pub fn repair(&self, proof: &Proof, mark: &Destruction) -> Option<Result<Fix, Refusal>> {
        let (_, layer) = self.bases.get(Repository::top_of(mark.renaming_roots.first()?)?)?.read.as_ref()?;
        let roots: Vec<PathBuf> = mark.renaming_roots.iter().cloned().collect();
        let repairs = Comparison::new(proof.checker, layer.clone()).repair(proof, &roots);
        repairs.fix.map(Ok).or(repairs.refused.into_values().next().map(Err))
    }
}

fn compare_all(
    checker: &Checker,
    layer: Layer,
    top: &Path,
    (folders, discovered): (&[PathBuf], &Discovered),
    should_stop: impl Fn() -> bool + Sync,
) -> Option<Diff> {
    let modules = discovered.modules.range(top.to_path_buf()..).take_while(|folder| folder.starts_with(top));
    let Reached { modules, mut roots } = reached(&mut checker.fork(|files| files), &modules.cloned().collect(), &layer);
    roots.retain(|root| Repository::top_of(root) == Some(top));
    Comparison::new(checker, layer).of_scope(&Scope { folders, modules: &modules, roots: &roots }, should_stop)
}

fn by_repository(roots: &[PathBuf]) -> BTreeMap<&Path, Vec<PathBuf>> {
    let mut groups: BTreeMap<&Path, Vec<PathBuf>> = BTreeMap::new();
    for root in roots {
        Repository::top_of(root).into_iter().for_each(|top| groups.entry(top).or_default().push(root.clone()));
    }
    groups
}

impl Base {
    /// None, with no result left, if git has nothing to compare with. The user hears each reason once.
    fn layer(&mut self, top: &Path, editing: &Editing, warnings: &mut Vec<String>) -> Option<Layer> {
        let result = self.read_layer(top, editing);
        // A new repository has no HEAD yet, which is no mistake.
        let error = result.as_ref().err().filter(|error| editing.revision != "HEAD" || !error.is::<UnknownRevision>());
        let problem = error.map(|error| {
            format!(
                "Foreplan cannot warn about what your edits destroy in {}: {error:#}. Check the setting `foreplan.diff.base`.",
                top.display()
            )
        });
        warnings.extend(problem.clone().filter(|_| problem != self.problem));
        self.problem = problem;
        result.inspect_err(|_| self.diff = Diff::default()).ok()
    }

    fn read_layer(&mut self, top: &Path, editing: &Editing) -> anyhow::Result<Layer> {
        let repository = match &mut self.repository {
            Some(known) => known,
            none => none.insert(Repository::around(top)?),
        };
        let (earlier, commit) = (self.read.take(), repository.commit(editing.revision)?);
        let mut layer = match earlier.filter(|(known, _)| *known == commit) {
            Some((_, layer)) => layer,
            None => {
                self.is_complete = false;
                repository.base(&commit)?.layer
            }
        };
        for file in editing.open.iter().map(|file| crate::disk::real_path(file)).filter(|file| file.starts_with(top)) {
            if !layer.has(&file) {
                let saved = repository.as_saved(&file)?;
                layer.set_version(file, saved);
            }
        }
        Ok(self.read.insert((commit, layer)).1.clone())
    }
}
