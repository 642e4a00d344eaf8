//! The state that all module instances of one plan share: the finished instances, and the amount of work done.

use std::cell::{Cell, RefCell};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::{Add, Sub};
use std::sync::Arc;

use foreplan_syntax::Name;
use foreplan_value::Site;
use foreplan_value::limits::PLAN_STEPS;
use rustc_hash::{FxHashMap, FxHashSet};

use super::evaluator::Evaluator;
use super::instance::Inputs;
use super::{Instance, Phase};
use crate::{ModuleNode, Root, Store, limits};

pub(super) struct Context<'a> {
    pub store: &'a Store,
    pub root: &'a Root,
    pub phase: Phase,
    pub flipped: Option<&'a Name>,
    /// The value of `terraform.workspace`, if it is known.
    pub workspace: Option<&'a Name>,
    pub is_validation: bool,
    /// The module at the top gets its inputs as from a caller, and nobody asks what else may fail in it.
    pub is_called: bool,
    pub state: Option<&'a dyn super::State>,
    pub sources: super::saved::Sources,
    /// How many objects wait for the one that is being evaluated.
    pub depth: Cell<usize>,
    pub steps: Cell<usize>,
    /// The expressions that found the plan's steps used up. No further instance tries them again.
    pub given_up: RefCell<FxHashSet<Site>>,
    block_instances: Cell<usize>,
    instances: RefCell<FxHashMap<u64, Arc<Instance>>>,
}

/// What counts against a plan's limits. A result that is reused costs it again, so that reuse moves no limit.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Cost {
    instances: usize,
    steps: usize,
}

impl<'a> Context<'a> {
    pub fn new(store: &'a Store, root: &'a Root, phase: Phase, flipped: Option<&'a Name>) -> Self {
        let (depth, steps, given_up, block_instances, instances) = Default::default();
        Context {
            store,
            root,
            phase,
            flipped,
            workspace: root.workspace.as_ref(),
            is_validation: false,
            is_called: false,
            state: None,
            sources: Default::default(),
            depth,
            steps,
            given_up,
            block_instances,
            instances,
        }
    }

    pub fn for_validation(self) -> Self {
        Context { is_validation: true, workspace: None, ..self }
    }

    pub fn for_a_called_module(self) -> Self {
        Context { is_called: true, workspace: None, ..self }
    }

    pub fn against(self, state: &'a dyn super::State) -> Self {
        Context { state: Some(state), ..self }
    }

    /// Whether an object depends only on what it is recorded to read, and not on the instance that it is in.
    pub fn shares_objects(&self) -> bool {
        self.state.is_none() && self.phase != Phase::Saved && !self.is_validation
    }

    /// Prepares for another plan. The limits are reset, and the existing instances can be reused.
    pub fn start_over(&self) {
        self.steps.set(0);
        self.block_instances.set(0);
        self.given_up.borrow_mut().clear();
    }

    /// Makes what is still valid below an instance of an earlier plan available for reuse.
    pub fn remember(&self, earlier: &Instance) {
        for child in earlier.children() {
            let is_current = self.store.is_current(&child.dependencies);
            if !is_current || self.instances.borrow_mut().insert(child.key, child.clone()).is_none() {
                self.remember(child);
            }
        }
    }

    /// `earlier` stood in the same place in an earlier plan.
    pub fn instantiate(&self, node: &Arc<ModuleNode>, inputs: Inputs, earlier: Option<&Instance>) -> Arc<Instance> {
        let mut hasher = DefaultHasher::new();
        (self.root.fingerprint, self.phase, node.fingerprint).hash(&mut hasher);
        self.workspace.filter(|_| node.reads_workspace).hash(&mut hasher);
        inputs.fingerprint(&mut hasher);
        let key = hasher.finish();
        if let Some(known) = self.instances.borrow().get(&key) {
            self.pay(known.cost);
            return known.clone();
        }
        let instance = self.evaluate(Instance::new(node.clone(), inputs, key), earlier);
        self.instances.borrow_mut().insert(key, instance.clone());
        instance
    }

    pub fn evaluate(&self, mut instance: Instance, earlier: Option<&Instance>) -> Arc<Instance> {
        self.store.unwind_if_cancelled();
        if !self.is_called {
            self.store.count_evaluation();
        }
        let before = self.cost();
        let earlier = earlier.filter(|earlier| earlier.node.path == instance.node.path);
        let evaluator = Evaluator::new(self, &instance, earlier);
        let module = evaluator.module();
        // Providers come first: a module that `default_tags` reads must not be met half evaluated.
        if self.state.is_some() || instance.node.reads_providers {
            module.providers.keys().for_each(|name| _ = evaluator.provider_settings(name));
        }
        if self.state.is_none() {
            (0..module.providers.len()).for_each(|index| evaluator.provider(index));
        }
        (0..module.calls.len()).for_each(|index| _ = evaluator.call(index));
        (0..module.resources.len()).for_each(|index| _ = evaluator.resource(index));
        let is_root = instance.node.address.is_empty();
        // Other units read the outputs of a unit.
        let are_outputs_read = !is_root || self.state.is_some() && self.root.unit.is_some();
        let outputs = are_outputs_read.then(|| evaluator.outputs());
        let (imports, actions) = (evaluator.imports(), evaluator.actions());
        if self.phase == Phase::Create && !self.is_called && self.state.is_none() {
            evaluator.evaluate_the_unread();
            is_root.then(|| evaluator.outputs());
            evaluator.check_conditions();
        }
        instance.dependencies = evaluator.reader.dependencies();
        instance.outputs = outputs.unwrap_or(instance.outputs);
        (instance.imports, instance.actions) = (imports, actions);
        instance.cost = self.cost() - before;
        Arc::new(instance)
    }

    pub fn cost(&self) -> Cost {
        Cost { instances: self.block_instances.get(), steps: self.steps.get() }
    }

    pub fn pay(&self, cost: Cost) {
        let total = self.cost() + cost;
        self.block_instances.set(total.instances);
        self.steps.set(total.steps);
    }

    /// Counts instances against the limits. Returns false once the plan exceeds a limit.
    pub fn spend(&self, instances: usize) -> bool {
        self.pay(Cost { instances, steps: 0 });
        self.cost().is_within_limits()
    }
}

impl Cost {
    pub fn is_within_limits(self) -> bool {
        self.instances <= limits::PLAN_INSTANCES && self.steps <= PLAN_STEPS
    }
}

impl Add for Cost {
    type Output = Cost;

    fn add(self, other: Cost) -> Cost {
        Cost {
            instances: self.instances.saturating_add(other.instances),
            steps: self.steps.saturating_add(other.steps),
        }
    }
}

impl Sub for Cost {
    type Output = Cost;

    fn sub(self, other: Cost) -> Cost {
        Cost {
            instances: self.instances.saturating_sub(other.instances),
            steps: self.steps.saturating_sub(other.steps),
        }
    }
}
