//! The engine over the disk, as both the command line and the server use it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_analysis::Settings;
use foreplan_rules::{Checker, Proof, Report, Severity};

use crate::disk::Disk;

pub struct Workspace {
    disk: Arc<Disk>,
    pub checker: Checker,
}

/// The settings for these opened folders, with the variables of this process's environment.
pub fn settings(folders: Vec<PathBuf>) -> Settings {
    let variable = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
        Some((name.to_str()?.strip_prefix("TF_VAR_")?.to_owned(), value.to_string_lossy().into_owned()))
    };
    let mut settings = Settings::default();
    settings.working_folders = folders.clone();
    settings.workspace = folders;
    settings.environment = std::env::vars_os().filter_map(variable).collect();
    settings.added_providers = crate::schema_cache::providers();
    settings.module_cache = crate::cache::modules().cloned();
    let names: BTreeSet<String> = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok()).collect();
    settings.environment_names = names.into_iter().collect();
    settings
}

impl Workspace {
    pub fn new(settings: Settings) -> Self {
        Self::over(Disk::default(), settings)
    }

    pub fn over(disk: Disk, settings: Settings) -> Self {
        let disk = Arc::new(disk);
        Self { checker: Checker::new(disk.clone(), settings), disk }
    }

    /// Forgets everything but the buffers.
    pub fn reset(&mut self, settings: Settings) {
        self.checker = Checker::new(self.disk.clone(), settings);
    }

    /// Lays content over a file, or with `None` goes back to the disk.
    pub fn set_buffer(&mut self, path: &Path, content: Option<Arc<[u8]>>) {
        self.disk.set_buffer(path, content);
        self.checker.changed(path);
    }

    /// Leaves in the latest report only the fixes that are proven to help, and those only from `min_severity` up.
    /// `folders` gives all the modules that may read what a fix edits. It is called only if there is a fix.
    pub fn prove(&self, report: &mut Report, min_severity: Severity, folders: impl FnOnce() -> Vec<PathBuf>) {
        report.findings.iter_mut().filter(|it| it.severity < min_severity).for_each(|it| it.fixes.clear());
        if report.findings.iter().any(|finding| !finding.fixes.is_empty()) {
            Proof::new(&self.checker, folders()).retain_proven_fixes(&mut report.findings);
        }
    }
}
