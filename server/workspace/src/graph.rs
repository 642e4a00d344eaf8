//! The one call graph: which folders are roots, which are only called, and which roots read a file.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_analysis::{Query, Reader, Settings, Store, limits, slot_of};
use foreplan_value::FileId;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::outline::{FolderOutline, OutlineFolder};
use crate::purpose::holds_examples;
use crate::{Project, query_all};

type Edges = FxHashMap<PathBuf, Vec<PathBuf>>;

#[derive(Default)]
pub struct CallGraph {
    pub roots: BTreeSet<PathBuf>,
    /// The folders that are not examples, and that nothing but examples calls. Some may turn out to be applied.
    pub libraries: BTreeSet<PathBuf>,
    /// Whether foreplan.toml excludes some of the folders that it was made for.
    pub(crate) has_exclusions: bool,
    outlines: FxHashMap<PathBuf, Arc<FolderOutline>>,
    /// For each folder, the folder of each call of it.
    callers: Edges,
    callees: Edges,
    /// Like `callers`, with the units that only include a file in the folder.
    users: Edges,
    /// From a real path to the paths with links that lead to it.
    aliases: Edges,
    /// The Terragrunt units and stacks.
    units: Vec<PathBuf>,
    with_computed_source: Vec<PathBuf>,
    /// The names that some Terragrunt unit declares in files of its own, as a reference writes them.
    generated_names: FxHashSet<String>,
    /// The folders outside `.terraform` in which some root has third-party modules installed.
    packages: FxHashSet<PathBuf>,
}

/// Which folders a graph is for. A workspace has one graph of each.
#[derive(Clone, Copy, PartialEq, Hash)]
pub(crate) enum GraphExtent {
    Checked,
    Neighbours,
    /// Also those that foreplan.toml excludes.
    Everything,
}

#[derive(Clone, PartialEq)]
pub(crate) struct BuildGraph {
    pub extent: GraphExtent,
    pub folders: Arc<Vec<PathBuf>>,
    pub settings: Arc<Settings>,
}

impl Query for BuildGraph {
    type Value = Arc<CallGraph>;

    fn slot(&self) -> u64 {
        slot_of(self.extent)
    }

    fn compute(&self, reader: &Reader, _: Option<&Self::Value>) -> Self::Value {
        let is_included = |folder: &&PathBuf| !Project::of(reader, folder).excludes(folder);
        let given: BTreeSet<&PathBuf> = self
            .folders
            .iter()
            .filter(|folder| self.extent == GraphExtent::Everything || is_included(folder))
            .collect();
        let has_exclusions = self.folders.iter().any(|folder| !given.contains(folder));
        let mut graph = CallGraph { has_exclusions, ..CallGraph::default() };
        graph.packages.extend(self.settings.module_cache.iter().map(|cache| cache.folder().to_owned()));
        let mut next: Vec<PathBuf> = given.iter().copied().cloned().collect();
        let mut seen: FxHashSet<PathBuf> = next.iter().cloned().collect();
        // Links that lead back to a module give it ever more names.
        let mut linked_folders = 0;
        while !next.is_empty() {
            let query = |folder: &PathBuf| OutlineFolder { folder: folder.clone(), settings: self.settings.clone() };
            let outlines = query_all(reader, next.iter().map(query).collect());
            for (folder, outline) in std::mem::take(&mut next).into_iter().zip(outlines) {
                let Some(outline) = outline else { continue };
                let is_linked = outline.aliases.iter().any(|(_, name)| *name == folder);
                linked_folders += usize::from(is_linked);
                let callees = graph.add(folder, outline);
                if !is_linked || linked_folders <= limits::MODULE_CALLS {
                    next.extend(callees.into_iter().filter(|callee| seen.insert(callee.clone())));
                }
            }
        }
        graph.classify(&given, &self.settings, is_included);
        Arc::new(graph)
    }
}

impl CallGraph {
    /// Adds a folder, and returns the folders that it calls.
    fn add(&mut self, folder: PathBuf, outline: Arc<FolderOutline>) -> Vec<PathBuf> {
        let link =
            |edges: &mut Edges, from: &PathBuf, to: &PathBuf| edges.entry(from.clone()).or_default().push(to.clone());
        let mut callees = outline.calls.callees.clone();
        if let Some(unit) = &outline.unit {
            callees.extend(unit.runs.iter().chain(&unit.members).cloned());
            unit.includes_from.iter().for_each(|included| link(&mut self.users, included, &folder));
            self.generated_names.extend(unit.declares.iter().cloned());
            self.units.push(folder.clone());
        }
        for callee in &callees {
            link(&mut self.callers, callee, &folder);
            link(&mut self.users, callee, &folder);
        }
        outline.aliases.iter().for_each(|(real, name)| link(&mut self.aliases, real, name));
        self.packages.extend(outline.packages.iter().cloned());
        self.with_computed_source.extend(outline.calls.has_computed_source.then(|| folder.clone()));
        self.callees.insert(folder.clone(), callees.clone());
        self.outlines.insert(folder, outline);
        callees
    }

