//! Which modules a test file runs.

use std::path::{Path, PathBuf};

use foreplan_syntax::{Block, Expr};

use crate::root::folder_of_source;

/// The folder in which `terraform test` looks for test files, besides the one that it is run in.
pub const TEST_FOLDER: &str = "tests";

/// The module that a `run` block runs.
pub enum RunTarget<'a> {
    /// The block has no `module`, so it runs the module in the working folder.
    WorkingFolder,
    Local {
        folder: PathBuf,
        source: &'a Expr,
    },
    /// The source is in a registry, or is not a literal.
    Other,
}

impl<'a> RunTarget<'a> {
    pub fn of(run: &'a Block, working_folder: &Path) -> Self {
        let Some(module) = run.body.blocks_of("module").next() else { return RunTarget::WorkingFolder };
        let local = module.body.attribute("source").and_then(|source| {
            let folder = folder_of_source(working_folder, source.value.as_str()?)?;
            Some(RunTarget::Local { folder, source: &source.value })
        });
        local.unwrap_or(RunTarget::Other)
    }
}

/// The folders in which `terraform test` finds a test file without `-test-directory`, the more usual one first.
pub fn default_working_folders(test_file: &Path) -> impl Iterator<Item = &Path> {
    let own = test_file.parent();
    own.filter(|folder| folder.ends_with(TEST_FOLDER)).and_then(Path::parent).into_iter().chain(own)
}
