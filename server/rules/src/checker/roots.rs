//! Which folders are applied by themselves, and which are only called.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foreplan_analysis::{
    Dependencies, ObjectName, Reader, Settings, Store, Unit, installed_packages, local_callees, outline_of_unit,
    reads_tofu,
};
use foreplan_value::FileId;
use rustc_hash::{FxHashMap, FxHashSet};

use super::workers;
use crate::finding::Fix;
use crate::project::Project;

#[derive(Default)]
pub(super) struct CallGraph {
    pub roots: BTreeSet<PathBuf>,
    /// The folders that nothing but examples calls, and that are no examples themselves. Some may turn out to be applied.
    pub libraries: BTreeSet<PathBuf>,
    /// Whether foreplan.toml excludes some of the folders that it was made for.
    pub has_exclusions: bool,
    /// For each folder, the folder of each call of it.
    callers: FxHashMap<PathBuf, Vec<PathBuf>>,
    callees: FxHashMap<PathBuf, Vec<PathBuf>>,
    /// Like `callers`, with the units that only read a file in the folder.
    users: FxHashMap<PathBuf, Vec<PathBuf>>,
    /// The names that some Terragrunt unit declares in files of its own, as a reference writes them.
    generated_names: FxHashSet<String>,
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
    unit: Option<UnitOutline>,
}

#[derive(PartialEq)]
struct UnitOutline {
    /// The modules and templates that are run through it, and so not by themselves.
    runs: Vec<PathBuf>,
    reads: Vec<PathBuf>,
    members: Vec<PathBuf>,
    declares: Vec<String>,
}

impl Outline {
    fn of(store: &Store, settings: &Settings, folder: &Path) -> (Outline, Dependencies) {
        let reader = store.reader();
        let unit = outline_of_unit(&reader, folder, settings);
        let module = unit.as_ref().and_then(|unit| unit.module.clone());
        let module = module.unwrap_or_else(|| reader.module(folder, reads_tofu(settings)));
        let (is_module, has_backend) = (!module.sources.is_empty() || unit.is_some(), module.requirements.has_backend);
        let (callees, packages) = (local_callees(&module).collect(), installed_packages(&reader, folder));
        let unit = unit.map(|unit| UnitOutline::of(&unit));
        (Outline { is_module, has_backend, callees, packages, unit }, reader.dependencies())
    }
}

impl UnitOutline {
    fn of(unit: &Unit) -> UnitOutline {
        let sources = unit.sources.iter().filter_map(|source| source.folder.as_ref().ok());
        let blocks = unit.added.iter().flat_map(|source| &source.tree.body.blocks);
        let spelled = |(name, _)| match name {
            ObjectName::Provider(provider) => provider.to_string(),
            other => other.to_string(),
        };
        UnitOutline {
            runs: sources.chain(&unit.borrows_from).filter(|folder| **folder != unit.folder).cloned().collect(),
            reads: unit.files.iter().filter_map(|file| file.path.parent()).map(Path::to_owned).collect(),
            members: unit.members.clone(),
            declares: blocks.flat_map(ObjectName::declared_by).map(spelled).collect(),
        }
    }
}

impl CallGraph {
    pub fn of(store: &Store, settings: &Settings, folders: &[PathBuf]) -> CallGraph {
        CallGraph::build(store, settings, folders, true)
    }

    /// Like [`of`](Self::of), also for the folders that foreplan.toml excludes.
    pub fn with_excluded(store: &Store, settings: &Settings, folders: &[PathBuf]) -> CallGraph {
        CallGraph::build(store, settings, folders, false)
    }

