//! The environments in which the two versions of a root are compared.

use std::path::{Path, PathBuf};

use foreplan_analysis::{Assignment, Module, Settings, is_automatic, relative_path};
use foreplan_rules::Checker;

use crate::variable_files::Match;
use crate::{Comparison, Uncompared};

pub(crate) struct ComparedEnvironment {
    pub name: Option<String>,
    pub kind: EnvironmentKind,
    /// The variable files in the base. None if the environment is new.
    pub old_files: Option<Vec<PathBuf>>,
    pub files: Vec<PathBuf>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum EnvironmentKind {
    /// foreplan.toml names it, or it has no variable files.
    Stated,
    /// Its variable file is in the root's folder, or is named after it.
    Inferred,
    /// Its variable file only sets variables that the root has.
    Guessed,
}

pub(crate) struct Environments {
    /// The head's settings. They apply to both versions, so that editing foreplan.toml does not count as a change.
    settings: Settings,
    pub all: Vec<ComparedEnvironment>,
    /// The removed environments, each with its variable files.
    pub removed: Vec<(Uncompared, Vec<PathBuf>)>,
}

impl Environments {
    pub fn of(comparison: &Comparison, folder: &Path) -> Environments {
        let (base, head) = (&comparison.base, comparison.head);
        let ((_, old_named), (settings, named)) = (base.settings_of(folder), head.settings_of(folder));
        let exists = |checker: &Checker, file: &Path| checker.store().reader().resolve(file).is_some();
        let as_in_base = |files: &[PathBuf]| {
            let existing = || files.iter().filter(|file| exists(base, file)).cloned().collect();
            files.last().is_none_or(|last| exists(base, last)).then(existing)
        };
        // If a root gains its only named environment, assume that it was always applied with that environment.
        let is_first = old_named.is_empty() && named.len() == 1;
        let mut all: Vec<ComparedEnvironment> = Vec::new();
        for (name, files) in &named {
            let old_files = old_named.get(name).cloned().or_else(|| as_in_base(files)).or(is_first.then(Vec::new));
            all.push(ComparedEnvironment {
                name: Some(name.clone()),
                kind: EnvironmentKind::Stated,
                old_files,
                files: files.clone(),
            });
        }
        let is_kept = |name: &String, files: &Vec<PathBuf>| {
            named.contains_key(name) || named.values().any(|other| other == files)
        };
        let gone = old_named.iter().filter(|(name, files)| !is_kept(name, files));
        let mut removed: Vec<_> =
            gone.map(|(name, files)| (removed_environment(folder, name), files.clone())).collect();

        let [old_matches, matches] = [base, head].map(|checker| comparison.unnamed_environments(checker, folder));
        let is_named = |file: &PathBuf| named.values().chain(old_named.values()).flatten().any(|it| it == file);
        let has_flag = settings.assignments.iter().any(|it| matches!(it, Assignment::File(_)));
        for Match { files, is_guess } in matches {
            let Some(own) = files.last().filter(|own| !named.values().flatten().any(|it| it == *own)) else { continue };
            let is_passed = settings.assignments.contains(&Assignment::File(own.clone()));
            let is_edited = files.iter().any(|file| comparison.layer.has(file));
            if is_passed || has_flag && !is_edited || is_guess && !named.is_empty() {
                continue;
            }
            let earlier = old_matches.iter().find(|old| old.files.last() == Some(own));
            let Some(old_files) = earlier.map(|old| old.files.clone()).or_else(|| as_in_base(&files)) else { continue };
            let (name, kind) = (
                relative_path(folder, own).into(),
                if is_guess { EnvironmentKind::Guessed } else { EnvironmentKind::Inferred },
            );
            all.push(ComparedEnvironment { name: Some(name), kind, old_files: Some(old_files), files });
        }
        let own_files = old_matches.iter().filter(|old| !old.is_guess).filter_map(|old| old.files.last());
        let deleted = own_files.filter(|file| !exists(head, file) && !is_named(file));
        removed.extend(
            deleted.map(|file| (removed_environment(folder, &relative_path(folder, file)), vec![file.clone()])),
        );

        // Until a named environment has been applied, what exists was applied without one.
        let has_applied = all
            .iter()
            .any(|it| it.kind == EnvironmentKind::Stated && (it.old_files.is_some() || !old_named.is_empty()));
        if !has_applied && (has_flag || !needs_variable_files(head, folder, &all)) {
            all.insert(
                0,
                ComparedEnvironment {
                    name: None,
                    kind: EnvironmentKind::Stated,
                    old_files: Some(Vec::new()),
                    files: Vec::new(),
                },
            );
        }
        let possible = comparison.proof.into_iter().flat_map(|proof| proof.environments(folder, Some(head)));
        for file in possible.filter_map(|environment| environment.unnamed_file) {
            if all.iter().all(|known| known.files.last() != Some(&file)) {
                let (name, files) = (Some(relative_path(folder, &file).into()), vec![file]);
                all.push(ComparedEnvironment {
                    name,
                    kind: EnvironmentKind::Guessed,
                    old_files: as_in_base(&files),
                    files,
                });
            }
        }
        Environments { settings, all, removed }
    }

    pub fn settings(&self, environment: &ComparedEnvironment, files: &[PathBuf]) -> Settings {
        let mut settings = self.settings.clone();
        // `--var-file` names one environment, and must not override the values of another.
        let is_other = environment.kind != EnvironmentKind::Stated;
        settings.assignments.retain(|it| !is_other || matches!(it, Assignment::Variable { .. }));
        settings.assignments.splice(0..0, files.iter().cloned().map(Assignment::File));
        settings
    }
}

impl Comparison<'_> {
    fn unnamed_environments(&self, checker: &Checker, folder: &Path) -> Vec<Match> {
        let reader = checker.store().reader();
        if foreplan_analysis::UNIT_FILES.iter().any(|name| reader.has(folder, name)) {
            return Vec::new();
        }
        let mut matches = self.variable_files.environments_of(checker, folder, &self.layer);
        matches.retain(|it| it.files.last().is_some_and(|file| !self.head.excludes(file)));
        matches
    }
}

/// Whether a root is never applied without a variable file: several of them each set a variable that it requires.
fn needs_variable_files(head: &Checker, folder: &Path, environments: &[ComparedEnvironment]) -> bool {
    let (reader, module): (_, std::sync::Arc<Module>) = (head.store().reader(), head.module(folder));
    let sets = |file: &Path, name: &str| reader.source(file).tree.body.attribute(name).is_some();
    let listing = reader.listing(folder);
    let is_set_anyway =
        |name: &str| listing.iter().any(|it| is_automatic(&it.name) && sets(&folder.join(&it.name), name));
    let inferred: Vec<&ComparedEnvironment> =
        environments.iter().filter(|it| it.kind == EnvironmentKind::Inferred).collect();
    let is_set_by_each = |name: &str| inferred.iter().all(|it| it.files.iter().any(|file| sets(file, name)));
    let mut required = module.variable_blocks().filter(|(_, block)| block.is_required());
    inferred.len() > 1 && required.any(|(name, _)| is_set_by_each(name) && !is_set_anyway(name))
}

fn removed_environment(root: &Path, name: &str) -> Uncompared {
    let message = format!(
        "The environment `{name}` was removed, so its resources are no longer compared. If you no longer need \
         them, destroy them from the base revision before you merge. If it was renamed, check that it still uses the same state."
    );
    Uncompared::new(root, None, "an environment was removed", message)
}
