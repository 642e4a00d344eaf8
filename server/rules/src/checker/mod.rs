//! The engine: runs the rules on the roots of a workspace. Each result is a query, so only what a change has reached is
//! checked again.

mod auxiliary_files;
mod contract;
mod environments;
mod eval;
mod fix_loop;
mod libraries;
mod merge;
mod open_plans;
mod proof;
mod report;
mod root_check;
mod saved;
mod since;
mod tally;
mod units;
mod unreached;

use std::ops::{Deref, DerefMut};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use foreplan_analysis::{FileKind, Files, Layer, Query, Settings};
use foreplan_value::FileId;
use foreplan_workspace::{CallGraph, Workspace, query_all, spread};

use crate::finding::{Finding, Fix, Severity};
pub use eval::Evaluated;
pub use fix_loop::{Fixed, FixedFile};
pub use open_plans::EnvironmentPlan;
pub use proof::{Environment, Proof, Refusal};
pub use report::Report;
use root_check::{CheckRoot, Purpose, RootCheck};
pub use saved::why_plan_does_not_fit;

/// A [`Workspace`], with the rules. A clone is a cheap snapshot.
#[derive(Clone)]
pub struct Checker {
    workspace: Workspace,
    least_shown: Severity,
}

/// Which roots to check.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// The roots that read an open file. They keep their plans, so that an edit evaluates only what it reaches.
    OpenFiles,
    /// The other roots, and the libraries that read no open file.
    OtherFiles,
    AllFiles,
}

/// How many of the roots are up to date.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Progress {
    pub done: usize,
    pub total: usize,
}

impl Deref for Checker {
    type Target = Workspace;

    fn deref(&self) -> &Workspace {
        &self.workspace
    }
}

impl DerefMut for Checker {
    fn deref_mut(&mut self) -> &mut Workspace {
        &mut self.workspace
    }
}

impl Checker {
    pub fn new(files: Arc<dyn Files>, settings: Settings) -> Checker {
        Checker { workspace: Workspace::new(files, settings), least_shown: Severity::Hint }
    }

    /// See [`Workspace::fork`].
    pub fn fork(&self, layer: Layer) -> Checker {
        Checker { workspace: self.workspace.fork(layer), ..*self }
    }

    /// Saves work on the findings below a severity: they get no fixes, and the hints on a library are not looked for
    /// unless its settings raise them.
    pub fn set_least_shown(&mut self, least: Severity) {
        self.least_shown = least;
    }

    /// Checks every root among these module folders: each that no other of them calls.
    pub fn check(&mut self, folders: &[PathBuf]) -> Report {
        self.set_folders(folders);
        self.report(Reach::AllFiles)
    }

    /// Does the work of a check, so that [`report`](Self::report) has only the results left to put together.
    /// `on_progress` is called from any thread.
    pub fn advance(&self, reach: Reach, on_progress: impl Fn(Progress) + Sync) {
        let (store, graphs) = (self.store(), self.graphs(&self.store().reader()));
        let (mut roots, mut libraries) = (self.root_queries(&graphs[0], reach), self.library_queries(&graphs, reach));
        roots.retain(|query| store.cached(query).is_none());
        libraries.retain(|query| store.cached(query).is_none());
        self.load_modules_of(roots.iter().map(|it| &*it.folder).collect());
        // A library counts as a part of a root, since it is one or lies under one.
        let (total, left) = (graphs[0].roots.len(), AtomicUsize::new(roots.len() + libraries.len()));
        let count = || {
            let left = left.fetch_sub(1, Ordering::Relaxed) - 1;
            on_progress(Progress { done: total.saturating_sub(left), total });
        };
        self.run_all(&roots, count);
        self.run_all(&libraries, count);
        query_all(&store.reader(), self.auxiliary_queries(reach));
    }

    /// Parses the modules of some roots in parallel. One root may call many, which it would parse one by one.
    fn load_modules_of(&self, roots: Vec<&Path>) {
        spread(&self.graph().called_from(roots), |folder| drop(self.module(folder)));
    }

    fn run_all<Q: Query>(&self, queries: &[Q], after_each: impl Fn() + Sync) {
        spread(queries, |query| {
            self.store().reader().query(query.clone());
            after_each();
        });
    }

    /// The roots that read an open file. Sorted.
    pub fn open_roots(&self) -> Vec<PathBuf> {
        let mut roots = self.roots_reading(self.open_files());
        let given = self.open_files().iter().flat_map(|file| self.roots_given(file));
        roots.extend(given.filter(|folder| self.graph().roots.contains(folder)));
        // Only evaluation shows which roots read a template or a variable file in another folder.
        let is_input = |file: &&PathBuf| matches!(FileKind::of(file), FileKind::Template | FileKind::Variables);
        let inputs: Vec<FileId> = self.open_files().iter().filter(is_input).map(|it| self.store().id(it)).collect();
        if !inputs.is_empty() {
            let reads_one = |root: &&PathBuf| {
                let read = self.store().last_dependencies(&self.root_query(root, Purpose::Editing));
                read.is_some_and(|read| inputs.iter().any(|input| read.contains(*input)))
            };
            roots.extend(self.graph().roots.iter().filter(reads_one).cloned());
        }
        roots.into_iter().collect()
    }

    /// Sorted by folder.
    fn root_queries(&self, graph: &CallGraph, reach: Reach) -> Vec<CheckRoot> {
        let open = self.open_roots();
        let is_open = |folder: &PathBuf| open.binary_search(folder).is_ok();
        let query = |folder: &PathBuf| {
            self.root_query(folder, if is_open(folder) { Purpose::Editing } else { Purpose::Report(self.least_shown) })
        };
        match reach {
            Reach::OpenFiles => open.iter().map(query).collect(),
            Reach::OtherFiles => graph.roots.iter().filter(|folder| !is_open(folder)).map(query).collect(),
            Reach::AllFiles => graph.roots.iter().map(query).collect(),
        }
    }

    fn root_query(&self, folder: &Path, purpose: Purpose) -> CheckRoot {
        CheckRoot { folder: folder.into(), settings: self.settings().clone(), purpose }
    }

    /// It may be from before the latest edits.
    fn last_check(&self, root: &Path) -> Option<Arc<RootCheck>> {
        self.store().last_result(&self.root_query(root, Purpose::Editing))
    }

    /// The mistakes in the foreplan.toml that holds for a folder.
    pub fn settings_problems(&self, folder: &Path) -> Vec<Finding> {
        crate::project::problems(&self.project(folder))
    }
}

/// Whether a fix edits only the user's files, and every call of a module that it gives a required input.
fn allows(graph: &CallGraph, fix: &Fix) -> bool {
    fix.needs_sole_caller.iter().all(|folder| graph.callers_of(folder).len() <= 1)
        && !fix.edits.iter().any(|edit| graph.is_installed(edit.location.path()))
}
