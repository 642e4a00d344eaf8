//! The sets of inputs that a root may be run with.

use std::path::{Path, PathBuf};

use foreplan_analysis::{Assignment, Settings, Source, load_root};
use foreplan_syntax::Name;
use rustc_hash::FxHashSet;

use super::Proof;
use crate::checker::Checker;

/// One set of inputs of a root.
pub struct Environment {
    /// Its name in foreplan.toml, or the path of a variable file that no setting names.
    pub name: Option<String>,
    pub settings: Settings,
    pub unnamed_file: Option<PathBuf>,
}

impl Proof<'_> {
    /// The environments of foreplan.toml, then one for each other variable file that gives the root different values.
    /// With `edited`, the variables that only that version declares count too.
    pub fn environments(&self, root: &Path, edited: Option<&Checker>) -> Vec<Environment> {
        let (reader, given) = (self.checker.store().reader(), self.checker.settings());
        let project = self.checker.project(root);
        let configured = project.environments(&reader, root, given).into_iter();
        let mut all: Vec<Environment> = configured
            .map(|(name, settings)| Environment { name: name.map(String::from), settings, unnamed_file: None })
            .collect();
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
        for file in files.iter().filter(|file| seen.insert(assignments(file, is_declared))) {
            let mut settings = base.clone();
            // The user's `--var` flags must not hide what the file sets when someone else runs the root.
            settings.assignments.push(Assignment::File(file.path.to_path_buf()));
            all.push(Environment {
                name: Some(self.name_of(&file.path)),
                settings,
                unnamed_file: Some(file.path.to_path_buf()),
            });
        }
        all
    }
}

fn assignments(file: &Source, is_declared: impl Fn(&Name) -> bool) -> Vec<&str> {
    let declared = file.tree.body.attributes.iter().filter(|it| is_declared(&it.name.text));
    declared.map(|it| file.slice(it.span)).collect()
}
