//! The configurations under tests/cases, each with the outcome that the real Terraform gave.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    #[serde(skip)]
    pub folder: PathBuf,
    #[serde(default)]
    pub summary: String,
    /// Empty for a configuration that applies cleanly.
    pub expect: Vec<Expected>,
    /// A public report.
    pub source: Option<String>,
    /// Such as `terraform=1.5.7`.
    pub engine: Option<String>,
    /// The version of Terragrunt that applies the units under `live`.
    pub terragrunt: Option<String>,
    /// The shape is too common or too deliberate for a warning.
    #[serde(default)]
    pub hint: bool,
    /// Addresses that the mock cloud itself makes drift.
    #[serde(default)]
    pub mock_drift: Vec<String>,
    /// The last step that is run, if the case is not applied.
    pub until: Option<Step>,
    pub cloud: Option<Cloud>,
    /// The case cannot be applied, and takes its label from this one.
    pub derived_from: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Expected {
    pub outcome: String,
    /// Empty where the outcome is `rejected`.
    #[serde(default)]
    pub address: String,
    /// There, the line that Terraform names, as in `main.tf:3`. Empty if it names none.
    pub at: Option<String>,
    /// Other lines that would serve.
    #[serde(default)]
    pub or: Vec<String>,
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Step {
    Validate,
    Plan,
}

/// In place of moto.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Cloud {
    /// It refuses every call, so what exists is in the case's own terraform.tfstate.
    Refusing,
}

/// The inputs of a second apply. They stand for a later edit, so the checker is never shown them.
pub const CHANGE: &str = "change.tfvars";
const SPEC: &str = "case.toml";

pub fn cases_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("cases")
}

impl Case {
    pub fn read(folder: &Path) -> Result<Case, String> {
        let path = folder.join(SPEC);
        let text = fs::read_to_string(&path).map_err(|error| format!("{}: {error}", path.display()))?;
        let case: Case = toml::from_str(&text).map_err(|error| format!("{}: {error}", path.display()))?;
        Ok(Case { folder: folder.to_path_buf(), ..case })
    }

    /// The case in a folder, or all the cases below it, by path.
    pub fn all_under(folder: &Path) -> Result<Vec<Case>, String> {
        let specs = files_under(folder).into_iter().filter(|path| path.ends_with(SPEC));
        specs.map(|spec| Case::read(spec.parent().unwrap_or(folder))).collect()
    }

    pub fn name(&self) -> String {
        self.folder.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn has_change(&self) -> bool {
        self.folder.join(CHANGE).exists()
    }

    /// The configuration alone, by relative path.
    pub fn files(&self) -> Vec<(PathBuf, Vec<u8>)> {
        let files =
            files_under(&self.folder).into_iter().filter(|path| !path.ends_with(SPEC) && !path.ends_with(CHANGE));
        let entry = |path: PathBuf| Some((path.strip_prefix(&self.folder).ok()?.to_path_buf(), fs::read(&path).ok()?));
        files.filter_map(entry).collect()
    }
}

/// Sorted.
pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> =
        fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths.into_iter().flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}
