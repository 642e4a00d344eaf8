//! The environments in which the two versions of a root are compared.

use std::path::{Path, PathBuf};

use foreplan_analysis::{Assignment, Evidence, Settings, variable_files_in};
use foreplan_rules::Checker;
use foreplan_workspace::{Environment, Origin};

use crate::{Comparison, Uncompared};

pub(crate) struct ComparedEnvironment {
    pub name: Option<String>,
    pub kind: EnvironmentKind,
    /// None if the environment is new. Apart from the variable files, it has the head's settings, so that editing
    /// foreplan.toml does not count as a change.
    pub old: Option<Settings>,
    pub new: Settings,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum EnvironmentKind {
    /// The user or a configuration file states it.
    Stated,
    Inferred,
    /// The evidence is too weak for a certain prediction.
    Guessed,
}

pub(crate) struct Environments {
    pub all: Vec<ComparedEnvironment>,
    /// The removed environments, each with its variable files.
    pub removed: Vec<(Uncompared, Vec<PathBuf>)>,
}

/// The environments that one version of a root has.
struct Found {
    /// Those that `check` uses.
    checked: Vec<Environment>,
    /// One for each other variable file that fits the root. An edit of such a file must not pass unnoticed.
    others: Vec<Environment>,
}

impl Found {
    fn of(checker: &Checker, folder: &Path) -> Found {
        let (checked, settings) = (checker.environments(folder).to_vec(), checker.settings());
        let is_selected = settings.only_environment.is_some() || settings.workspace_name.is_some();
        let mut others = if is_selected { Vec::new() } else { checker.file_environments(folder) };
        let is_used = |file: &Path| {
            settings.variable_files().chain(checked.iter().flat_map(Environment::variable_files)).any(|it| it == file)
        };
        others.retain(|other| !own_file(other).is_some_and(is_used));
        Found { checked, others }
    }

    fn all(&self) -> impl Iterator<Item = &Environment> {
        self.checked.iter().chain(&self.others)
    }

    fn stated(&self) -> impl Iterator<Item = &Environment> {
        self.checked.iter().filter(|it| it.name.is_some() && !it.is_inferred())
    }

