//! A plan that Terraform or OpenTofu has made, as `show -json` prints it.

mod configuration;
mod format;
mod instance;
mod part;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use aho_corasick::AhoCorasick;
use foreplan_syntax::Name;
use foreplan_value::{Engine, Value};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use semver::Version;
use serde_json::Value as Json;

use crate::{Address, Key, Module, ResourceName};
pub(crate) use configuration::{PlannedBlock, PlannedConfiguration};
pub use format::{MAX_PLAN_BYTES, SHOW_COMMAND};
pub use instance::{SavedAction, SavedInstance};
pub use part::SavedPart;

/// A shorter string is too likely to occur in another one by chance.
const MIN_SECRET_LENGTH: usize = 4;

/// It holds secrets in clear text, so it has no derived `Debug` and is never written anywhere.
pub struct SavedPlan {
    /// The folder of the root that it was made for. The plan does not say which that is, so it is empty at first.
    pub folder: PathBuf,
    /// In the order of the plan.
    pub instances: Vec<Arc<SavedInstance>>,
    pub(crate) engine: Option<Engine>,
    pub(crate) engine_version: Option<Version>,
    /// False if the plan may leave out instances, as it does with `-target`.
    pub(crate) is_complete: bool,
    pub(crate) configuration: PlannedConfiguration,
    variables: FxHashMap<Name, Json>,
    /// The instances of modules. The first is the root.
    modules: Vec<SavedModule>,
    secrets: OnceLock<Option<AhoCorasick>>,
}

type ByKey<T> = IndexMap<Key, T, FxBuildHasher>;

#[derive(Default)]
struct SavedModule {
    resources: FxHashMap<ResourceName, ByKey<Arc<SavedInstance>>>,
    calls: FxHashMap<Name, ByKey<SavedModuleId>>,
}

/// An instance of a module in a saved plan. The default is the root.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct SavedModuleId(usize);

impl SavedPlan {
    /// The error is a clause that names the cause, and says what to run. It never quotes the file.
    pub fn parse(bytes: &[u8]) -> Result<SavedPlan, String> {
        format::parse(bytes)
    }

    /// How many top-level blocks a module shares with the root module of the plan, and how many that has in all.
    pub fn blocks_shared_with(&self, module: &Module) -> (usize, usize) {
        let PlannedConfiguration { resources, module_calls, .. } = &self.configuration;
        let names: FxHashSet<String> = module.resources.keys().map(ToString::to_string).collect();
        let shared = resources.iter().filter(|it| names.contains(it.address.as_str())).count()
            + module_calls.keys().filter(|name| module.calls.contains_key(*name)).count();
        (shared, resources.len() + module_calls.len())
    }

    fn add(&mut self, instance: SavedInstance) {
        let instance = self.instances.push_mut(Arc::new(instance)).clone();
        let (Address { calls, resource: Some((name, key)) }, false) = (&instance.address, instance.is_deposed) else {
            return;
        };
        let mut module = SavedModuleId::default();
        for (call, key) in calls {
            let next = SavedModuleId(self.modules.len());
            module = *self.modules[module.0].calls.entry(call.clone()).or_default().entry(key.clone()).or_insert(next);
            self.modules.extend((module == next).then(SavedModule::default));
        }
        let block = self.modules[module.0].resources.entry(name.clone()).or_default();
        block.entry(key.clone()).or_insert_with(|| instance.clone());
    }

    pub(crate) fn block(&self, module: SavedModuleId, name: &ResourceName) -> Option<&ByKey<Arc<SavedInstance>>> {
        self.modules[module.0].resources.get(name)
    }

    pub(crate) fn call(&self, module: SavedModuleId, name: &Name) -> Option<&ByKey<SavedModuleId>> {
        self.modules[module.0].calls.get(name)
    }

    /// The instances in a module and in the modules below it.
    pub(crate) fn instances_under(&self, module: SavedModuleId) -> Vec<&Arc<SavedInstance>> {
        let (mut pending, mut all) = (vec![module], Vec::new());
        while let Some(SavedModuleId(index)) = pending.pop() {
            all.extend(self.modules[index].resources.values().flat_map(ByKey::values));
            pending.extend(self.modules[index].calls.values().flat_map(ByKey::values));
        }
        all
    }

    pub(crate) fn variables(&self) -> impl Iterator<Item = (&Name, Value)> {
        self.variables.iter().map(|(name, json)| (name, Value::from_json(json)))
    }

    /// Whether a text contains a value that the plan marks as sensitive somewhere. Providers copy such values to
    /// attributes that have no mark.
    pub(crate) fn repeats_secret(&self, text: &str) -> bool {
        let collect = || {
            let mut found = FxHashSet::default();
            let sensitive = self.variables.iter().filter(|(name, _)| self.configuration.is_sensitive_variable(name));
            sensitive.for_each(|(_, json)| SavedPart::sensitive(json).collect_secrets(&mut found));
            for instance in self.instances.iter().filter(|it| it.has_sensitive_part()) {
                [instance.before(), instance.after()].iter().for_each(|part| part.collect_secrets(&mut found));
            }
            AhoCorasick::new(found.into_iter().filter(|it| it.len() >= MIN_SECRET_LENGTH)).ok()
        };
        self.secrets.get_or_init(collect).as_ref().is_none_or(|secrets| secrets.is_match(text))
    }
}

impl std::fmt::Debug for SavedPlan {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "SavedPlan({})", self.folder.display())
    }
}

/// Each load is another plan.
impl PartialEq for SavedPlan {
    fn eq(&self, other: &SavedPlan) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for SavedPlan {}
