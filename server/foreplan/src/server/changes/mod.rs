//! Finds what the edits since the base revision would destroy, and marks the lines that cause it.

mod marks;
mod revisions;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;

use foreplan_analysis::Layer;
use foreplan_diff::{Comparison, ComparisonScope, Diff};
use foreplan_rules::{Checker, Fix, Proof, Refusal};

use super::event::ServerEvent;
use super::snapshot::Snapshot;
use crate::base::git::{Repository, UnknownRevision};
pub use marks::Destruction;
use revisions::RevisionWatcher;

pub struct Comparisons {
    /// Warnings that have not been shown to the user yet.
    pub warnings: Vec<String>,
    /// The comparisons, by the top folder of each repository.
    bases: BTreeMap<PathBuf, RepositoryComparison>,
    watcher: RevisionWatcher,
}

/// The latest results.
#[derive(Default)]
pub struct ComparisonResult {
    pub destructions: Vec<Destruction>,
    /// The base that they were found with, by the top of each repository.
    layers: BTreeMap<PathBuf, Layer>,
}

#[derive(Default)]
struct RepositoryComparison {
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

impl Comparisons {
    pub fn new(events: Sender<ServerEvent>) -> Self {
        Comparisons { warnings: Vec::new(), bases: BTreeMap::new(), watcher: RevisionWatcher::new(events) }
    }

    /// Invalidates what depends on a path. The empty path means everything.
    pub fn changed_on_disk(&mut self, path: &Path) {
        self.bases.retain(|top, _| !top.starts_with(path));
        let around = self.bases.iter_mut().filter(|(top, base)| path.starts_with(top) || base.is_in_git_folder(path));
        around.for_each(|(_, base)| (base.read, base.is_complete) = (None, false));
    }

    /// Compares the roots that read an open file.
    pub fn update_open(&mut self, checker: &Checker, snapshot: &Snapshot, revision: &str) {
        for (top, roots) in by_repository(&checker.open_roots()) {
            let base = self.bases.entry(top.into()).or_default();
            let Some(layer) = base.layer(top, snapshot, revision, &mut self.watcher, &mut self.warnings) else {
                continue;
            };
            let new = Comparison::new(checker, layer).of_roots(&roots);
            let mut kept = std::mem::take(&mut base.diff);
            kept.changes.retain(|change| !roots.contains(&change.root));
            kept.uncompared.retain(|uncompared| !roots.contains(&uncompared.root));
            kept.with_renames.retain(|root| !roots.contains(root));
            base.diff = Diff::merged(vec![kept, new]);
        }
    }

    /// Compares all the roots of the repositories in which something has changed on disk. False if there is none.
    pub fn update_all(&mut self, checker: &Checker, snapshot: &Snapshot, revision: &str) -> bool {
        let (folders, mut is_updated) = (Vec::from_iter(snapshot.folders.tops().cloned()), false);
        // A repository whose last root was deleted has no module left to be found by.
        let around = folders.iter().chain(&snapshot.folders.discovered().repositories);
        for top in around.filter_map(|folder| Repository::top_of(folder)).collect::<BTreeSet<&Path>>() {
            let base = self.bases.entry(top.into()).or_default();
            if base.is_complete {
                continue;
            }
            if let Some(layer) = base.layer(top, snapshot, revision, &mut self.watcher, &mut self.warnings) {
                let comparison = Comparison::new(checker, layer);
                let mut roots = comparison.affected_roots();
                roots.retain(|root| root.starts_with(top) && Repository::top_of(root) == Some(top));
                base.diff = comparison.of_scope(&ComparisonScope { folders: &folders, roots: &roots });
            }
            (base.is_complete, is_updated) = (true, true);
        }
        is_updated
    }

    pub fn marks(&self, checker: &Checker) -> ComparisonResult {
        let layer = |(top, base): (&PathBuf, &RepositoryComparison)| Some((top.clone(), base.read.as_ref()?.1.clone()));
        ComparisonResult {
            destructions: self.bases.values().flat_map(|base| marks::of(checker, &base.diff)).collect(),
            layers: self.bases.iter().filter_map(layer).collect(),
        }
    }
}

impl ComparisonResult {
    /// The `moved` blocks for the roots in which a mark's line destroys something, or else why there are none.
    pub fn repair(&self, proof: &Proof, mark: &Destruction) -> Option<Result<Fix, Refusal>> {
        let layer = self.layers.get(Repository::top_of(mark.renaming_roots.first()?)?)?;
        let roots: Vec<PathBuf> = mark.renaming_roots.iter().cloned().collect();
        let repairs = Comparison::new(proof.checker, layer.clone()).repair(proof, &roots);
        repairs.fix.map(Ok).or(repairs.refused.into_values().next().map(Err))
    }
}

fn by_repository(roots: &[PathBuf]) -> BTreeMap<&Path, Vec<PathBuf>> {
    let mut groups: BTreeMap<&Path, Vec<PathBuf>> = BTreeMap::new();
    for root in roots {
        Repository::top_of(root).into_iter().for_each(|top| groups.entry(top).or_default().push(root.clone()));
    }
    groups
}

impl RepositoryComparison {
    fn is_in_git_folder(&self, path: &Path) -> bool {
        self.repository.iter().flat_map(Repository::git_folders).any(|folder| path.starts_with(folder))
    }

    /// Returns the base's files. If git cannot provide them, clears the results and reports each reason once.
    fn layer(
        &mut self,
        top: &Path,
        snapshot: &Snapshot,
        revision: &str,
        watcher: &mut RevisionWatcher,
        warnings: &mut Vec<String>,
    ) -> Option<Layer> {
        let result = self.read_layer(top, snapshot, revision, watcher);
        // A new repository has no HEAD yet, which is not an error.
        let error = result.as_ref().err().filter(|error| revision != "HEAD" || !error.is::<UnknownRevision>());
        let problem = error.map(|error| {
            let is_about_revision = self.repository.is_some() && revision != "HEAD";
            let help = if is_about_revision { " Check the setting `foreplan.diff.base`." } else { "" };
            format!("Foreplan cannot check whether your edits destroy resources in {}: {error:#}.{help}", top.display())
        });
        if let Some(problem) = problem.as_ref().filter(|_| problem != self.problem) {
            tracing::warn!("{problem}");
            warnings.push(problem.clone());
        }
        self.problem = problem;
        result.inspect_err(|_| self.diff = Diff::default()).ok()
    }

    fn read_layer(
        &mut self,
        top: &Path,
        snapshot: &Snapshot,
        revision: &str,
        watcher: &mut RevisionWatcher,
    ) -> anyhow::Result<Layer> {
        let repository = match &mut self.repository {
            Some(known) => known,
            none => none.insert(Repository::around(top).inspect(|repository| watcher.watch(repository))?),
        };
        let (earlier, commit) = (self.read.take(), repository.commit(revision)?);
        let mut layer = match earlier.filter(|(known, _)| *known == commit) {
            Some((_, layer)) => layer,
            None => {
                self.is_complete = false;
                repository.base(&commit)?.layer
            }
        };
        for file in
            snapshot.documents.keys().map(|file| crate::disk::real_path(file)).filter(|file| file.starts_with(top))
        {
            if !layer.has(&file) {
                let saved = repository.as_saved(&file)?;
                layer.set_version(file, saved);
            }
        }
        Ok(self.read.insert((commit, layer)).1.clone())
    }
}
