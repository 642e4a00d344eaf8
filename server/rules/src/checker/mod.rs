//! The engine: finds the roots among some folders, and checks those that a change has reached.

mod auxiliary_files;
mod contract;
mod eval;
mod fix_loop;
mod libraries;
mod overlay;
mod proof;
mod report;
mod root_check;
mod roots;
mod tally;
mod units;
mod view;
mod workers;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_analysis::{FileKind, Files, Interruption, Settings, Store, unless_interrupted};

use crate::finding::Severity;
pub use eval::Evaluated;
pub use fix_loop::{Fixed, FixedFile};
pub use proof::{Environment, Proof, Refusal};
pub use report::Report;
use root_check::{Purpose, RootCheck};
use roots::CallGraph;
pub use view::{Progress, Reach};
pub use workers::map as spread;

/// All paths are absolute and normalized.
pub struct Checker {
    store: Store,
    settings: Settings,
    open: Vec<PathBuf>,
    least_shown: Severity,
    graph: Option<Arc<CallGraph>>,
    /// Of the folders that are not checked, but that a fix must not harm.
    neighbours: Option<Arc<CallGraph>>,
    roots: BTreeMap<PathBuf, RootCheck>,
    libraries: BTreeMap<PathBuf, RootCheck>,
    /// By file.
    auxiliary: BTreeMap<PathBuf, RootCheck>,
    contracts: contract::Contracts,
    inventory: Arc<Inventory>,
}

/// What the repository has, also outside the folders that are checked.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Inventory {
    pub modules: BTreeSet<PathBuf>,
    pub variable_files: BTreeSet<PathBuf>,
    /// The test, mock, query and stack files to check.
    pub auxiliary_files: BTreeSet<PathBuf>,
}

impl Inventory {
    /// Takes note of a file, if it is of one of these kinds.
    pub fn add(&mut self, file: &Path) {
        if FileKind::of(file).marks_module() {
            self.modules.extend(file.parent().map(Path::to_owned));
        } else if FileKind::of(file) == FileKind::Variables {
            self.variable_files.insert(file.into());
        }
    }
}

impl Checker {
    pub fn new(files: Arc<dyn Files>, settings: Settings) -> Checker {
        Checker::over(Store::new(files), settings)
    }

    fn over(store: Store, settings: Settings) -> Checker {
        let (open, graph, neighbours, roots, libraries, contracts, inventory) = Default::default();
        Checker {
            store,
            settings,
            open,
            least_shown: Severity::Hint,
            graph,
            neighbours,
            roots,
            libraries,
            auxiliary: BTreeMap::new(),
            contracts,
            inventory,
        }
    }

    /// One that has read all that this one has, has checked nothing, and reads the rest through a view of its files.
    pub fn fork(&self, view: impl FnOnce(Arc<dyn Files>) -> Arc<dyn Files>) -> Checker {
        Checker { inventory: self.inventory.clone(), ..Checker::over(self.store.fork(view), self.settings.clone()) }
    }

    /// Makes the plans take a root variable that has no value for the one that it was renamed from.
    pub fn set_renamed_variable(&mut self, old: &str, new: &str) {
        self.settings.renamed_variable = Some([old.into(), new.into()]);
    }

    /// Says that a file or a folder was edited, created or deleted.
    pub fn changed(&mut self, path: &Path) {
        self.store.changed(path);
    }

    pub fn changed_all(&mut self, paths: &[&Path]) {
        self.store.changed_all(paths);
    }

    pub fn set_inventory(&mut self, inventory: Arc<Inventory>) {
        self.inventory = inventory;
    }

    pub fn inventory(&self) -> &Inventory {
        &self.inventory
    }

    /// Says which files are being edited. The roots that use them keep their plans in memory, so that an edit
    /// evaluates only the modules that it can reach.
    pub fn set_open(&mut self, files: Vec<PathBuf>) {
        self.open = files;
    }

    /// Saves work on the findings below a severity, in what is checked from now on: they get no fixes, and the hints on
    /// a library are not looked for unless its settings raise them.
    pub fn set_least_shown(&mut self, least: Severity) {
        self.least_shown = least;
    }

    /// Names the module folders around those that are checked. They get no findings, but may call what a fix edits.
    pub fn set_neighbours(&mut self, folders: &[PathBuf]) {
        self.neighbours = Some(Arc::new(CallGraph::of(&self.store, &self.settings, folders)));
    }

    fn checks(&self) -> impl Iterator<Item = &RootCheck> {
        self.roots.values().chain(self.libraries.values()).chain(self.auxiliary.values())
    }

    fn graphs(&self) -> impl Iterator<Item = &CallGraph> {
        self.graph.iter().chain(&self.neighbours).map(|graph| &**graph)
    }

    /// Checks every root among these module folders: each that no other of them calls. Only what has changed since the
    /// last check is evaluated again.
    pub fn check(&mut self, folders: &[PathBuf]) -> Report {
        self.check_within(folders, Reach::AllFiles)
    }

    /// Like [`check`](Self::check), but for the roots that use an open file alone.
    pub fn check_open(&mut self, folders: &[PathBuf]) -> Report {
        self.check_within(folders, Reach::OpenFiles)
    }

    /// How many module instances have been evaluated so far.
    pub fn evaluations(&self) -> u64 {
        self.store.evaluations()
    }

