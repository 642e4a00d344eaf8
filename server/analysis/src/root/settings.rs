//! The options for a run that come from outside the configuration.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};

use foreplan_schemas::Provider;
use foreplan_value::Engine;
use semver::Version;

/// Flags, environment variables and editor settings, which win over what the files say.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Settings {
    /// The folders that were opened. `file()` reads only inside these, a root's repository and the modules in use.
    pub workspace: Vec<PathBuf>,
    /// The paths in a root's messages are relative to the one of these that holds it, or to the first, or to the root.
    pub working_folders: Vec<PathBuf>,
    /// `TF_VAR_name` without the prefix. The tfvars files of a root override these.
    pub environment: Vec<(String, String)>,
    /// `--var` and `--var-file`, in order. These override the tfvars files of a root.
    pub assignments: Vec<Assignment>,
    /// The `-var` and `-var-file` arguments in `TF_CLI_ARGS`. A relative path starts at each root.
    pub cli_arguments: Vec<Assignment>,
    /// The value of `terraform.workspace`.
    pub workspace_name: Option<String>,
    /// `--environment`: the only environment to use.
    pub only_environment: Option<String>,
    /// The values that Terragrunt's `get_env` gives. They come from an environment, and never from this process.
    pub process_variables: BTreeMap<String, String>,
    pub engine: Option<Engine>,
    pub engine_version: Option<Version>,
    /// By source, such as `hashicorp/aws`.
    pub provider_versions: BTreeMap<String, Version>,
    /// Takes the place of the baseline that foreplan.toml names.
    pub baseline: Option<PathBuf>,
    /// Schemas that the user added, beside the bundled ones.
    pub added_providers: Vec<&'static Provider>,
    /// The old and the new name of a root variable whose rename is being tried. A value that cannot be determined is the
    /// same under both.
    pub renamed_variable: Option<[foreplan_syntax::Name; 2]>,
    /// It applies only to the root that it was made for.
    pub saved_plan: Option<std::sync::Arc<crate::SavedPlan>>,
    pub module_cache: Option<super::ModuleCache>,
    pub installation: super::InstallationSettings,
    /// The environment variables that are set, sorted. Terragrunt's `get_env` does not get their values, which an
    /// untrusted configuration could put into the address of a download.
    pub environment_names: std::sync::Arc<[String]>,
}

impl Settings {
    /// For the root of the saved plan, with the engine that made the plan. For any other root, without that plan.
    pub(super) fn for_root(&self, folder: &Path) -> Cow<'_, Settings> {
        match &self.saved_plan {
            None => Cow::Borrowed(self),
            Some(plan) if plan.folder != folder => Cow::Owned(Settings { saved_plan: None, ..self.clone() }),
            Some(plan) => Cow::Owned(Settings {
                engine: plan.engine.or(self.engine),
                engine_version: plan.engine_version.clone().or(self.engine_version.clone()),
                ..self.clone()
            }),
        }
    }

    /// Those of `--var-file`.
    pub fn variable_files(&self) -> impl Iterator<Item = &Path> {
        self.assignments.iter().filter_map(Assignment::file)
    }
}

/// Only the fields that differ between the roots of one run are worth hashing.
impl Hash for Settings {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.assignments, self.engine, &self.engine_version, &self.provider_versions).hash(state);
        (&self.environment, &self.workspace_name, &self.only_environment, &self.process_variables).hash(state);
    }
}

/// A `--var` or a `--var-file`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Assignment {
    Variable { name: String, text: String },
    File(PathBuf),
}

impl Assignment {
    pub fn file(&self) -> Option<&Path> {
        if let Assignment::File(path) = self { Some(path) } else { None }
    }
}
