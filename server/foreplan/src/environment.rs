//! A checker over the disk, with what this process's environment and the user's caches provide.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use foreplan_analysis::Settings;
use foreplan_rules::Checker;

use crate::disk::Disk;

/// The settings for these opened folders.
pub fn settings(folders: Vec<PathBuf>) -> Settings {
    let variable = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
        Some((name.to_str()?.strip_prefix("TF_VAR_")?.to_owned(), value.to_string_lossy().into_owned()))
    };
    let names: BTreeSet<String> = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok()).collect();
    Settings {
        working_folders: folders.clone(),
        workspace: folders,
        environment: std::env::vars_os().filter_map(variable).collect(),
        added_providers: crate::schema_cache::providers(),
        module_cache: crate::cache::modules().cloned(),
        environment_names: names.into_iter().collect(),
        ..Settings::default()
    }
}

pub fn checker(settings: Settings) -> Checker {
    Checker::new(Arc::new(Disk), settings)
}
