//! The environments of a root: the sets of inputs that it is really run with.
//!
//! They come from the first source that has any: foreplan.toml, the variable files that the user passes, Atlantis, and
//! then what the repository suggests.

mod arguments;
mod atlantis;
mod file_groups;
mod file_search;
mod inference;
mod words;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_analysis::{Assignment, Evidence, Query, Reader, SETTINGS_FILE, Settings, slot_of};

use crate::Project;
pub use arguments::variable_arguments;
pub(crate) use inference::from_files;
pub(crate) use words::holds_no_environments;
pub use words::{is_backend_setting, is_sample};

/// One set of inputs of a root.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Environment {
    /// None for the root as it is run without any of the named environments.
    pub name: Option<String>,
    pub origin: Origin,
    /// Variable files and variables. A later one overrides an earlier one.
    pub assignments: Vec<Assignment>,
    pub workspace: Option<String>,
    /// Environment variables, for Terragrunt's `get_env`.
    pub process_variables: BTreeMap<String, String>,
    /// Its entry in a table of settings looks like a placeholder.
    pub looks_unfinished: bool,
}

/// Where an environment comes from.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Origin {
    /// The root's own files, and the user's flags.
    #[default]
    Given,
    Settings,
    /// The Atlantis configuration at this path.
    Atlantis(PathBuf),
    /// Its last variable file is in the root's folder, is named after the root, or supplies what the root requires.
    VariableFile,
    /// Its variable files are nearby and set variables that the root has. Only `diff` uses such an environment.
    PossibleVariableFile,
    /// The configuration in this file expects the workspace, or the value of a variable.
    Configuration(Evidence, PathBuf),
    /// The path of a Terragrunt unit has the name as one of its folders.
    UnitFolder,
}

impl Environment {
    /// Whether Foreplan guessed that the root is run this way.
    pub fn is_inferred(&self) -> bool {
        !matches!(self.origin, Origin::Given | Origin::Settings | Origin::Atlantis(_))
    }

    pub fn variable_files(&self) -> impl DoubleEndedIterator<Item = &Path> {
        self.assignments.iter().filter_map(Assignment::file)
    }

    /// The file that shows that the environment exists, other than foreplan.toml.
    pub fn evidence(&self) -> Option<&Path> {
        match &self.origin {
            Origin::Atlantis(file) | Origin::Configuration(_, file) => Some(file),
            Origin::VariableFile | Origin::PossibleVariableFile => self.variable_files().next_back(),
            Origin::Given | Origin::Settings | Origin::UnitFolder => None,
        }
    }

    /// Where it comes from, as words that follow "inferred from" or "defined in". `name_of` names a file.
    pub fn source(&self, name_of: impl Fn(&Path) -> String) -> String {
        let file = self.evidence().map(name_of).unwrap_or_default();
        match self.origin {
            Origin::Settings => SETTINGS_FILE.into(),
            Origin::Configuration(Evidence::Validation, _) => format!("a validation in {file}"),
            Origin::Configuration(Evidence::Table, _) => format!("a table that is read in {file}"),
            Origin::Configuration(Evidence::Comparison, _) => format!("a comparison in {file}"),
            Origin::UnitFolder => "the folder of the unit".into(),
            Origin::Given | Origin::Atlantis(_) | Origin::VariableFile | Origin::PossibleVariableFile => file,
        }
    }

    /// Whether `--environment` or an editor can select it by this name.
    pub fn is_called(&self, name: &str) -> bool {
        self.name.as_deref() == Some(name) || self.name.is_some() && self.workspace.as_deref() == Some(name)
    }

    /// The settings of a root in this environment. The user's own variables and workspace override the environment's.
    pub fn apply_to(&self, base: &Settings) -> Settings {
        let mut settings = base.clone();
        settings.assignments.splice(0..0, self.assignments.iter().cloned());
        settings.workspace_name = settings.workspace_name.or_else(|| self.workspace.clone());
        let variables = self.process_variables.iter();
        let inputs = variables.filter_map(|(name, text)| Some((name.strip_prefix("TF_VAR_")?.into(), text.clone())));
        settings.environment.splice(0..0, inputs);
        settings.process_variables = self.process_variables.clone();
        settings
    }
}

/// The environments that a root is checked in, the most reliable first. It is empty only if `--environment` names one
/// that the root lacks.
pub fn environments_of(reader: &Reader, root: &Path, settings: &Arc<Settings>) -> Arc<[Environment]> {
    reader.query(FindEnvironments { root: root.into(), settings: settings.clone() })
}

#[derive(Clone, PartialEq)]
struct FindEnvironments {
    root: PathBuf,
    settings: Arc<Settings>,
}

impl Query for FindEnvironments {
    type Value = Arc<[Environment]>;

    fn slot(&self) -> u64 {
        slot_of((&self.root, &self.settings))
    }

    fn compute(&self, reader: &Reader, _: Option<&Self::Value>) -> Self::Value {
        let mut all = self.all(reader);
        if let Some(workspace) = &self.settings.workspace_name {
            keep_workspace(&mut all, workspace);
        }
        if let Some(name) = &self.settings.only_environment {
            let is_found = all.iter().any(|environment| environment.is_called(name));
            // An environment without a name stands for all those that the configuration does not name.
            all.retain(|it| if is_found { it.is_called(name) } else { it.name.is_none() });
            // The user has confirmed it.
            all.iter_mut().filter(|it| it.is_inferred()).for_each(|it| it.origin = Origin::Given);
        }
        all.into()
    }

    fn is_same(old: &Self::Value, new: &Self::Value) -> bool {
        old == new
    }
}

impl FindEnvironments {
    fn all(&self, reader: &Reader) -> Vec<Environment> {
        let (root, project) = (self.root.as_path(), Project::of(reader, &self.root));
        let configured = project.environments(reader, root);
        if !configured.is_empty() {
            return configured;
        }
        let given = arguments::given_to(reader, root, &self.settings);
        let has_file = given.variable_files().chain(self.settings.variable_files()).next().is_some();
        if has_file || !project.infers_environments() || file_search::only_declares_variables(reader, root) {
            return vec![given];
        }
        let settings = given.apply_to(&project.settings(root, &self.settings));
        let mut all = inference::environments(reader, root, &project, &settings);
        all = atlantis::environments(reader, root, all);
        all.iter_mut().for_each(|it| it.assignments.extend(given.assignments.iter().cloned()));
        all
    }
}

/// Keeps the environments that are run in a workspace: those that name it, or else those that name none.
fn keep_workspace(all: &mut Vec<Environment>, workspace: &str) {
    let is_it = |it: &Environment| it.workspace.as_ref().or(it.name.as_ref()).is_some_and(|own| own == workspace);
    if all.iter().any(is_it) {
        all.retain(is_it);
        all.iter_mut()
            .filter(|it| matches!(it.origin, Origin::Configuration(..)))
            .for_each(|it| it.origin = Origin::Given);
    } else {
        all.retain(|environment| environment.workspace.is_none());
    }
    if all.is_empty() {
        all.push(Environment::default());
    }
}