    /// Picks the roots and the libraries among the `given` folders.
    fn classify(&mut self, given: &BTreeSet<&PathBuf>, settings: &Settings, is_included: impl Fn(&&PathBuf) -> bool) {
        let unit = |folder: &PathBuf| self.outlines[folder].unit.as_ref();
        let run_by_units: FxHashSet<&PathBuf> = self.units.iter().filter_map(unit).flat_map(|it| &it.runs).collect();
        let modules = || given.iter().copied().filter(|it| self.outlines.contains_key(*it) && !self.is_installed(it));
        // A module that is run through Terragrunt often has a `backend` block for the unit to fill in.
        let stands_alone = |folder: &PathBuf| {
            !run_by_units.contains(folder) && (unit(folder).is_some() || self.outlines[folder].calls.has_backend)
        };
        let mut roots: BTreeSet<PathBuf> =
            modules().filter(|folder| !self.callers.contains_key(*folder) || stands_alone(folder)).cloned().collect();
        let generated: Vec<&PathBuf> = roots.iter().filter_map(unit).flat_map(|stack| &stack.members).collect();
        roots.extend(generated.into_iter().filter(is_included).cloned());
        // Folders that only call each other would otherwise never be looked at.
        let mut reached = reach(&self.callees, roots.iter().map(PathBuf::as_path));
        let mut cyclic = Vec::new();
        for folder in modules() {
            if !reached.contains(folder.as_path()) {
                reached.extend(reach(&self.callees, [folder.as_path()]));
                cyclic.push(folder.clone());
            }
        }
        roots.extend(cyclic);
        let is_example = |folder: &Path| {
            settings.workspace.iter().filter_map(|top| folder.strip_prefix(top).ok()).any(holds_examples)
        };
        let is_library = |folder: &&PathBuf| {
            !self.outlines[*folder].calls.has_backend
                && unit(folder).is_none()
                && !run_by_units.contains(folder)
                && self.has_only_examples(folder)
                && !is_example(folder)
        };
        (self.roots, self.libraries) = (roots, modules().filter(is_library).cloned().collect());
    }

    pub fn modules(&self) -> usize {
        self.outlines.len()
    }

    pub fn has_module(&self, folder: &Path) -> bool {
        self.outlines.contains_key(folder)
    }

    pub fn is_installed(&self, path: &Path) -> bool {
        !self.packages.is_empty() && path.ancestors().any(|folder| self.packages.contains(folder))
    }

    pub fn is_generated(&self, name: &str) -> bool {
        self.generated_names.contains(name)
    }

    /// The callers of a folder, with one entry for each call.
    pub fn callers_of(&self, folder: &Path) -> &[PathBuf] {
        self.callers.get(folder).map_or(&[], Vec::as_slice)
    }

    /// Whether all callers of a folder are among examples or tests that the folder itself is not part of.
    pub fn has_only_examples(&self, folder: &Path) -> bool {
        self.callers_of(folder).iter().all(|caller| {
            let shared = caller.iter().zip(folder).take_while(|(left, right)| left == right).count();
            holds_examples(&caller.iter().skip(shared).collect::<PathBuf>())
        })
    }

    /// These folders, and all that they call directly or indirectly.
    pub fn called_from<'a>(&'a self, folders: impl IntoIterator<Item = &'a Path>) -> Vec<&'a Path> {
        reach(&self.callees, folders).into_iter().collect()
    }

    /// The paths under which modules read a file: its own, and those through symbolic links. Sorted.
    pub fn names_of(&self, store: &Store, file: &Path) -> Vec<PathBuf> {
        let real = store.reader().real_path(file);
        let aliases = |real: Option<&Path>| real.and_then(|real| self.aliases.get(real)).into_iter().flatten();
        let mut names: BTreeSet<PathBuf> = aliases(Some(&real)).cloned().chain([file.into(), real.clone()]).collect();
        names.extend(aliases(real.parent()).filter_map(|folder| Some(folder.join(real.file_name()?))));
        names.into_iter().collect()
    }

    /// The module folders that hold one of the files under any of its names, or whose unit reads it, and their callers.
    pub fn readers_of<'f>(&self, store: &Store, files: impl IntoIterator<Item = &'f Path>) -> BTreeSet<&Path> {
        let names: Vec<PathBuf> = files.into_iter().flat_map(|file| self.names_of(store, file)).collect();
        let ids: Vec<FileId> = names.iter().map(|name| store.id(name)).collect();
        let reads_one = |unit: &&PathBuf| {
            let reads = self.outlines[*unit].unit.iter().map(|unit| &unit.reads);
            reads.into_iter().any(|reads| ids.iter().any(|id| reads.binary_search(id).is_ok()))
        };
        let units = self.units.iter().filter(reads_one).map(PathBuf::as_path);
        self.with_callers(names.iter().filter_map(|name| name.parent()).chain(units))
    }

    /// The modules whose calls depend on their inputs, so that they may read any module, and their callers.
    pub fn readers_of_any_module(&self) -> BTreeSet<&Path> {
        self.with_callers(self.with_computed_source.iter().map(PathBuf::as_path))
    }

    pub(crate) fn is_unit(&self, folder: &Path) -> bool {
        self.outlines.get(folder).is_some_and(|outline| outline.unit.is_some())
    }

    fn with_callers<'a: 'f, 'f>(&'a self, folders: impl Iterator<Item = &'f Path>) -> BTreeSet<&'a Path> {
        let known = reach(&self.users, folders).into_iter().filter_map(|folder| self.outlines.get_key_value(folder));
        known.map(|(folder, _)| folder.as_path()).collect()
    }
}

fn reach<'a>(edges: &'a Edges, start: impl IntoIterator<Item = &'a Path>) -> FxHashSet<&'a Path> {
    let mut pending: Vec<&Path> = start.into_iter().collect();
    let mut reached = FxHashSet::default();
    while let Some(folder) = pending.pop() {
        if reached.insert(folder) {
            pending.extend(edges.get(folder).into_iter().flatten().map(PathBuf::as_path));
        }
    }
    reached
}
