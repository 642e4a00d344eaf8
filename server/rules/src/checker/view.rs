//! What an editor needs from the engine besides findings.

use foreplan_value::Engine;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_analysis::{
    Assignment, Module, Phase, Plan, Root, Settings, Source, Store, installed_packages, local_callees, reads_tofu,
};

use super::Checker;

use foreplan_analysis::{Package, Unit, load_root, outline_of_unit};

use super::workers;

/// Which roots to check.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    OpenFiles,
    AllFiles,
}

/// How many of the roots are up to date.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Progress {
    pub done: usize,
    pub total: usize,
}

impl Checker {
    pub fn store(&self) -> &Store {
        &self.store
    }

    pub fn module(&self, folder: &Path) -> Arc<Module> {
        self.store.reader().module(folder, reads_tofu(&self.settings))
    }

    /// The modules among `folders` that call `callee` by a relative path.
    pub fn callers(&self, folders: &[PathBuf], callee: &Path) -> Vec<Arc<Module>> {
        let modules = folders.iter().map(|folder| self.module(folder));
        modules.filter(|module| local_callees(module).any(|folder| folder == callee)).collect()
    }

    /// The Terragrunt units among `folders`, with those that their stacks generate.
    pub fn units(&self, folders: &[PathBuf]) -> Vec<Arc<Unit>> {
        let reader = self.store.reader();
        let unit = |folder: &PathBuf| outline_of_unit(&reader, folder, &self.settings);
        let units: Vec<Arc<Unit>> = folders.iter().filter_map(unit).collect();
        let members: Vec<Arc<Unit>> = units.iter().flat_map(|stack| &stack.members).filter_map(unit).collect();
        [members, units].concat()
    }

    /// Whether a unit read a file, as of the last check.
    pub fn reads_as_terragrunt(&self, path: &Path) -> bool {
        self.open_plans().any(|plan| plan.root.unit.as_ref().is_some_and(|unit| unit.reads(path)))
    }

    /// The remote packages that the roots among `folders` call and `terraform init` has not installed, each with whether
    /// it has yet to be fetched. What a package calls in turn shows once it is there.
    pub fn packages(&mut self, folders: &[PathBuf]) -> BTreeMap<Package, (bool, Engine)> {
        let graph = self.graph_of(folders);
        let of_root = |folder: &&PathBuf| {
            let reader = self.store.reader();
            let project = crate::project::Project::of(&reader, folder);
            let mut packages = Vec::new();
            for (_, settings) in project.environments(&reader, folder, &self.settings) {
                let root = load_root(&reader, folder, &settings);
                let all = root.packages().into_iter();
                packages.extend(all.map(|(package, is_missing)| (package.clone(), (is_missing, root.dialect.engine))));
            }
            packages
        };
        workers::map(&graph.roots.iter().collect::<Vec<_>>(), of_root).into_iter().flatten().collect()
    }

    /// Whether a file belongs to a module that is fetched, or that `terraform init` installed for one of `folders`.
    pub fn is_installed(&self, folders: &[PathBuf], source: &Source) -> bool {
        let reader = self.store.reader();
        let cache = self.settings.module_cache.iter().map(|cache| cache.folder().to_owned());
        let mut packages = cache.chain(folders.iter().flat_map(|folder| installed_packages(&reader, folder)));
        !source.is_owned() || packages.any(|package| source.path.starts_with(package))
    }

    /// The variable files that foreplan.toml gives a root, in any environment.
    pub fn environment_files(&self, root: &Path) -> BTreeSet<PathBuf> {
        let reader = self.store.reader();
        let project = crate::project::Project::of(&reader, root);
        let environments = project.environments(&reader, root, &self.settings).into_iter();
        let files = environments.flat_map(|(_, settings)| settings.assignments).filter_map(|it| match it {
            Assignment::File(path) => Some(path),
            Assignment::Variable { .. } => None,
        });
        files.collect()
    }

    /// Whether a root has what only one that is applied by itself needs, such as a backend.
    pub fn is_applied(&self, root: &Root) -> bool {
        crate::context::is_applied(root)
    }

    /// The mistakes in the foreplan.toml that holds for a folder.
    pub fn settings_problems(&self, folder: &Path) -> Vec<crate::finding::Finding> {
        let project = crate::project::Project::of(&self.store.reader(), folder);
        project.problems.iter().map(crate::rules::setup::invalid_settings::finding).collect()
    }

    /// Whether a root uses an open file, as of the last check.
    pub fn uses_open_file(&self, root: &Path) -> bool {
        self.roots.get(root).is_some_and(|root| root.has_plans())
    }

    /// The create plans of the roots that use an open file, as of the last check of each.
    pub fn open_plans(&self) -> impl Iterator<Item = &Plan> {
        self.roots.values().filter_map(|root| Some(&root.plans.as_ref()?[0]))
    }

    /// A folder taken as a root, in each of its environments. One that has none has one without a name.
    pub fn environments(&self, reader: &foreplan_analysis::Reader, folder: &Path) -> Vec<(Option<String>, Arc<Root>)> {
        let project = crate::project::Project::of(reader, folder);
        let all = project.environments(reader, folder, &self.settings).into_iter();
        all.map(|(name, settings)| (name.map(String::from), Arc::new(load_root(reader, folder, &settings)))).collect()
    }

    /// The settings of a root apart from its environments, and the variable files of each that foreplan.toml names.
    pub fn settings_of(&self, folder: &Path) -> (Settings, BTreeMap<String, Vec<PathBuf>>) {
        let reader = self.store.reader();
        let project = crate::project::Project::of(&reader, folder);
        let named = project.variable_files(&reader, folder).into_iter();
        (project.settings(folder, &self.settings), named.map(|(name, files)| (name.into(), files)).collect())
    }

    /// Whether foreplan.toml excludes a file or a folder.
    pub fn excludes(&self, path: &Path) -> bool {
        crate::project::Project::of(&self.store.reader(), path).excludes(path)
    }

    /// The roots among `folders`, or with `used` those that reach one of those folders. Sorted.
    pub fn roots(&mut self, folders: &[PathBuf], used: Option<&[&Path]>) -> Vec<PathBuf> {
        let graph = self.graph_of(folders);
        let roots =
            used.map_or_else(|| graph.roots.iter().collect(), |used| graph.roots_reaching(used.iter().copied()));
        roots.into_iter().cloned().collect()
    }

    /// The modules among `folders` that only examples and tests call, and that look as if they are applied by themselves.
    pub fn applied_libraries(&mut self, folders: &[PathBuf]) -> Vec<PathBuf> {
        let graph = self.graph_of(folders);
        let called = graph.libraries.iter().filter(|folder| !graph.roots.contains(*folder));
        called.filter(|folder| self.is_applied(&self.root(folder))).cloned().collect()
    }

    /// A folder taken as a root, as it is now.
    pub fn root(&self, folder: &Path) -> Arc<Root> {
        let reader = self.store.reader();
        let project = crate::project::Project::of(&reader, folder);
        Arc::new(load_root(&reader, folder, &project.environments(&reader, folder, &self.settings)[0].1))
    }

    /// The create plan of one folder as it is now, for far less than a check.
    pub fn plan(&self, folder: &Path) -> Plan {
        let earlier = self.roots.get(folder).and_then(|root| Some(&root.plans.as_ref()?[0]));
        Plan::new(&self.store.reader(), &self.root(folder), Phase::Create, earlier)
    }
}
