//! What a folder is for: to be applied, to be called, to show an example, or nothing at all.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_analysis::{FileKind, LOCK_FILE, Module, Reader, Root, Source};
use foreplan_syntax::Name;

/// Whether a root has something that only a directly applied module needs, such as a backend.
pub fn is_applied(root: &Root) -> bool {
    let module = &root.tree.module;
    module.requirements.has_backend
        || root.unit.as_ref().is_some_and(|unit| unit.is_whole)
        || module.providers.keys().any(|name| module.configures(name))
        || !root.variable_files.is_empty()
}

/// Whether a root has a backend or a local state file, so that an environment of it probably exists.
pub fn has_state(reader: &Reader, root: &Root) -> bool {
    root.tree.module.requirements.has_backend
        || ["terraform.tfstate", "terraform.tfstate.d"].iter().any(|name| reader.has(root.folder(), name))
}

/// The required variables of a root that have no value.
pub fn missing_inputs(root: &Root) -> impl Iterator<Item = &Name> {
    let required = root.tree.module.variable_blocks().filter(|(_, variable)| variable.is_required());
    required.map(|(name, _)| name).filter(|name| !root.is_given(name))
}

pub fn lacks_inputs(root: &Root) -> bool {
    missing_inputs(root).next().is_some()
}

/// Whether a root shows signs of being a reusable module, and none of being applied directly.
pub fn may_be_library(reader: &Reader, root: &Root) -> bool {
    let is_named_so = root.folder().iter().rev().take(3).any(|name| name == "modules");
    !shows_use(reader, root) && (is_named_so || lacks_inputs(root) || reader.has(root.folder(), "examples"))
}

/// Whether a root has a sign of being applied directly: a backend, a provider block, a lock file, state or inputs.
pub fn shows_use(reader: &Reader, root: &Root) -> bool {
    is_applied(root) || reader.has(root.folder(), LOCK_FILE) || has_state(reader, root)
}

/// For one of [`CallGraph::libraries`](crate::CallGraph::libraries): whether it is applied by itself after all.
pub fn is_applied_library(reader: &Reader, root: &Root, has_examples: bool, has_environment: bool) -> bool {
    let has_inputs = has_environment || root.tree.module.variables.keys().any(|name| root.is_given(name));
    is_applied(root) || !has_examples && (has_inputs || reader.has(root.folder(), LOCK_FILE))
}

/// Why the files of a folder may not be a whole module.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fragment {
    /// Nothing says that it is meant to be applied or called.
    Unused,
    /// It is among documentation, project templates or the test data of another program.
    Illustration,
    /// It is an example that may be meant to be pasted into a module, which then declares the rest.
    Snippet,
    /// It is a template of a root module, whose text a tool fills in.
    Template,
}

const DOCUMENTATION_FOLDERS: [&str; 6] = ["doc", "docs", "documentation", "guides", "mixins", "snippets"];
const TEMPLATE_FOLDERS: [&str; 7] =
    ["boilerplate", "cookiecutter", "scaffold", "skel", "skeleton", "template", "templates"];
const TEST_DATA_FOLDERS: [&str; 7] =
    ["expectations", "expected", "golden", "golden_copies", "golden_files", "test_data", "testdata"];

/// Classifies a root that nothing calls. Only the part of its path below one of `tops` is considered.
pub fn fragment_of(reader: &Reader, root: &Root, tops: &[PathBuf]) -> Option<Fragment> {
    let folder = root.folder();
    let path = tops.iter().find_map(|top| folder.strip_prefix(top).ok()).unwrap_or(Path::new(""));
    let names = || path.iter().map(|name| name.to_string_lossy().trim_matches(['_', '.']).to_lowercase());
    let is_template = names().any(|name| TEMPLATE_FOLDERS.contains(&&*name) || name.contains("{{"));
    let is_initialized = reader.has(folder, LOCK_FILE);
    if root.unit.is_some() {
        None
    } else if is_unused(reader, &root.tree.module) && !reads_another_root(reader, root) {
        Some(Fragment::Unused)
    } else if names().any(|name| TEST_DATA_FOLDERS.contains(&&*name.replace('-', "_"))) && !is_initialized {
        Some(Fragment::Illustration)
    } else if shows_use(reader, root) {
        // A template of a root module has a backend and providers, but has never been initialized.
        (is_template && !is_initialized).then_some(Fragment::Template)
    } else if is_template || names().any(|name| DOCUMENTATION_FOLDERS.contains(&&*name)) {
        Some(Fragment::Illustration)
    } else {
        holds_examples(path).then_some(Fragment::Snippet)
    }
}

fn reads_another_root(reader: &Reader, root: &Root) -> bool {
    root.state_readers(reader).iter().any(|it| it.read.producer.is_some())
}

fn is_unused(reader: &Reader, module: &Module) -> bool {
    let is_input = |name: &str| matches!(FileKind::of(Path::new(name)), FileKind::LockFile | FileKind::Variables);
    // A file that could not be read may hold anything.
    let may_configure = |source: &Arc<Source>| {
        let body = &source.tree.body;
        body.blocks_of("terraform").next().is_some() || (body.damaged && (source.text.is_empty() || source.is_json()))
    };
    module.variables.is_empty()
        && module.outputs.is_empty()
        && !module.sources.iter().any(may_configure)
        && !reader.listing(&module.folder).iter().any(|entry| is_input(&entry.name))
}

/// `wrappers` only repeat a module for Terragrunt.
pub(crate) fn holds_examples(path: &Path) -> bool {
    let names = ["example", "examples", "fixtures", "test", "tests", "wrappers"];
    path.iter().any(|folder| names.iter().any(|name| folder == *name))
}
