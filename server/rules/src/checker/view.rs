//! What an editor needs from the engine besides findings.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_analysis::{
    Assignment, Module, Phase, Plan, Root, Source, Store, installed_packages, local_callees, reads_tofu,
};

use super::Checker;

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

    /// Whether a file belongs to a module that `terraform init` installed for one of `folders`.
    pub fn is_installed(&self, folders: &[PathBuf], source: &Source) -> bool {
        let reader = self.store.reader();
        let mut packages = folders.iter().flat_map(|folder| installed_packages(&reader, folder));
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

    /// The create plans of the roots that use an open file, as of the last check of each.
    pub fn open_plans(&self) -> impl Iterator<Item = &Plan> {
        self.roots.values().filter_map(|root| Some(&root.plans.as_ref()?[0]))
    }

    /// A folder taken as a root, as it is now.
    pub fn root(&self, folder: &Path) -> Arc<Root> {
        let reader = self.store.reader();
        let project = crate::project::Project::of(&reader, folder);
        Arc::new(Root::load(&reader, folder, &project.environments(&reader, folder, &self.settings)[0].1))
    }

    /// The create plan of one folder as it is now, for far less than a check.
    pub fn plan(&self, folder: &Path) -> Plan {
        let earlier = self.roots.get(folder).and_then(|root| Some(&root.plans.as_ref()?[0]));
        Plan::new(&self.store.reader(), &self.root(folder), Phase::Create, earlier)
    }
}
