//! Which folders are applied by themselves, and which are only called.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foreplan_analysis::{Dependencies, Reader, Settings, Store, installed_packages, local_callees, reads_tofu};
use rustc_hash::{FxHashMap, FxHashSet};

use super::workers;
use crate::finding::Fix;
use crate::project::Project;

#[derive(Default)]
pub(super) struct CallGraph {
    pub roots: BTreeSet<PathBuf>,
    /// For each folder, the folder of each call of it.
    callers: FxHashMap<PathBuf, Vec<PathBuf>>,
    callees: FxHashMap<PathBuf, Vec<PathBuf>>,
    /// The folders outside `.terraform` that some root has other people's modules installed in.
    packages: FxHashSet<PathBuf>,
    /// The folders that it was made for, and the settings files that may exclude some.
    given: (Vec<PathBuf>, Dependencies),
    outlines: Vec<(PathBuf, Outline, Dependencies)>,
}

/// All that the graph takes from a folder.
#[derive(PartialEq)]
struct Outline {
    is_module: bool,
    has_backend: bool,
    callees: Vec<PathBuf>,
    packages: Vec<PathBuf>,
}

impl Outline {
    fn of(store: &Store, settings: &Settings, folder: &Path) -> (Outline, Dependencies) {
        let reader = store.reader();
        let module = reader.module(folder, reads_tofu(settings));
        let (is_module, has_backend) = (!module.sources.is_empty(), module.requirements.has_backend);
        let (callees, packages) = (local_callees(&module).collect(), installed_packages(&reader, folder));
        (Outline { is_module, has_backend, callees, packages }, reader.dependencies())
    }
}

impl CallGraph {
    pub fn of(store: &Store, settings: &Settings, folders: &[PathBuf]) -> CallGraph {
        let reader = store.reader();
        let given: BTreeSet<&PathBuf> = not_excluded(&reader, folders);
        let mut graph = CallGraph { given: (folders.to_vec(), reader.dependencies()), ..CallGraph::default() };
        let mut next: Vec<PathBuf> = given.iter().copied().cloned().collect();
        let mut seen: FxHashSet<PathBuf> = next.iter().cloned().collect();
        while !next.is_empty() {
            let outlines = workers::map(&next, |folder| Outline::of(store, settings, folder));
            for (folder, (outline, read)) in std::mem::take(&mut next).into_iter().zip(outlines) {
                if let Outline { is_module: true, has_backend, callees, packages } = &outline {
                    graph.packages.extend(packages.iter().cloned());
                    for callee in callees {
                        graph.callers.entry(callee.clone()).or_default().push(folder.clone());
                        next.extend(seen.insert(callee.clone()).then(|| callee.clone()));
                    }
                    if *has_backend && given.contains(&folder) {
                        graph.roots.insert(folder.clone());
                    }
                    graph.callees.insert(folder.clone(), callees.clone());
                }
                graph.outlines.push((folder, outline, read));
            }
        }
        let modules = || given.iter().copied().filter(|it| graph.callees.contains_key(*it) && !graph.is_installed(it));
        let mut roots: BTreeSet<PathBuf> = graph.roots.iter().filter(|it| !graph.is_installed(it)).cloned().collect();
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

    /// Whether making it again would give the same.
    pub fn holds_for(&self, store: &Store, settings: &Settings, folders: &[PathBuf]) -> bool {
        let (given, exclusions) = &self.given;
        given.iter().map(|it| it.as_os_str()).eq(folders.iter().map(|it| it.as_os_str()))
            && store.is_current(exclusions)
            && self.outlines.iter().all(|(folder, outline, read)| {
                store.is_current(read) || Outline::of(store, settings, folder).0 == *outline
            })
    }

    pub fn modules(&self) -> usize {
        self.callees.len()
    }

    pub fn is_installed(&self, path: &Path) -> bool {
        !self.packages.is_empty() && path.ancestors().any(|folder| self.packages.contains(folder))
    }

    /// Whether a fix edits only the user's files, and every call of a module that it gives a required input.
    pub fn allows(&self, fix: &Fix) -> bool {
        fix.needs_sole_caller.iter().all(|folder| self.calls_of(folder) <= 1)
            && !fix.edits.iter().any(|edit| self.is_installed(edit.location.path()))
    }

    pub fn calls_of(&self, folder: &Path) -> usize {
        self.callers.get(folder).map_or(0, Vec::len)
    }

    pub fn roots_reaching<'a>(&self, folders: impl Iterator<Item = &'a Path>) -> Vec<&PathBuf> {
        let folders: Vec<&Path> = folders.collect();
        let callers = reach(&self.callers, folders);
        callers.into_iter().filter_map(|folder| self.roots.get(folder)).collect::<BTreeSet<_>>().into_iter().collect()
    }
}

fn not_excluded<'a>(reader: &Reader, folders: &'a [PathBuf]) -> BTreeSet<&'a PathBuf> {
    let mut projects: FxHashMap<PathBuf, Project> = FxHashMap::default();
    let mut is_excluded = |folder: &Path| {
        let Some(path) = Project::path_for(reader, folder) else { return false };
        projects.entry(path).or_insert_with_key(|path| Project::read(reader, path)).excludes(folder)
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
