//! Accounts for the changed files that no root has read.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_analysis::{FileKind, Location, Module, Source, Version, load_root};
use foreplan_rules::Checker;
use foreplan_schemas::changes::{holds_data, selects_state};
use foreplan_syntax::Name;
use foreplan_workspace::{is_backend_setting, is_sample};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::obstacles::{BackendChange, other_state, removed_root, tokens, uncompared_dependency};
use crate::root::RootComparison;
use crate::{Comparison, Diff, Uncompared};

/// The folders and roots that a comparison must cover.
pub struct ComparisonScope<'a> {
    /// The folders that the user asked about.
    pub folders: &'a [PathBuf],
    pub roots: &'a [PathBuf],
}

/// The root modules that declare each variable name.
type RootVariables = FxHashMap<Name, Vec<Arc<Module>>>;

pub(crate) fn merged(outcomes: &[Arc<RootComparison>]) -> Diff {
    let read = read_by(outcomes);
    let suspected = outcomes.iter().flat_map(|outcome| &outcome.may_read).filter(|(file, _)| !read.contains(&**file));
    let mut unread =
        Diff { uncompared: suspected.map(|(_, uncompared)| uncompared.clone()).collect(), ..Diff::default() };
    let roots: FxHashSet<&PathBuf> = outcomes.iter().map(|outcome| &outcome.root).collect();
    for outcome in outcomes {
        let unreported = outcome.uncompared_dependencies.iter().find(|unit| !roots.contains(unit));
        unread.uncompared.extend(unreported.map(|unit| uncompared_dependency(&outcome.root, unit)));
    }
    Diff::merged(outcomes.iter().map(|outcome| outcome.diff.clone()).chain([unread]).collect())
}

fn read_by(outcomes: &[Arc<RootComparison>]) -> FxHashSet<&Path> {
    outcomes.iter().flat_map(|outcome| &outcome.read).map(PathBuf::as_path).collect()
}

pub(crate) fn report(comparison: &Comparison, scope: &ComparisonScope, outcomes: &[Arc<RootComparison>]) -> Diff {
    let mut accounted = read_by(outcomes);
    accounted.extend(outcomes.iter().flat_map(|outcome| &outcome.may_read).map(|(file, _)| file.as_path()));
    let is_in_scope = |path: &Path| scope.folders.iter().any(|folder| path.starts_with(folder));
    let changed: Vec<(&Path, &Version)> = comparison.layer.versions().filter(|(path, _)| is_in_scope(path)).collect();
    let mut uncompared = removed_roots(comparison, &changed);
    let removed: FxHashSet<PathBuf> = uncompared.iter().map(|it| it.root.clone()).collect();
    let mut variables = RootVariables::default();
    for module in scope.roots.iter().map(|root| comparison.head.module(root)) {
        module.variables.keys().for_each(|name| variables.entry(name.clone()).or_default().push(module.clone()));
    }
    for (path, version) in changed {
        let is_of_removed_root = || path.ancestors().any(|folder| removed.contains(folder));
        let found = match version {
            Version::Absent => None,
            _ if let Some(uncompared) = backend_settings(comparison, path) => Some(uncompared),
            _ if accounted.contains(path) => None,
            Version::Link(_) if is_module(&comparison.base, path) => Some(changed_link(path)),
            _ => unmatched_variables(comparison, &variables, path),
        };
        uncompared.extend(
            newly_excluded(comparison, path).filter(|_| *version != Version::Absent && !accounted.contains(path)),
        );
        uncompared.extend(found.filter(|_| !is_of_removed_root() && !comparison.head.excludes(path)));
    }
    Diff { uncompared, ..Diff::default() }
}

fn is_module(checker: &Checker, folder: &Path) -> bool {
    checker.store().reader().listing(folder).iter().any(|entry| FileKind::of(Path::new(&entry.name)).marks_module())
}

/// Reports a changed link to a module that nothing calls, and that may therefore be a root.
fn changed_link(path: &Path) -> Uncompared {
    let message = "This symbolic link to a module was deleted or now has a different target. If you run \
        Terraform in it, review the output of `terraform plan`.";
    Uncompared::new(path, None, "a symbolic link changed", message.into())
}

fn removed_roots(comparison: &Comparison, changed: &[(&Path, &Version)]) -> Vec<Uncompared> {
    let in_modules = changed.iter().map(|(path, _)| *path).filter(|path| FileKind::of(path).marks_module());
    let mut folders: BTreeSet<&Path> = in_modules.filter_map(Path::parent).collect();
    folders.retain(|folder| !is_module(comparison.head, folder) && !comparison.head.excludes(folder));
    if folders.is_empty() {
        return Vec::new();
    }
    let mut base = comparison.base.clone();
    let modules = comparison.base.folders().iter().cloned().chain(folders.iter().map(PathBuf::from));
    base.set_folders(&Vec::from_iter(modules.collect::<BTreeSet<PathBuf>>()));
    let roots = &base.graph().roots;
    roots.iter().filter(|root| folders.contains(root.as_path())).filter_map(|root| removed(comparison, root)).collect()
}

