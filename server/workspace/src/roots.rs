//! The roots of a workspace, in their environments.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_analysis::{FileKind, Package, PackageUse, Reader, Root, Settings, load_root};

use crate::environments::from_files;
use crate::purpose::is_applied;
use crate::{Environment, Workspace, environments_of, spread};

impl Workspace {
    /// A folder taken as a root, in its [active environment](Self::active_environment).
    pub fn root(&self, folder: &Path) -> Arc<Root> {
        self.root_in(folder, &self.active_environment(folder))
    }

    pub fn root_in(&self, folder: &Path, environment: &Environment) -> Arc<Root> {
        Arc::new(load_root(&self.store.reader(), folder, &environment.apply_to(&self.base_settings(folder))))
    }

    /// The settings of a root apart from its environments.
    pub fn base_settings(&self, root: &Path) -> Settings {
        self.project(root).settings(root, &self.settings)
    }

    /// See [`environments_of`].
    pub fn environments(&self, root: &Path) -> Arc<[Environment]> {
        environments_of(&self.store.reader(), root, &self.settings)
    }

    /// The environments that the variable files around a root suggest, whatever environments it has.
    pub fn file_environments(&self, root: &Path) -> Vec<Environment> {
        from_files(&self.store.reader(), root, &self.project(root), &self.settings)
    }

    /// The variable files of all the environments of a root.
    pub fn environment_files(&self, root: &Path) -> BTreeSet<PathBuf> {
        self.environments(root).iter().flat_map(Environment::variable_files).map(Path::to_owned).collect()
    }

    /// The roots that have one of the files in a module or a unit.
    pub fn roots_reading(&self, files: &[PathBuf]) -> BTreeSet<PathBuf> {
        let graph = self.graph();
        let readers = graph.readers_of(&self.store, files.iter().map(PathBuf::as_path));
        readers.into_iter().filter_map(|folder| graph.roots.get(folder)).cloned().collect()
    }

    /// The folders that are applied by themselves and whose plan may depend on one of these files. Sorted.
    pub fn roots_affected_by<'f>(&self, files: impl Iterator<Item = &'f Path>) -> Vec<PathBuf> {
        let (graph, reader) = (self.graph(), self.store.reader());
        let files: BTreeSet<&Path> = files.collect();
        // Any root may name a data file, or call a module that the graph does not show, such as an installed one.
        let is_in_graph = |file: &&Path| {
            FileKind::of(file).is_plan_input()
                && file.parent().is_some_and(|folder| graph.has_module(folder) && !graph.is_installed(folder))
        };
        if !files.iter().all(is_in_graph) {
            return self.applied_folders(|_| true);
        }
        let mut readers = graph.readers_of(&self.store, files.iter().copied());
        readers.extend(graph.readers_of_any_module());
        let variable_files = || files.iter().filter(|file| FileKind::of(file) == FileKind::Variables);
        let has_deleted_one = variable_files().any(|file| reader.resolve(file).is_none());
        let is_given_one = |root: &Path| {
            has_deleted_one
                || variable_files().next().is_some() && {
                    let flags = self.settings.variable_files().map(Path::to_owned);
                    let mut given = self.environment_files(root).into_iter().chain(flags);
                    given.any(|file| files.contains(reader.real_path(&file).as_path()))
                }
        };
        // A unit may take the outputs of any other.
        self.applied_folders(|folder| readers.contains(folder) || graph.is_unit(folder) || is_given_one(folder))
    }

    /// The wanted ones among the roots, and among the libraries that look as if they are applied too. Sorted.
    pub fn applied_folders(&self, is_wanted: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
        let graph = self.graph();
        let wanted = graph.roots.union(&graph.libraries).filter(|folder| is_wanted(folder));
        wanted.filter(|folder| graph.roots.contains(*folder) || is_applied(&self.root(folder))).cloned().collect()
    }

    /// Loads each of some roots in each of its environments, in parallel, and returns what `of` gives for them.
    pub fn map_environments<T: Send>(
        &self,
        roots: &[PathBuf],
        of: impl Fn(&Reader, &Settings, &Root) -> T + Sync,
    ) -> Vec<T> {
        let of_root = |folder: &PathBuf| {
            let (reader, base) = (self.store.reader(), self.base_settings(folder));
            let in_one = |settings: Settings| of(&reader, &settings, &load_root(&reader, folder, &settings));
            self.environments(folder).iter().map(|it| in_one(it.apply_to(&base))).collect::<Vec<T>>()
        };
        spread(roots, of_root).into_iter().flatten().collect()
    }

    /// The remote packages that some roots call and `terraform init` has not installed, each with whether it still
    /// needs to be fetched. The packages that one calls are only listed once it is downloaded.
    pub fn packages(&self, roots: &[PathBuf]) -> BTreeMap<Package, PackageUse> {
        let mut uses = self.map_environments(roots, |_, _, root| root.packages()).concat();
        // The last use of a package is kept. Terragrunt has more tokens than the engine, so its uses come last.
        uses.sort_by_key(|(_, used)| used.is_unit_source);
        uses.into_iter().collect()
    }
}
