//! The folders under tests/plans. Each has a root module and plans that the real Terraform made for it.

use std::path::{Path, PathBuf};

use crate::project::Project;

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("plans")
}

pub fn recordings() -> Vec<String> {
    std::fs::read_dir(folder()).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

/// A copy of one of them.
pub fn recorded(name: &str) -> Project {
    let project = Project::new(&[]);
    let top = folder().join(name);
    for path in crate::case::files_under(&top) {
        project.write(&path.strip_prefix(&top).unwrap().to_string_lossy(), std::fs::read(&path).unwrap());
    }
    project
}
