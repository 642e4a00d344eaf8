//! Finds the module that a test or mock file applies to.

use std::path::Path;
use std::sync::Arc;

use foreplan_analysis::{FileKind, Module, RunTarget};
use foreplan_syntax::Block;

use crate::Document;

pub fn is_test_file(path: &Path) -> bool {
    FileKind::of(path).is_test_or_mock()
}

impl Document<'_> {
    pub(crate) fn run_named(&self, name: &str) -> Option<&Block> {
        self.source.tree.body.blocks_of("run").find(|run| run.label(0).is_some_and(|label| label == name))
    }

    /// Returns the module that a `run` block runs. For any other top-level block, it is the module under test.
    pub(crate) fn module_run_by(&self, top: &Block) -> Option<Arc<Module>> {
        module_run_by(self, &self.module, top)
    }
}

/// Returns the module that a `run` block runs. None if its source is not local.
pub fn module_run_by(document: &Document, tested: &Module, run: &Block) -> Option<Arc<Module>> {
    match RunTarget::of(run, &tested.folder) {
        RunTarget::WorkingFolder => Some(document.checker.module(&tested.folder)),
        RunTarget::Local { folder, .. } => Some(document.checker.module(&folder)),
        RunTarget::Other => None,
    }
}