    fn build(store: &Store, settings: &Settings, folders: &[PathBuf], applies_exclusions: bool) -> CallGraph {
        let reader = store.reader();
        let given = if applies_exclusions { not_excluded(&reader, folders) } else { folders.iter().collect() };
        let mut graph = CallGraph { given: (folders.to_vec(), reader.dependencies()), ..CallGraph::default() };
        graph.has_exclusions = folders.iter().any(|folder| !given.contains(folder));
        let mut next: Vec<PathBuf> = given.iter().copied().cloned().collect();
        let mut seen: FxHashSet<PathBuf> = next.iter().cloned().collect();
        let (mut run_by_units, mut members) = (FxHashSet::default(), FxHashMap::default());
        graph.packages.extend(settings.module_cache.iter().map(|cache| cache.folder().to_owned()));
        while !next.is_empty() {
            let outlines = workers::map(&next, |folder| Outline::of(store, settings, folder));
            for (folder, (outline, read)) in std::mem::take(&mut next).into_iter().zip(outlines) {
                if let Outline { is_module: true, has_backend, callees, packages, unit } = &outline {
                    graph.packages.extend(packages.iter().cloned());
                    let mut callees = callees.clone();
                    if let Some(unit) = unit {
                        callees.extend(unit.runs.iter().chain(&unit.members).cloned());
                        run_by_units.extend(unit.runs.iter().cloned());
                        members.insert(folder.clone(), unit.members.clone());
                        graph.generated_names.extend(unit.declares.iter().cloned());
                    }
                    for callee in &callees {
                        graph.callers.entry(callee.clone()).or_default().push(folder.clone());
                        next.extend(seen.insert(callee.clone()).then(|| callee.clone()));
                    }
                    for used in callees.iter().chain(unit.iter().flat_map(|unit| &unit.reads)) {
                        graph.users.entry(used.clone()).or_default().push(folder.clone());
                    }
                    if *has_backend && unit.is_none() && given.contains(&folder) {
                        graph.roots.insert(folder.clone());
                    }
                    graph.callees.insert(folder.clone(), callees);
                }
                graph.outlines.push((folder, outline, read));
            }
        }
        let modules = || given.iter().copied().filter(|it| graph.callees.contains_key(*it) && !graph.is_installed(it));
        // A module that is run through Terragrunt often has a `backend` block for the unit to fill in.
        let stands_alone = |folder: &&PathBuf| !graph.is_installed(folder) && !run_by_units.contains(*folder);
        let mut roots: BTreeSet<PathBuf> = graph.roots.iter().filter(stands_alone).cloned().collect();
        let is_unit = |folder: &PathBuf| members.contains_key(folder) && !run_by_units.contains(folder);
        roots.extend(modules().filter(|folder| !graph.callers.contains_key(*folder) || is_unit(folder)).cloned());
        let generated: Vec<&PathBuf> = roots.iter().filter_map(|root| members.get(root)).flatten().collect();
        roots.extend(not_excluded(&reader, generated).into_iter().cloned());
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
        let is_example = |folder: &Path| {
            let mut below = settings.workspace.iter().filter_map(|top| folder.strip_prefix(top).ok());
            below.any(holds_examples)
        };
        let is_library = |folder: &&PathBuf| {
            !graph.roots.contains(*folder)
                && !members.contains_key(*folder)
                && !run_by_units.contains(*folder)
                && graph.has_only_examples(folder)
                && !is_example(folder)
        };
        CallGraph { roots, libraries: modules().filter(is_library).cloned().collect(), ..graph }
    }

    /// Has the store keep what a graph needs of a folder.
    pub fn read(store: &Store, settings: &Settings, folder: &Path) {
        if !not_excluded(&store.reader(), [&folder.to_owned()]).is_empty() {
            Outline::of(store, settings, folder);
        }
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

    pub fn given_folders(&self) -> &[PathBuf] {
        &self.given.0
    }

    /// The Terragrunt units that read a file while they are put together, as `generate` does with `file()`.
    pub fn units_reading(&self, file: FileId) -> impl Iterator<Item = &Path> {
        let reading =
            self.outlines.iter().filter(move |(_, outline, read)| outline.unit.is_some() && read.contains(file));
        reading.map(|(folder, ..)| folder.as_path())
    }

    pub fn called_folders(&self) -> impl Iterator<Item = &PathBuf> {
        self.callers.keys()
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

    pub fn is_generated(&self, name: &str) -> bool {
        self.generated_names.contains(name)
    }

    pub fn callers_of(&self, folder: &Path) -> &[PathBuf] {
        self.callers.get(folder).map_or(&[], Vec::as_slice)
    }

    /// Whether whatever calls a folder lies among examples or tests, and the folder does not lie among the same.
    pub fn has_only_examples(&self, folder: &Path) -> bool {
        self.callers_of(folder).iter().all(|caller| {
            let shared = caller.iter().zip(folder).take_while(|(left, right)| left == right).count();
            holds_examples(&caller.iter().skip(shared).collect::<PathBuf>())
        })
    }

    pub fn calls_of(&self, folder: &Path) -> usize {
        self.callers_of(folder).len()
    }

    pub fn roots_reaching<'a>(&self, folders: impl Iterator<Item = &'a Path>) -> Vec<&PathBuf> {
        let folders: Vec<&Path> = folders.collect();
        let callers = reach(&self.users, folders);
        callers.into_iter().filter_map(|folder| self.roots.get(folder)).collect::<BTreeSet<_>>().into_iter().collect()
    }
}

/// `wrappers` only repeat a module for Terragrunt.
fn holds_examples(path: &Path) -> bool {
    let names = ["example", "examples", "fixtures", "test", "tests", "wrappers"];
    path.iter().any(|folder| names.iter().any(|name| folder == *name))
}

fn not_excluded<'a>(reader: &Reader, folders: impl IntoIterator<Item = &'a PathBuf>) -> BTreeSet<&'a PathBuf> {
    let mut projects: FxHashMap<PathBuf, Project> = FxHashMap::default();
    let mut is_excluded = |folder: &Path| {
        let Some(path) = Project::path_for(reader, folder) else { return false };
        projects.entry(path).or_insert_with_key(|path| Project::read(reader, path)).excludes(folder)
    };
    folders.into_iter().filter(|folder| !is_excluded(folder)).collect()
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
