//! The summary of the configuration that a plan was made from. It has no local values and no `dynamic` blocks.

use foreplan_syntax::Name;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::Value as Json;

/// One module.
#[derive(Default, Deserialize)]
pub(crate) struct PlannedConfiguration {
    #[serde(default)]
    pub resources: Vec<PlannedBlock>,
    #[serde(default)]
    pub module_calls: FxHashMap<Name, PlannedBlock>,
    #[serde(default)]
    variables: FxHashMap<Name, PlannedVariable>,
}

/// A resource or a module call.
#[derive(Deserialize)]
pub(crate) struct PlannedBlock {
    /// Of a resource, relative to its module.
    #[serde(default)]
    pub address: Name,
    /// An argument has its `constant_value` or its `references`, or neither. A nested block has its own arguments.
    #[serde(default)]
    pub expressions: FxHashMap<Name, Json>,
    pub count_expression: Option<Json>,
    pub for_each_expression: Option<Json>,
    #[serde(default)]
    pub depends_on: Vec<Name>,
    #[serde(default)]
    pub module: PlannedConfiguration,
}

#[derive(Deserialize)]
struct PlannedVariable {
    #[serde(default)]
    sensitive: bool,
}

impl PlannedConfiguration {
    pub(super) fn is_sensitive_variable(&self, name: &Name) -> bool {
        self.variables.get(name).is_some_and(|variable| variable.sensitive)
    }
}
