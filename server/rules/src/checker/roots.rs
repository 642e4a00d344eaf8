//! Which folders are applied by themselves, and which are only called.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foreplan_analysis::{Settings, Store, local_callees, reads_tofu};
use rustc_hash::{FxHashMap, FxHashSet};

use super::workers;
use crate::project::Project;

pub(super) struct CallGraph {
    pub roots: BTreeSet<PathBuf>,
    /// For each folder, the folder of each call of it.
    callers: FxHashMap<PathBuf, Vec<PathBuf>>,
    callees: FxHashMap<PathBuf, Vec<PathBuf>>,
}

impl CallGraph {
    pub fn of(store: &Store, settings: &Settings, folders: &[PathBuf]) -> CallGraph {
        let mut graph =
            CallGraph { roots: BTreeSet::new(), callers: FxHashMap::default(), callees: FxHashMap::default() };
        let given: BTreeSet<&PathBuf> = not_excluded(store, folders);
        let mut next: Vec<PathBuf> = given.iter().copied().cloned().collect();
        let mut seen: FxHashSet<PathBuf> = next.iter().cloned().collect();
        while !next.is_empty() {
            let modules = workers::map(&next, |folder| store.reader().module(folder, reads_tofu(settings)));
            for (folder, module) in std::mem::take(&mut next).into_iter().zip(modules) {
                if module.sources.is_empty() {
                    continue;
                }
                let callees: Vec<PathBuf> = local_callees(&module).collect();
                for callee in &callees {
                    graph.callers.entry(callee.clone()).or_default().push(folder.clone());
                    next.extend(seen.insert(callee.clone()).then(|| callee.clone()));
                }
                if module.requirements.has_backend && given.contains(&folder) {
                    graph.roots.insert(folder.clone());
                }
                graph.callees.insert(folder, callees);
            }
        }
        let modules = || given.iter().copied().filter(|folder| graph.callees.contains_key(*folder));
        let mut roots = graph.roots.clone();
        roots.extend(modules().filter(|folder| !graph.callers.contains_key(*folder)).cloned());
        // Folders that only call each other would otherwise never be looked at.
        let mut reached = reach(&graph.callees, roots.iter().map(PathBuf::as_path));
        let mut cyclic = Vec::new();
        for folder in modules() {
            if !reached.contains(folder.as_path()) {
                reached.extend(reach(&graph.callees, [folder.as_path()]));
                cyclic.push(folder.clone());
            }
        }
        roots.extend(cyclic);
        CallGraph { roots, ..graph }
    }

    pub fn modules(&self) -> usize {
        self.callees.len()
    }

    pub fn calls_of(&self, folder: &Path) -> usize {
        self.callers.get(folder).map_or(0, Vec::len)
    }

    pub fn roots_reaching<'a>(&self, folders: impl Iterator<Item = &'a Path>) -> Vec<&PathBuf> {
        let folders: Vec<&Path> = folders.collect();
        let callers = reach(&self.callers, folders);
        self.roots.iter().filter(|root| callers.contains(root.as_path())).collect()
    }
}

fn not_excluded<'a>(store: &Store, folders: &'a [PathBuf]) -> BTreeSet<&'a PathBuf> {
    let reader = store.reader();
    let mut projects: FxHashMap<PathBuf, Project> = FxHashMap::default();
    let mut is_excluded = |folder: &Path| {
        let Some(path) = Project::path_for(&reader, folder) else { return false };
        projects.entry(path).or_insert_with_key(|path| Project::read(&reader, path)).excludes(folder)
    };
    folders.iter().filter(|folder| !is_excluded(folder)).collect()
}

fn reach<'a>(
    edges: &'a FxHashMap<PathBuf, Vec<PathBuf>>,
    start: impl IntoIterator<Item = &'a Path>,
) -> FxHashSet<&'a Path> {
    let mut pending: Vec<&Path> = start.into_iter().collect();
    let mut reached = FxHashSet::default();
    while let Some(folder) = pending.pop() {
        if reached.insert(folder) {
            pending.extend(edges.get(folder).into_iter().flatten().map(PathBuf::as_path));
        }
    }
    reached
}
