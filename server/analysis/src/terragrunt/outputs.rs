//! What a unit reads from the state of another.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_syntax::Name;
use foreplan_value::{Fingerprints, Marks, Value, fingerprint};

use super::config::Merge;
use super::inputs::handed_over;
use super::run::opaque;
use super::scope::{FileScope, object_with};
use crate::{FileKind, Phase, Plan, Query, Reader, Settings, Table, slot_of};

#[derive(Default)]
struct DependencyOutputs {
    listed: Table<Name, Value>,
    is_complete: bool,
}

/// By the folder of each dependency, the outputs that an edit changes, or None if it may change any.
pub type ChangedOutputs = BTreeMap<PathBuf, Option<BTreeSet<Name>>>;

/// The values of an attribute of a `dependency` block, the one that wins first. A file that is included and not merged
/// keeps its blocks to itself.
fn settings(scope: FileScope, dependency: &str, name: &str) -> Vec<Value> {
    match scope.file.blocks("dependency").find(|block| block.label(0).is_some_and(|it| it == dependency)) {
        Some(own) if scope.file.merge == Merge::No => scope.value(own, name).into_iter().collect(),
        _ => scope.config.settings("dependency", dependency, name),
    }
}

fn setting(scope: FileScope, dependency: &str, name: &str) -> Option<Value> {
    settings(scope, dependency, name).into_iter().next()
}

pub(super) fn folder_of_dependency(scope: FileScope, name: &str) -> Option<PathBuf> {
    // The attribute is required, so a block that only adds to another leaves it empty.
    let written =
        settings(scope, name, "config_path").into_iter().find(|it| it.as_str().is_none_or(|it| !it.is_empty()));
    let mut path = scope.config.path_to(written?.as_str()?);
    if FileKind::of(&path) == FileKind::TerragruntUnit {
        path.pop();
    }
    Some(path)
}

pub(super) fn of_dependency(scope: FileScope, name: &str) -> Value {
    let (outputs, key) = (&scope.config.outputs, (scope.file.source.id, Name::from(name)));
    let known = outputs.borrow().get(&key).cloned();
    known.unwrap_or_else(|| {
        let value = real_outputs(scope, name);
        outputs.borrow_mut().insert(key, value.clone());
        value
    })
}

/// Mocks stand in only before the first apply, so they show no more than which names may be read.
fn real_outputs(scope: FileScope, name: &str) -> Value {
    let run = scope.config.run;
    let is = |attribute, usual| setting(scope, name, attribute).is_none_or(|it| it.as_bool() == Some(usual));
    let print = |attribute| settings(scope, name, attribute).iter().map(|it| run.prints.of(it)).collect::<Vec<_>>();
    let Some(folder) = folder_of_dependency(scope, name) else { return run.opaque_from(print("config_path")) };
    run.dependencies.borrow_mut().push(folder.clone());
    let changed = run.changed_outputs.and_then(|all| all.get(&folder));
    if !(is("enabled", true) && is("skip_outputs", false)) {
        return run.opaque_from((&folder, changed.is_some(), ["enabled", "skip_outputs", "mock_outputs"].map(print)));
    }
    let whole = fingerprint((&folder, changed.is_some()));
    // Whatever the user assigns here, the dependency may have been applied with something else.
    if run.depth == 0 || !run.settings.assignments.is_empty() {
        return run.opaque_from(whole);
    }
    let DependencyOutputs { listed, is_complete } = &*planned(run.reader, &folder, run.settings, run.depth - 1);
    let mocks = settings(scope, name, "mock_outputs");
    let fills_maps = setting(scope, name, "mock_outputs_merge_strategy_with_state")
        .is_some_and(|strategy| strategy.as_str().is_none_or(|strategy| strategy == "deep_map_only"));
    let mut outputs = listed.clone();
    mocks.iter().for_each(|mocks| add_mocked_keys(&mut outputs, mocks, fills_maps));
    let output = |(name, value): (Name, Value)| {
        let is_changed = changed.is_some_and(|names| names.as_ref().is_none_or(|names| names.contains(&name)));
        let value = run.prints.rename(value, fingerprint((&folder, &name, is_changed)));
        (name, value)
    };
    let outputs = outputs.into_iter().map(output).collect();
    match *is_complete && mocks.iter().all(|mocks| !mocks.is_opaque()) {
        true => Value::object(outputs),
        false => run.prints.complete(object_with(outputs), whole),
    }
}

/// Adds the keys that only the mocks have. With `fills_maps`, it does the same within each map that both have.
fn add_mocked_keys(real: &mut Table<Name, Value>, mocks: &Value, fills_maps: bool) {
    for (key, mock) in mocks.entries().unwrap_or_default() {
        let value = real.entry(key).or_insert_with(opaque);
        let Some(entries) = value.entries().filter(|_| fills_maps) else { continue };
        let mut inner = entries.into_iter().collect();
        add_mocked_keys(&mut inner, &mock, fills_maps);
        *value =
            if mock.is_opaque() { opaque() } else { Value::object(inner.into_iter().collect()).with(&value.trail) };
    }
}

fn planned(reader: &Reader, folder: &Path, settings: &Settings, depth: usize) -> Arc<DependencyOutputs> {
    reader.query(PlanOutputs(super::UnitKey::new(folder, settings, depth)))
}

#[derive(Clone, PartialEq)]
struct PlanOutputs(super::UnitKey);

impl Query for PlanOutputs {
    type Value = Arc<DependencyOutputs>;

    fn slot(&self) -> u64 {
        slot_of(&self.0)
    }

    fn compute(&self, reader: &Reader, _: Option<&Arc<DependencyOutputs>>) -> Arc<DependencyOutputs> {
        let root = Arc::new(super::root_at(reader, &self.0.folder, &self.0.settings, self.0.depth));
        let module = &root.tree.module;
        if root.unit.is_none() || module.sources.is_empty() || module.is_damaged() {
            return Arc::default();
        }
        let Some(outputs) = Plan::new(reader, &root, Phase::Create, None).outputs(reader).entries() else {
            return Arc::default();
        };
        // A default may be replaced from the environment, and a null is not kept in the state.
        let kept = |value: &Value| {
            let is_uncertain = value.marks().intersects(Marks::DEFAULT | Marks::BY_DEFAULT)
                && module.variable_blocks().any(|(name, it)| it.is_required() && !root.is_given(name));
            if value.is_null() || is_uncertain { opaque() } else { handed_over(&Fingerprints::default(), value) }
        };
        let listed = outputs.into_iter().map(|(name, value)| (name, kept(&value))).collect();
        Arc::new(DependencyOutputs { listed, is_complete: !module.may_declare_more() })
    }
}