/// Reports a removed root. None if it managed no resources.
fn removed(comparison: &Comparison, folder: &Path) -> Option<Uncompared> {
    let root = load_root(&comparison.base.store().reader(), folder, &comparison.head.base_settings(folder));
    let nodes = root.tree.all();
    let resources = || {
        let all = nodes.iter().flat_map(|node| node.module.resources.keys().map(move |name| (node, name)));
        all.filter(|(_, name)| name.mode == foreplan_schemas::Mode::Managed)
    };
    let is_incomplete =
        nodes.iter().any(|node| node.module.may_declare_more() || node.children.iter().any(Result::is_err))
            || root.unit.as_ref().is_some_and(|unit| unit.module.is_none() && !unit.sources.is_empty());
    if resources().next().is_none() && !is_incomplete {
        return None;
    }
    let what =
        if root.unit.is_some() { "This unit was deleted or moved" } else { "This root module was deleted or moved" };
    let mut uncompared = removed_root(folder, what);
    if let Some((node, name)) = resources().find(|(_, name)| holds_data(&name.kind)) {
        uncompared.message += &format!(" Its resource `{}` stores data.", node.address_of(name));
        uncompared.holds_data = true;
    }
    let first_file = || Some(Location { source: root.tree.module.sources.first()?.clone(), span: Default::default() });
    uncompared.location = root.anchor().cloned().or_else(first_file);
    Some(uncompared)
}

/// Reports a `-backend-config` file that now selects a different state.
fn backend_settings(comparison: &Comparison, path: &Path) -> Option<Uncompared> {
    let [old, new] = versions_of(comparison, path, is_named_for_backend(path) && !FileKind::of(path).marks_unit())?;
    let (before, after) = (values_in(&old), values_in(&new));
    let mut names = before.keys().chain(after.keys()).filter(|name| sets_a_state(&before) && selects_state(name));
    let name = names.find(|name| before.get(*name) != after.get(*name))?;
    let location = new.tree.body.attribute(name).map(|it| Location { source: new.clone(), span: it.name.span });
    let change = BackendChange::InFile { setting: name, file: path.file_name()? };
    Some(other_state(path.parent()?, location.as_ref(), change))
}

/// Reports a variable file whose values changed and that matches no root.
fn unmatched_variables(comparison: &Comparison, variables: &RootVariables, path: &Path) -> Option<Uncompared> {
    let (folder, name) = path.parent().zip(path.file_name())?;
    let [old, new] = versions_of(comparison, path, holds_variables(comparison, variables, path) && !is_sample(path))?;
    let is_sound = old.tree.errors.is_empty() && new.tree.errors.is_empty();
    let is_for_backend = is_named_for_backend(path) && sets_a_state(&values_in(&old));
    if is_sound && (is_for_backend || values_in(&old) == values_in(&new)) {
        return None;
    }
    let is_deleted = comparison.head.store().reader().resolve(path).is_none();
    let message = format!(
        "{} {}, but Foreplan found no root module that uses it. Add it to an environment in foreplan.toml, or pass it \
         with `--var-file`. If no root module uses it, add it to `exclude` in foreplan.toml.",
        name.display(),
        if is_deleted { "was deleted" } else { "changed" },
    );
    let location = (!is_deleted).then(|| Location { source: new, span: Default::default() });
    Some(Uncompared::new(folder, location.as_ref(), "a variable file matches no root module", message))
}

/// Whether a file sets variables. `-var-file` accepts any name, so a file that only sets a root's variables counts too.
fn holds_variables(comparison: &Comparison, variables: &RootVariables, path: &Path) -> bool {
    let may_be_one = ["json", "hcl", "vars", "tfvar"].iter().any(|it| path.extension() == Some(it.as_ref()));
    if FileKind::of(path).is_plan_input() || !may_be_one {
        return FileKind::of(path) == FileKind::Variables;
    }
    let source = comparison.base.store().reader().source(path);
    let body = &source.tree.body;
    let has_all = |root: &Arc<Module>| body.attributes.iter().all(|it| root.variables.contains_key(&it.name.text));
    let roots = body.attributes.first().and_then(|first| variables.get(&first.name.text));
    source.tree.errors.is_empty() && body.blocks.is_empty() && roots.is_some_and(|roots| roots.iter().any(has_all))
}

/// Reports a changed module that the same edit excludes. An edit must not be able to hide itself from the comparison.
fn newly_excluded(comparison: &Comparison, path: &Path) -> Option<Uncompared> {
    let is_new = FileKind::of(path).marks_module() && comparison.head.excludes(path) && !comparison.base.excludes(path);
    let message = "This module was changed and also added to `exclude` in foreplan.toml. Merge the change first, and \
                   exclude the module in a separate pull request.";
    is_new
        .then(|| Uncompared::new(path.parent().unwrap_or(path), None, "a changed module was excluded", message.into()))
}

fn versions_of(comparison: &Comparison, path: &Path, is_wanted: bool) -> Option<[Arc<Source>; 2]> {
    is_wanted.then(|| [&comparison.base, comparison.head].map(|checker| checker.store().reader().source(path)))
}

fn is_named_for_backend(path: &Path) -> bool {
    ["tfbackend", "tfvars", "hcl", "conf", "config"].iter().any(|it| path.extension() == Some(it.as_ref()))
        && path.iter().rev().take(2).any(|name| name.to_string_lossy().to_lowercase().contains("backend"))
}

/// Distinguishes a backend's settings from the inputs of a root that is named `backend`.
fn sets_a_state(values: &BTreeMap<&str, Vec<String>>) -> bool {
    values.keys().any(|name| is_backend_setting(name))
}

fn values_in(source: &Source) -> BTreeMap<&str, Vec<String>> {
    let attributes = source.tree.body.attributes.iter();
    attributes.map(|it| (it.name.text.as_str(), tokens(source.slice(it.value.span)))).collect()
}