    /// Every file and folder that the last results depend on, whether or not it exists.
    pub fn dependencies(&self) -> BTreeSet<Arc<Path>> {
        let reader = self.store.reader();
        self.checks().for_each(|root| reader.depend_on(&root.dependencies));
        self.store.paths(&reader.dependencies()).into_iter().collect()
    }

    /// Runs `work` so that it breaks off soon after `interruption` says so, also within a root. Then it gives None, but
    /// for [`advance`](Self::advance), which counts such a root as left. What was finished stays so.
    pub fn interruptibly<T>(&mut self, interruption: Interruption, work: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.store.set_interruption(Some(interruption));
        let result = unless_interrupted(|| work(self));
        self.store.set_interruption(None);
        result
    }

    /// Parses module folders ahead of a check, which would do so in one go. Those that are left stay in `folders`.
    pub fn read(&self, folders: &mut Vec<PathBuf>, should_stop: impl Fn() -> bool + Sync) {
        let read = workers::map_until(folders, should_stop, |it| CallGraph::read(&self.store, &self.settings, it));
        let mut read = read.into_iter();
        folders.retain(|_| read.next().flatten().is_none());
    }

    /// Does the work of a check root by root, and starts on no further root once `should_stop` says so. When all are
    /// done, [`check`](Self::check) or [`check_open`](Self::check_open) has only the report left to make.
    pub fn advance(&mut self, folders: &[PathBuf], reach: Reach, should_stop: impl Fn() -> bool + Sync) -> Progress {
        let graph = self.graph_of(folders);
        let roots = self.check_roots(&graph, &self.roots_within(&graph, reach), &should_stop);
        if reach == Reach::OpenFiles {
            return roots;
        }
        // A library counts as a part of a root, since it is one or lies under one.
        Progress { done: roots.done.saturating_sub(self.check_libraries(&graph, should_stop)), ..roots }
    }

    fn check_roots(
        &mut self,
        graph: &CallGraph,
        roots: &[&PathBuf],
        should_stop: impl Fn() -> bool + Sync,
    ) -> Progress {
        let open = self.roots_within(graph, Reach::OpenFiles);
        let is_open = |folder: &PathBuf| open.binary_search(&folder).is_ok();
        let is_fresh = |folder: &PathBuf| {
            let is_whole = |done: &RootCheck| done.has_plans() || !is_open(folder);
            self.roots.get(folder).is_some_and(|done| self.store.is_current(&done.dependencies) && is_whole(done))
        };
        let stale: Vec<&PathBuf> = roots.iter().copied().filter(|folder| !is_fresh(folder)).collect();
        let checked = workers::map_until(&stale, should_stop, |folder| {
            let purpose = if is_open(folder) { Purpose::Editing } else { Purpose::Report(self.least_shown) };
            RootCheck::new(&self.store, &self.settings, folder, self.roots.get(*folder), purpose)
        });
        let left = checked.iter().filter(|root| root.is_none()).count();
        let checked = stale.into_iter().zip(checked).filter_map(|(folder, root)| Some((folder.clone(), root?)));
        let outdated: Vec<RootCheck> = checked.filter_map(|(folder, root)| self.roots.insert(folder, root)).collect();
        workers::discard(outdated);
        let kept_in_vain = self.roots.iter_mut().filter(|(folder, root)| root.has_plans() && !is_open(folder));
        kept_in_vain.for_each(|(_, root)| root.drop_plans());
        Progress { done: roots.len() - left, total: roots.len() }
    }

    fn check_within(&mut self, folders: &[PathBuf], reach: Reach) -> Report {
        self.advance(folders, reach, || false);
        self.check_auxiliary_files(reach);
        let graph = self.graph_of(folders);
        self.report(&graph, &self.roots_within(&graph, reach), reach)
    }

    /// Sorted.
    fn roots_within<'a>(&self, graph: &'a CallGraph, reach: Reach) -> Vec<&'a PathBuf> {
        match reach {
            Reach::OpenFiles => {
                let folders = self.open.iter().filter_map(|file| file.parent());
                graph.roots_reaching(folders.chain(self.readers_of_open_templates()))
            }
            Reach::AllFiles => graph.roots.iter().collect(),
        }
    }

    /// The roots that read an open template in their last check. A template's folder does not say which those are.
    fn readers_of_open_templates(&self) -> impl Iterator<Item = &Path> {
        let templates = self.open.iter().filter(|file| FileKind::of(file) == FileKind::Template);
        templates.map(|file| self.store.id(file)).flat_map(|id| {
            self.roots.iter().filter(move |(_, root)| root.dependencies.contains(id)).map(|(folder, _)| &**folder)
        })
    }

    /// Most edits change no call, and then the graph stays, so that their cost does not grow with the workspace.
    fn graph_of(&mut self, folders: &[PathBuf]) -> Arc<CallGraph> {
        let holds = |graph: &Arc<CallGraph>| graph.holds_for(&self.store, &self.settings, folders);
        let graph = self.graph.take().filter(holds).unwrap_or_else(|| {
            let graph = CallGraph::of(&self.store, &self.settings, folders);
            self.roots.retain(|folder, _| graph.roots.contains(folder));
            Arc::new(graph)
        });
        self.graph.insert(graph).clone()
    }
}
