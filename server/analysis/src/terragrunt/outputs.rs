//! What a unit reads from the state of another.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_syntax::Name;
use foreplan_value::Value;

use super::inputs::handed_over;
use super::run::opaque;
use super::scope::FileScope;
use crate::{Phase, Plan, Reader, Settings, Table};

/// None if they cannot be listed.
struct Outputs(Option<Table<Name, Value>>);

/// An attribute of a `dependency` block. A file that is included and not merged keeps its blocks to itself.
fn setting(scope: FileScope, dependency: &str, name: &str) -> Option<Value> {
    let own = || scope.file.blocks("dependency").find(|block| block.label(0).is_some_and(|it| it == dependency));
    scope.config.setting("dependency", dependency, name).or_else(|| scope.value(own()?, name))
}

pub(super) fn folder_of_dependency(scope: FileScope, name: &str) -> Option<PathBuf> {
    let mut path = scope.config.path_to(setting(scope, name, "config_path")?.as_str()?);
    if path.ends_with(super::UNIT_FILE) {
        path.pop();
    }
    Some(path)
}

/// The real outputs. Mocks stand in only before the first apply, so they tell no more than which names may be read.
pub(super) fn of_dependency(scope: FileScope, name: &str) -> Value {
    let run = scope.config.run;
    let is = |attribute, usual| setting(scope, name, attribute).is_none_or(|it| it.as_bool() == Some(usual));
    // Whatever the user assigns here, the dependency may have been applied with something else.
    let is_followed = run.depth > 0 && run.settings.assignments.is_empty();
    let real = || {
        let folder = folder_of_dependency(scope, name).filter(|_| is("enabled", true) && is("skip_outputs", false))?;
        let mut outputs = planned(run.reader, &folder, run.settings, run.depth - 1).0.clone()?;
        for (name, _) in setting(scope, name, "mock_outputs").map_or(Some(Vec::new()), |mocks| mocks.entries())? {
            outputs.entry(name).or_insert_with(opaque);
        }
        Some(Value::object(outputs.into_iter().collect()))
    };
    is_followed.then(real).flatten().unwrap_or_else(opaque)
}

fn planned(reader: &Reader, folder: &Path, settings: &Settings, depth: usize) -> Arc<Outputs> {
    reader.loaded(folder, super::variant(settings, depth), |reader| {
        let root = Arc::new(super::root_at(reader, folder, settings, depth));
        let module = &root.tree.module;
        if root.unit.is_none() || module.sources.is_empty() || module.is_damaged() {
            return Outputs(None);
        }
        let outputs = Plan::new(reader, &root, Phase::Create, None).outputs(reader).entries();
        // A default may be replaced from the environment, and a null is not kept in the state.
        let kept = |value: &Value| {
            let is_doubtful =
                value.marks().intersects(foreplan_value::Marks::DEFAULT | foreplan_value::Marks::BY_DEFAULT)
                    && module.variable_blocks().any(|(name, it)| it.is_required() && !root.is_given(name));
            if value.is_null() || is_doubtful { opaque() } else { handed_over(value) }
        };
        Outputs(outputs.map(|all| all.into_iter().map(|(name, value)| (name, kept(&value))).collect()))
    })
}
