//! What a folder is for: to be applied, to be called, to show an example, or nothing at all.

use std::path::Path;
use std::sync::Arc;

use foreplan_analysis::{FileKind, LOCK_FILE, Module, Reader, Root, Source};

/// Whether a root has something that only a directly applied module needs, such as a backend.
pub fn is_applied(root: &Root) -> bool {
    let module = &root.tree.module;
    module.requirements.has_backend
        || root.unit.as_ref().is_some_and(|unit| unit.is_whole)
        || module.providers.keys().any(|name| module.configures(name))
        || !root.variable_files.is_empty()
}

/// Whether a required variable of a root has no value.
pub fn lacks_inputs(root: &Root) -> bool {
    root.tree.module.variable_blocks().any(|(name, variable)| variable.is_required() && !root.is_given(name))
}

/// Whether a root shows signs of being a reusable module, and none of being applied directly.
pub fn may_be_library(reader: &Reader, root: &Root) -> bool {
    let is_named_so = root.folder().iter().rev().take(3).any(|name| name == "modules");
    !(is_applied(root) || reader.has(root.folder(), LOCK_FILE))
        && (is_named_so || lacks_inputs(root) || reader.has(root.folder(), "examples"))
}

/// For one of [`CallGraph::libraries`](crate::CallGraph::libraries): whether it is applied by itself after all.
pub fn is_applied_library(reader: &Reader, root: &Root, has_examples: bool, has_environment: bool) -> bool {
    let has_inputs = has_environment || root.tree.module.variables.keys().any(|name| root.is_given(name));
    is_applied(root) || !has_examples && (has_inputs || reader.has(root.folder(), LOCK_FILE))
}

/// Whether nothing in a folder says that it is meant to be applied or called.
pub fn is_fragment(reader: &Reader, module: &Module) -> bool {
    let shows_use = |name: &str| matches!(FileKind::of(Path::new(name)), FileKind::LockFile | FileKind::Variables);
    // A file that could not be read may hold anything.
    let may_configure = |source: &Arc<Source>| {
        let body = &source.tree.body;
        body.blocks_of("terraform").next().is_some() || (body.damaged && (source.text.is_empty() || source.is_json()))
    };
    module.variables.is_empty()
        && module.outputs.is_empty()
        && !module.sources.iter().any(may_configure)
        && !reader.listing(&module.folder).iter().any(|entry| shows_use(&entry.name))
}

/// `wrappers` only repeat a module for Terragrunt.
pub(crate) fn holds_examples(path: &Path) -> bool {
    let names = ["example", "examples", "fixtures", "test", "tests", "wrappers"];
    path.iter().any(|folder| names.iter().any(|name| folder == *name))
}
