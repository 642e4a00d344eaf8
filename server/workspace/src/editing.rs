//! What an editor needs to know about environments: which one is active, and which roots use a variable file.

use std::path::{Path, PathBuf};

use foreplan_analysis::{FileKind, is_automatic};

use crate::{Environment, Workspace};

impl Workspace {
    /// Selects the environment that an editor shows first. All environments are still checked.
    pub fn select_environment(&mut self, name: Option<&str>) {
        self.selected_environment = name.map(Into::into);
    }

    pub fn selected_environment(&self) -> Option<&str> {
        self.selected_environment.as_deref()
    }

    pub fn is_selected(&self, environment: &Environment) -> bool {
        self.selected_environment().is_some_and(|name| environment.is_called(name))
    }

    /// The selected environment if the root has it, and otherwise the root's first.
    pub fn active_environment(&self, root: &Path) -> Environment {
        self.environments(root).iter().min_by_key(|it| !self.is_selected(it)).cloned().unwrap_or_default()
    }

    /// The roots that have a variable file in one of their environments. Sorted. Empty for a file that Terraform loads
    /// by itself, such as `terraform.tfvars` in a module, so that editing one does not need every root's environments.
    pub fn roots_given(&self, file: &Path) -> Vec<PathBuf> {
        let is_loaded_anyway = || {
            file.file_name().is_some_and(|name| is_automatic(&name.to_string_lossy()))
                && file.parent().is_some_and(|folder| !self.module(folder).sources.is_empty())
        };
        if FileKind::of(file) != FileKind::Variables || is_loaded_anyway() {
            return Vec::new();
        }
        let reader = self.store.reader();
        let real = reader.real_path(file);
        self.applied_folders(|root| self.environment_files(root).iter().any(|it| reader.real_path(it) == real))
    }
}
