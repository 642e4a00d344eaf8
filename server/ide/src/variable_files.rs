//! Finds the modules that a variable file is for. Several roots may share one file, and declare different variables.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_analysis::Module;
use foreplan_rules::Checker;
use foreplan_syntax::Name;

use crate::Document;

/// The roots that are given a variable file by an environment or by Terragrunt. Sorted.
fn roots_given(checker: &Checker, file: &Path) -> Vec<PathBuf> {
    let mut roots = checker.roots_given(file);
    // Only evaluation shows which files a Terragrunt unit passes as arguments.
    let plans = checker.open_plans_by_root().into_iter().flatten().map(|it| it.plan);
    let units =
        plans.filter(|plan| plan.root.unit.is_some() && plan.root.variable_files.iter().any(|it| *it.path == *file));
    roots.extend(units.map(|plan| plan.root.folder().to_owned()));
    roots.sort();
    roots.dedup();
    roots
}

/// The distinct root modules of the roots that are given a variable file. Sorted by folder.
pub(crate) fn modules_given(checker: &Checker, file: &Path) -> Vec<Arc<Module>> {
    let module_of = |root: &PathBuf| {
        let unit = checker.units(std::slice::from_ref(root)).pop();
        unit.and_then(|unit| unit.module.clone()).unwrap_or_else(|| checker.module(root))
    };
    let mut modules: Vec<Arc<Module>> = roots_given(checker, file).iter().map(module_of).collect();
    modules.sort_by(|left, right| left.folder.cmp(&right.folder));
    modules.dedup_by(|left, right| left.folder == right.folder);
    modules
}

impl<'a> Document<'a> {
    /// The roots that read this file. Sorted.
    pub fn roots(&self) -> Vec<PathBuf> {
        let mut roots = self.checker.roots_reading(&[self.source.path.to_path_buf()]);
        roots.extend(roots_given(self.checker, &self.source.path));
        roots.into_iter().collect()
    }

    /// In a variable file, continues in a module that declares the variable that is set at an offset.
    pub fn focused_at(mut self, offset: u32) -> Self {
        let declaring = self.variable_set_at(offset).and_then(|name| self.modules_declaring(name).next()).cloned();
        self.module = declaring.unwrap_or(self.module);
        self
    }

    /// The modules that are given this variable file and declare a variable.
    pub(crate) fn modules_declaring(&self, name: &str) -> impl Iterator<Item = &Arc<Module>> {
        self.given_to.iter().filter(move |module| module.variables.contains_key(name))
    }

    /// Guesses the modules of a variable file that sets none of their variables yet, from the files next to it and the
    /// files of the same name in the neighbouring folders. A module that the file is named after excludes the others.
    pub(crate) fn modules_of_similar_files(&self) -> Vec<Arc<Module>> {
        let own = &*self.source.path;
        let is_similar = |file: &PathBuf| {
            file.parent() == own.parent()
                || file.file_name() == own.file_name() && file.ancestors().nth(2) == own.ancestors().nth(2)
        };
        let mut roots =
            self.checker.applied_folders(|root| self.checker.environment_files(root).iter().any(is_similar));
        let is_namesake = |root: &PathBuf| root.file_name() == own.file_prefix();
        if roots.iter().any(is_namesake) {
            roots.retain(is_namesake);
        }
        roots.iter().map(|root| self.checker.module(root)).collect()
    }

    /// An incomplete value has no reliable end, so this takes the last assignment that starts before the offset.
    fn variable_set_at(&self, offset: u32) -> Option<&Name> {
        let before = self.source.tree.body.attributes.iter().filter(|it| it.name.span.start <= offset);
        before.max_by_key(|it| it.name.span.start).map(|it| &it.name.text)
    }
}
