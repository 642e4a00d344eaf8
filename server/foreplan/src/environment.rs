//! A checker over the disk, with what this process's environment and the user's caches provide.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, LazyLock};

use foreplan_analysis::{InstallationSettings, Settings};
use foreplan_rules::Checker;

use crate::disk::Disk;

/// The settings for these opened folders.
pub fn settings(folders: Vec<PathBuf>) -> Settings {
    let variable = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
        Some((name.to_str()?.strip_prefix("TF_VAR_")?.to_owned(), value.to_string_lossy().into_owned()))
    };
    let names: BTreeSet<String> = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok()).collect();
    let text = |name: &str| std::env::var(name).ok().filter(|text| !text.is_empty());
    let arguments = ["TF_CLI_ARGS", "TF_CLI_ARGS_plan"].into_iter().filter_map(text);
    Settings {
        workspace_name: text("TF_WORKSPACE"),
        cli_arguments: arguments.flat_map(|line| foreplan_workspace::variable_arguments(&line)).collect(),
        added_providers: crate::schema_cache::providers(&folders),
        working_folders: folders.clone(),
        workspace: folders,
        environment: std::env::vars_os().filter_map(variable).collect(),
        module_cache: crate::cache::modules().cloned(),
        installation: installation().clone(),
        environment_names: names.into_iter().collect(),
        ..Settings::default()
    }
}

pub fn installation() -> &'static InstallationSettings {
    static SETTINGS: LazyLock<InstallationSettings> = LazyLock::new(|| {
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
        let text = |name| variable(name)?.into_string().ok();
        InstallationSettings {
            data_folder: variable("TF_DATA_DIR").map(path_clean::clean),
            cloud_host: text("TF_CLOUD_HOSTNAME"),
            terragrunt_registry: text("TG_TF_DEFAULT_REGISTRY_HOST"),
        }
    });
    &SETTINGS
}

/// Whether `terraform init` installed modules in this folder because `TF_DATA_DIR` is set.
pub fn holds_installed_modules(folder: &Path) -> bool {
    let Some(data_folder) = &installation().data_folder else { return false };
    // A relative path starts at a root module, which is not known here, so only its last names are compared.
    let is_name = |part: &Component| !matches!(part, Component::ParentDir | Component::CurDir);
    let ending: PathBuf = data_folder.components().filter(is_name).collect();
    ending.file_name().is_some() && folder.ends_with(ending.join("modules")) && folder.join("modules.json").is_file()
}

pub fn checker(settings: Settings) -> Checker {
    Checker::new(Arc::new(Disk), settings)
}
