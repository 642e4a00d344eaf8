//! The workspace model: the folders that are checked, their settings, who calls whom, and which of them are roots.
//!
//! A [`Workspace`] holds only inputs. Everything else is a query of its store, so a clone is a cheap snapshot.

mod editing;
mod environments;
mod graph;
mod outline;
mod pool;
mod project;
pub mod purpose;
mod roots;
mod state_readers;
mod variable_files;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_analysis::{
    FileKind, Files, Layer, Module, Reader, SavedPlan, Settings, Source, Store, Unit, outline_of_unit, reads_tofu,
};

pub use environments::{Environment, Origin, environments_of, is_backend_setting, is_sample, variable_arguments};
pub use graph::CallGraph;
use graph::{BuildGraph, GraphExtent};
pub use pool::{Pool, both, query_all, spread, with_deep_stack};
pub use project::{Level, Project, SettingsMessage, similar_word};
pub use state_readers::StateBlock;

/// All paths are absolute and normalized.
#[derive(Clone)]
pub struct Workspace {
    store: Store,
    settings: Arc<Settings>,
    folders: Arc<Vec<PathBuf>>,
    neighbours: Option<Arc<Vec<PathBuf>>>,
    open: Arc<[PathBuf]>,
    inventory: Arc<Inventory>,
    /// It is not one of the settings, because no finding depends on it.
    selected_environment: Option<Arc<str>>,
}

/// What the repository has, also outside the folders that are checked.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Inventory {
    pub modules: BTreeSet<PathBuf>,
    /// The test, mock, query and stack files to check.
    pub auxiliary_files: BTreeSet<PathBuf>,
}

impl Inventory {
    /// Records the folder of a file, if the file makes it a module.
    pub fn add(&mut self, file: &Path) {
        self.modules.extend(file.parent().filter(|_| FileKind::of(file).marks_module()).map(Path::to_owned));
    }
}

impl Workspace {
    pub fn new(files: Arc<dyn Files>, settings: Settings) -> Workspace {
        let (folders, neighbours, open, inventory, selected_environment) = Default::default();
        let (store, settings) = (Store::new(files), Arc::new(settings));
        Workspace { store, settings, folders, neighbours, open, inventory, selected_environment }
    }