    fn has_workspace_table(&self) -> bool {
        self.checked.iter().any(is_table_key)
    }
}

impl Environments {
    pub fn of(comparison: &Comparison, folder: &Path) -> Environments {
        let (old, new) = (Found::of(&comparison.base, folder), Found::of(comparison.head, folder));
        let (settings, has_stated) = (comparison.head.base_settings(folder), new.stated().next().is_some());
        let has_flag = settings.variable_files().next().is_some();
        let compared = |environment: &Environment, old_files: Option<Vec<PathBuf>>| {
            let (kind, mut settings) = (kind_of(environment), settings.clone());
            // `--var-file` names one environment, and must not override the values of another.
            settings.assignments.retain(|it| kind == EnvironmentKind::Stated || it.file().is_none());
            let old = old_files.map(|files| with_files(environment, files).apply_to(&settings));
            ComparedEnvironment { name: environment.name.clone(), kind, old, new: environment.apply_to(&settings) }
        };
        let is_wanted = |other: &&Environment| {
            (!has_flag || other.variable_files().any(|file| comparison.layer.has(file)))
                && !(has_stated && other.origin == Origin::PossibleVariableFile)
        };
        let mut all: Vec<ComparedEnvironment> = Vec::new();
        // An inferred file that cannot be read, such as an encrypted one, must not block the edits of other files.
        let reader = comparison.head.store().reader();
        let is_broken = |file: &Path| !reader.source(file).tree.errors.is_empty() && !comparison.layer.has(file);
        let (unreadable, readable): (Vec<&Environment>, Vec<&Environment>) =
            (new.checked.iter().chain(new.others.iter().filter(is_wanted)))
                .partition(|environment| environment.is_inferred() && environment.variable_files().any(is_broken));
        for environment in readable {
            let old_files = files_in_base(&comparison.base, environment, &old, &new);
            // A new variable file is not applied yet, but a new key of a table is created by the next apply.
            if old_files.is_some() || !environment.is_inferred() || is_table_key(environment) {
                all.push(compared(environment, old_files));
            }
        }
        let has_unnamed = all.iter().any(|environment| environment.name.is_none());
        if !has_unnamed
            && (!unreadable.is_empty() || may_run_without_environment(comparison.head, folder, &all, &old, &new))
        {
            all.push(compared(&Environment::default(), Some(Vec::new())));
        }
        // A change that happens with any inputs is found first, so that it is listed once.
        all.sort_by_key(|environment| environment.name.is_some());

        let possible = comparison.proof.into_iter().flat_map(|proof| proof.environments(folder, Some(comparison.head)));
        for environment in possible {
            let Settings { assignments, environment: variables, workspace_name, process_variables, .. } =
                environment.settings;
            let new =
                Settings { assignments, environment: variables, workspace_name, process_variables, ..settings.clone() };
            if all.iter().all(|known| known.new != new) {
                let old = new.variable_files().all(|file| exists(&comparison.base, file)).then(|| new.clone());
                all.push(ComparedEnvironment { name: environment.name, kind: EnvironmentKind::Guessed, old, new });
            }
        }
        Environments { all, removed: removed(comparison.head, folder, &old, &new) }
    }
}

fn kind_of(environment: &Environment) -> EnvironmentKind {
    match environment.origin {
        _ if !environment.is_inferred() => EnvironmentKind::Stated,
        _ if environment.looks_unfinished => EnvironmentKind::Guessed,
        Origin::PossibleVariableFile => EnvironmentKind::Guessed,
        _ => EnvironmentKind::Inferred,
    }
}

/// Whether it is a workspace that has an entry in a table which every plan reads.
fn is_table_key(environment: &Environment) -> bool {
    matches!(environment.origin, Origin::Configuration(Evidence::Table, _)) && environment.workspace.is_some()
}

/// The variable file that distinguishes an environment from the others.
fn own_file(environment: &Environment) -> Option<&Path> {
    environment.variable_files().next_back()
}

fn files_of(environment: &Environment) -> Vec<PathBuf> {
    environment.variable_files().map(Path::to_owned).collect()
}

fn with_files(environment: &Environment, files: Vec<PathBuf>) -> Environment {
    if files == files_of(environment) {
        return environment.clone();
    }
    let variables = environment.assignments.iter().filter(|it| it.file().is_none()).cloned();
    Environment {
        assignments: files.into_iter().map(Assignment::File).chain(variables).collect(),
        ..environment.clone()
    }
}

fn exists(checker: &Checker, file: &Path) -> bool {
    checker.store().reader().resolve(file).is_some()
}

/// The variable files that an environment was applied with. None if it is new.
fn files_in_base(base: &Checker, environment: &Environment, old: &Found, new: &Found) -> Option<Vec<PathBuf>> {
    let is_same = |other: &&Environment| {
        other.name == environment.name && other.is_inferred() == environment.is_inferred()
            || environment.is_inferred() && own_file(other).is_some() && own_file(other) == own_file(environment)
    };
    if let Some(earlier) = old.all().find(is_same) {
        return Some(files_of(earlier));
    }
    let is_new_value = matches!(environment.origin, Origin::Configuration(Evidence::Table | Evidence::Validation, _))
        && old
            .checked
            .iter()
            .any(|other| std::mem::discriminant(&other.origin) == std::mem::discriminant(&environment.origin))
        && (old.has_workspace_table() || environment.workspace.is_none());
    let existing = || environment.variable_files().filter(|file| exists(base, file)).map(Path::to_owned).collect();
    // If a root gains its only stated environment, assume that it was always applied with that environment.
    let is_first = !environment.is_inferred() && old.stated().count() == 0 && new.stated().count() == 1;
    let was_there = !is_new_value && own_file(environment).is_none_or(|file| exists(base, file));
    was_there.then(existing).or(is_first.then(Vec::new))
}

/// Whether something may have been applied with none of the environments that are compared.
fn may_run_without_environment(
    head: &Checker,
    folder: &Path,
    all: &[ComparedEnvironment],
    old: &Found,
    new: &Found,
) -> bool {
    if head.settings().only_environment.is_some() {
        return false;
    }
    // Until a stated environment has been applied, what exists was applied without one.
    let has_applied = |it: &ComparedEnvironment| it.kind == EnvironmentKind::Stated && it.old.is_some();
    if all.iter().any(has_applied) || old.stated().next().is_some() && new.stated().next().is_some() {
        return false;
    }
    let inferred: Vec<&ComparedEnvironment> =
        all.iter().filter(|it| it.kind == EnvironmentKind::Inferred && it.old.is_some()).collect();
    let is_from_files = new.checked.iter().any(|environment| environment.origin == Origin::VariableFile);
    inferred.is_empty() || is_from_files && !needs_variable_files(head, folder, &inferred)
}

/// Whether a root is never applied without a variable file: several of them each set a variable that it requires.
fn needs_variable_files(head: &Checker, folder: &Path, inferred: &[&ComparedEnvironment]) -> bool {
    let (reader, module) = (head.store().reader(), head.module(folder));
    let sets = |file: &Path, name: &str| reader.source(file).tree.body.attribute(name).is_some();
    let automatic = variable_files_in(&reader, folder);
    let is_set_anyway = |name: &str| automatic.values().any(|file| sets(&file.path, name));
    let is_set_by_each = |name: &str| inferred.iter().all(|it| it.new.variable_files().any(|file| sets(file, name)));
    let mut required = module.variable_blocks().filter(|(_, block)| block.is_required());
    inferred.len() > 1 && required.any(|(name, _)| is_set_by_each(name) && !is_set_anyway(name))
}

fn removed(head: &Checker, folder: &Path, old: &Found, new: &Found) -> Vec<(Uncompared, Vec<PathBuf>)> {
    let is_removed = |environment: &&Environment| match environment.origin {
        Origin::Settings | Origin::Atlantis(_) => {
            let has_same_inputs = |it: &Environment| {
                (&it.assignments, &it.workspace) == (&environment.assignments, &environment.workspace)
            };
            !new.stated().any(|it| it.name == environment.name || has_same_inputs(it))
        }
        Origin::VariableFile => own_file(environment).is_some_and(|file| !exists(head, file)),
        _ => {
            is_table_key(environment)
                && !environment.looks_unfinished
                && new.has_workspace_table()
                && new.checked.iter().all(|it| it.workspace != environment.workspace)
        }
    };
    let report = |environment: &Environment| {
        let message = format!(
            "The environment `{}` was removed, so its resources are no longer compared. If you no longer need them, \
             destroy them from the base revision before you merge. If it was renamed, check that it still uses the same state.",
            environment.name.as_deref().unwrap_or_default()
        );
        let files = if environment.is_inferred() {
            own_file(environment).map(Path::to_owned).into_iter().collect()
        } else {
            files_of(environment)
        };
        (Uncompared::new(folder, None, "an environment was removed", message), files)
    };
    old.all().filter(is_removed).map(report).collect()
}
