//! A module evaluated with one set of inputs.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

use foreplan_syntax::Name;
use foreplan_value::{Site, Trail, Value};
use parking_lot::Mutex;

use super::arguments::Arguments;
use super::context::Cost;
use super::reuse::Recorded;
use super::waits::Pending;
use super::{ActionPlan, Argument, CallPlan, Config, Failure, ImportPlan, ResourcePlan};
use crate::{Dependencies, ModuleNode, Target};

/// An evaluated module instance. Each slot corresponds to the module's table of the same name, and is filled on first
/// use.
#[derive(Debug)]
pub struct Instance {
    pub node: Arc<ModuleNode>,
    /// Equal for two instances that evaluate alike, unless a file that one of them read has changed.
    pub(super) key: u64,
    pub(super) inputs: Inputs,
    pub(super) variables: Slots<Value>,
    pub(super) locals: Slots<Recorded<Value>>,
    pub(super) resources: Slots<Recorded<Arc<ResourcePlan>>>,
    pub(super) calls: Slots<CallPlan>,
    pub(super) providers: Slots<Config>,
    pub(super) each_output: Slots<Recorded<Value>>,
    /// The object of all outputs. It is null for a root, except for a unit that is planned against a state.
    pub outputs: Value,
    pub imports: Vec<ImportPlan>,
    pub actions: Vec<ActionPlan>,
    /// The files that `file()` and its like read here and below.
    pub(super) dependencies: Dependencies,
    /// Of all that is here and below.
    pub(super) cost: Cost,
    pub(super) notices: Mutex<Vec<Notice>>,
    /// An object that fails is evaluated again after each edit, so reuse loses none.
    pub(super) failures: Mutex<BTreeMap<Site, Failure>>,
}

type Slots<T> = Box<[OnceLock<T>]>;

/// All that a caller hands down.
#[derive(Debug, Default)]
pub(super) struct Inputs {
    /// Shared with the instance of the next plan, if an edit leaves them all alone.
    pub arguments: Arc<Arguments>,
    /// What the `depends_on` of the enclosing calls does to a data source in here.
    pub waits: Trail,
    /// What is pending upstream of each argument, if anything in here can wait for it.
    pub upstream: Vec<(Name, Pending)>,
    /// Likewise for the `count` and `for_each` of the enclosing calls, which are upstream of all that is in here.
    pub enclosing: Pending,
    /// Only in a plan against a state, where no two instances are alike.
    pub address: Vec<super::AddressStep>,
    /// Its counterpart in a saved plan.
    pub saved_module: Option<crate::SavedModuleId>,
    /// Empty unless the plan is against a state, or a value in the module is computed from a provider block.
    pub providers: Vec<(crate::ProviderName, Arc<Config>)>,
    pub wanted_outputs: super::wanted_outputs::WantedOutputs,
}

/// A limit was reached, and what lies past it is opaque.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Notice {
    pub site: Site,
    pub message: String,
}

impl Instance {
    pub(super) fn new(node: Arc<ModuleNode>, inputs: Inputs, key: u64) -> Instance {
        fn slots<T>(count: usize) -> Slots<T> {
            std::iter::repeat_with(OnceLock::new).take(count).collect()
        }
        let module = &node.module;
        Instance {
            variables: slots(module.variables.len()),
            locals: slots(module.locals.len()),
            resources: slots(module.resources.len()),
            calls: slots(module.calls.len()),
            providers: slots(module.providers.len()),
            each_output: slots(module.outputs.len()),
            outputs: Value::null(foreplan_value::Type::Dynamic),
            imports: Vec::new(),
            actions: Vec::new(),
            failures: Mutex::default(),
            dependencies: Dependencies::default(),
            cost: Cost::default(),
            notices: Mutex::default(),
            node,
            key,
            inputs,
        }
    }

    pub fn resources(&self) -> impl Iterator<Item = &ResourcePlan> {
        self.resources.iter().filter_map(OnceLock::get).map(|(plan, _)| &**plan)
    }

    pub fn resource(&self, index: usize) -> Option<&ResourcePlan> {
        self.resources.get(index)?.get().map(|(plan, _)| &**plan)
    }

    pub fn calls(&self) -> impl Iterator<Item = &CallPlan> {
        self.calls.iter().filter_map(OnceLock::get)
    }

    pub fn provider(&self, index: usize) -> Option<&Config> {
        self.providers.get(index)?.get()
    }

    /// The outputs that have been evaluated.
    pub fn output_values(&self) -> impl Iterator<Item = (&Name, &Value)> {
        let slots = self.node.module.outputs.keys().zip(&self.each_output);
        slots.filter_map(|(name, slot)| Some((name, &slot.get()?.0)))
    }

    pub fn children(&self) -> impl Iterator<Item = &Arc<Instance>> {
        self.calls().flat_map(|call| &call.instances).filter_map(|each| each.module.as_ref())
    }

    /// None unless something has asked for it.
    pub(super) fn value_of(&self, target: Target) -> Option<&Value> {
        match target {
            Target::Variable(index) => self.variables[index].get(),
            Target::Local(index) => self.locals[index].get().map(|(value, _)| value),
            Target::Resource(index) => self.resource(index)?.values.whole.get(),
            Target::Call(index) => self.calls[index].get().map(|call| &call.value),
        }
    }

    /// One for each place. Empty in an update plan.
    pub fn failures(&self) -> Vec<Failure> {
        self.failures.lock().values().cloned().collect()
    }

    pub fn notices(&self) -> Vec<Notice> {
        self.notices.lock().clone()
    }
}

impl Inputs {
    pub(super) fn argument(&self, name: &Name) -> Option<&Argument> {
        self.arguments.get(name)
    }

    pub(super) fn fingerprint(&self, hasher: &mut impl Hasher) {
        (&self.arguments, &self.waits, &self.upstream, &self.enclosing, &self.address, self.saved_module).hash(hasher);
        self.wanted_outputs.hash(hasher);
        self.providers
            .iter()
            .for_each(|(name, settings)| (name, super::provider_settings::digest(settings)).hash(hasher));
    }
}
