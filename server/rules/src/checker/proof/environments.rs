//! The sets of inputs that a root may be run with.

use std::path::Path;
use std::sync::Arc;

use foreplan_analysis::{Assignment, Settings, Source, load_root};
use foreplan_syntax::Name;
use foreplan_workspace::environments_of;
use rustc_hash::FxHashSet;

use super::Proof;
use crate::checker::Checker;

/// One set of inputs of a root.
pub struct Environment {
    /// Its name, or the path of a variable file that no environment has.
    pub name: Option<String>,
    pub settings: Settings,
    /// The environment of a check that has these settings, if there is one.
    pub(super) checked_as: Option<foreplan_workspace::Environment>,
}

impl Proof<'_> {
    /// The environments of the root, then one for each other variable file that gives the root different values.
    /// With `edited`, the variables that only that version declares count too.
    pub fn environments(&self, root: &Path, edited: Option<&Checker>) -> Vec<Environment> {
        let (reader, given) = (self.checker.store().reader(), self.checker.settings());
        let project = self.checker.project(root);
        // The user's flags must not hide what happens when someone else runs the root.
        let (assignments, workspace_name, only_environment, saved_plan) = Default::default();
        let without_flags =
            Arc::new(Settings { assignments, workspace_name, only_environment, saved_plan, ..Settings::clone(given) });
        let mut all: Vec<Environment> = Vec::new();
        for flags in [given].into_iter().chain((without_flags != *given).then_some(&without_flags)) {
            let base = project.settings(root, flags);
            let found = environments_of(&reader, root, flags);
            let named = found.iter().filter(|it| it.name.is_some() || Arc::ptr_eq(flags, given));
            all.extend(named.map(|it| Environment {
                name: it.name.clone(),
                settings: it.apply_to(&base),
                checked_as: Arc::ptr_eq(flags, given).then(|| it.clone()),
            }));
        }
        let files = self.checker.unnamed_variable_files(root);
        if files.is_empty() {
            return all;
        }
        let base = project.settings(root, given);
        let versions = edited.into_iter().chain([self.checker]);
        let modules: Vec<_> =
            versions.map(|it| load_root(&it.store().reader(), root, &base).tree.module.clone()).collect();
        let is_declared = |name: &Name| modules.iter().any(|module| module.variables.contains_key(name));
        let mut seen = FxHashSet::from_iter([Vec::new()]);
        for file in files.iter().filter(|file| seen.insert(assignments_in(file, is_declared))) {
            let mut settings = base.clone();
            settings.assignments.push(Assignment::File(file.path.to_path_buf()));
            all.push(Environment { name: Some(self.name_of(&file.path)), settings, checked_as: None });
        }
        all
    }
}

fn assignments_in(file: &Source, is_declared: impl Fn(&Name) -> bool) -> Vec<&str> {
    let declared = file.tree.body.attributes.iter().filter(|it| is_declared(&it.name.text));
    declared.map(|it| file.slice(it.span)).collect()
}
