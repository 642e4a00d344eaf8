//! The engine: finds the roots among some folders, and checks those that a change has reached.

mod eval;
mod proof;
mod report;
mod root_check;
mod roots;
mod view;
mod workers;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_analysis::{Files, Settings, Store};
use rustc_hash::FxHashSet;

pub use eval::Evaluated;
pub use report::{BlindSpots, Report};
use root_check::RootCheck;
use roots::CallGraph;
pub use view::{Progress, Reach};

/// All paths are absolute and normalized.
pub struct Checker {
    store: Store,
    settings: Settings,
    open: Vec<PathBuf>,
    roots: BTreeMap<PathBuf, RootCheck>,
}

impl Checker {
    pub fn new(files: Arc<dyn Files>, settings: Settings) -> Checker {
        Checker { store: Store::new(files), settings, open: Vec::new(), roots: BTreeMap::new() }
    }

    /// Says that a file or a folder was edited, created or deleted.
    pub fn changed(&mut self, path: &Path) {
        self.store.changed(path);
    }

    /// Says which files are being edited. The roots that use them keep their plans in memory, so that an edit
    /// evaluates only the modules that it can reach.
    pub fn set_open(&mut self, files: Vec<PathBuf>) {
        self.open = files;
    }

    /// Checks every root among these module folders: each that no other of them calls. Only what has changed since the
    /// last check is evaluated again.
    pub fn check(&mut self, folders: &[PathBuf]) -> Report {
        let graph = CallGraph::of(&self.store, &self.settings, folders);
        self.roots.retain(|folder, _| graph.roots.contains(folder));
        self.check_roots(&graph, graph.roots.iter().collect())
    }

    /// Like [`check`](Self::check), but for the roots that use an open file alone.
    pub fn check_open(&mut self, folders: &[PathBuf]) -> Report {
        let graph = CallGraph::of(&self.store, &self.settings, folders);
        self.check_roots(&graph, self.open_roots(&graph))
    }

    /// How many module instances have been evaluated so far.
    pub fn evaluations(&self) -> u64 {
        self.store.evaluations()
    }

    /// Every file and folder that the last results depend on, whether or not it exists.
    pub fn dependencies(&self) -> BTreeSet<Arc<Path>> {
        self.roots.values().flat_map(|root| self.store.paths(&root.dependencies)).collect()
    }

    fn open_roots<'a>(&self, graph: &'a CallGraph) -> Vec<&'a PathBuf> {
        graph.roots_reaching(self.open.iter().filter_map(|file| file.parent()))
    }

    fn check_roots(&mut self, graph: &CallGraph, roots: Vec<&PathBuf>) -> Report {
        let open: FxHashSet<&PathBuf> = self.open_roots(graph).into_iter().collect();
        let is_stale = |folder: &&PathBuf| {
            let is_fresh = |done: &RootCheck| {
                self.store.is_current(&done.dependencies) && (done.has_plans() || !open.contains(folder))
            };
            !self.roots.get(*folder).is_some_and(is_fresh)
        };
        let stale: Vec<&PathBuf> = roots.iter().copied().filter(is_stale).collect();
        let checked = workers::map(&stale, |folder| {
            RootCheck::new(&self.store, &self.settings, folder, self.roots.get(*folder), open.contains(folder))
        });
        self.roots.extend(stale.into_iter().cloned().zip(checked));
        self.roots.iter_mut().filter(|(folder, _)| !open.contains(folder)).for_each(|(_, root)| root.drop_plans());
        self.report(graph, &roots)
    }
}