    /// Another version of the files, in which no file is open. See [`Store::fork`].
    pub fn fork(&self, layer: Layer) -> Workspace {
        Workspace { store: self.store.fork(layer), open: Arc::default(), ..self.clone() }
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    pub fn store_mut(&mut self) -> &mut Store {
        &mut self.store
    }

    pub fn settings(&self) -> &Arc<Settings> {
        &self.settings
    }

    /// From now on, the root in `folder` is checked against this plan.
    pub fn set_saved_plan(&mut self, mut plan: SavedPlan, folder: &Path) {
        plan.folder = folder.into();
        Arc::make_mut(&mut self.settings).saved_plan = Some(Arc::new(plan));
    }

    /// Makes the plans treat a root variable that has no value as the one that it was renamed from.
    pub fn set_renamed_variable(&mut self, old: &str, new: &str) {
        Arc::make_mut(&mut self.settings).renamed_variable = Some([old.into(), new.into()]);
    }

    /// The module folders that are checked.
    pub fn folders(&self) -> &[PathBuf] {
        &self.folders
    }

    pub fn set_folders(&mut self, folders: &[PathBuf]) {
        if !same_paths(&self.folders, folders) {
            self.folders = Arc::new(folders.to_vec());
        }
    }

    /// The module folders around those that are checked. They get no findings, but may call what a fix edits.
    pub fn neighbours(&self) -> Option<&[PathBuf]> {
        self.neighbours.as_ref().map(|folders| &folders[..])
    }

    pub fn set_neighbours(&mut self, folders: &[PathBuf]) {
        self.neighbours = Some(Arc::new(folders.to_vec()));
    }

    /// The files that are being edited.
    pub fn open_files(&self) -> &[PathBuf] {
        &self.open
    }

    pub fn set_open(&mut self, files: Vec<PathBuf>) {
        self.open = files.into();
    }

    pub fn inventory(&self) -> &Inventory {
        &self.inventory
    }

    pub fn set_inventory(&mut self, inventory: Arc<Inventory>) {
        self.inventory = inventory;
    }

    /// The call graph of the folders that are checked.
    pub fn graph(&self) -> Arc<CallGraph> {
        self.graph_of(&self.store.reader(), GraphExtent::Checked, self.folders.clone())
    }

    /// The call graph of the folders that are checked, and then that of their neighbours.
    pub fn graphs(&self, reader: &Reader) -> Vec<Arc<CallGraph>> {
        let around =
            self.neighbours.iter().map(|folders| self.graph_of(reader, GraphExtent::Neighbours, folders.clone()));
        [self.graph_of(reader, GraphExtent::Checked, self.folders.clone())].into_iter().chain(around).collect()
    }

    /// The call graph of any folders, including those that foreplan.toml excludes, since an edit can break those too.
    pub fn whole_graph(&self, folders: &[PathBuf]) -> Arc<CallGraph> {
        let reader = self.store.reader();
        let known = [(GraphExtent::Checked, Some(&self.folders)), (GraphExtent::Neighbours, self.neighbours.as_ref())];
        let same =
            known.into_iter().find_map(|(extent, own)| Some((extent, own.filter(|it| same_paths(it, folders))?)));
        let graph =
            same.map(|(extent, own)| self.graph_of(&reader, extent, own.clone())).filter(|it| !it.has_exclusions);
        graph.unwrap_or_else(|| self.graph_of(&reader, GraphExtent::Everything, Arc::new(folders.to_vec())))
    }

    fn graph_of(&self, reader: &Reader, extent: GraphExtent, folders: Arc<Vec<PathBuf>>) -> Arc<CallGraph> {
        reader.query(BuildGraph { extent, folders, settings: self.settings.clone() })
    }

    pub fn module(&self, folder: &Path) -> Arc<Module> {
        self.store.reader().module(folder, reads_tofu(&self.settings))
    }

    /// The modules among `folders` that call `callee` with a `module` block.
    pub fn callers(&self, folders: &[PathBuf], callee: &Path) -> Vec<Arc<Module>> {
        let graph = self.whole_graph(folders);
        let callers: BTreeSet<&PathBuf> = graph.callers_of(callee).iter().collect();
        let modules = callers.into_iter().map(|folder| self.module(folder));
        // The graph also counts a Terragrunt unit as a caller of the module that it runs.
        modules.filter(|module| foreplan_analysis::local_callees(module).any(|folder| folder == callee)).collect()
    }

    /// The Terragrunt units among `folders`, with those that their stacks generate.
    pub fn units(&self, folders: &[PathBuf]) -> Vec<Arc<Unit>> {
        let reader = self.store.reader();
        let unit = |folder: &PathBuf| outline_of_unit(&reader, folder, &self.settings);
        let units: Vec<Arc<Unit>> = folders.iter().filter_map(unit).collect();
        let members: Vec<Arc<Unit>> = units.iter().flat_map(|stack| &stack.members).filter_map(unit).collect();
        [members, units].concat()
    }

    /// Whether a file belongs to a module that is fetched, or that `terraform init` installed for one of `folders`.
    pub fn is_installed(&self, folders: &[PathBuf], source: &Source) -> bool {
        !source.is_owned() || self.whole_graph(folders).is_installed(&source.path)
    }

    pub fn project(&self, folder: &Path) -> Arc<Project> {
        Project::of(&self.store.reader(), folder)
    }

    /// Whether foreplan.toml excludes a file or a folder.
    pub fn excludes(&self, path: &Path) -> bool {
        self.project(path).excludes(path)
    }
}

/// Much faster than `==`, which compares name by name.
fn same_paths(left: &[PathBuf], right: &[PathBuf]) -> bool {
    std::ptr::eq(left, right) || left.iter().map(|path| path.as_os_str()).eq(right.iter().map(|path| path.as_os_str()))
}
