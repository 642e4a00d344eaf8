//! Evaluates a root as Terraform's plan would.
//!
//! The create plan starts from an empty state, and contains unknown values. In the update plan everything exists, so
//! those values are opaque instead. The trail of such a value records which ordinary changes make it unknown, leave it
//! stale, or really change it.

mod action;
mod arguments;
mod call;
mod called;
mod changes;
mod conditions;
mod config;
mod context;
mod data;
mod evaluator;
mod failure;
mod frames;
mod guard;
mod identity;
mod ignore;
mod import;
mod instance;
mod members;
mod named_files;
mod object;
mod other_state;
mod outputs;
mod parts;
mod policy;
mod provider_settings;
mod repetition;
mod resource;
mod resource_values;
mod reuse;
mod saved;
mod selector;
mod selector_uses;
mod state;
mod triggers;
mod unevaluated;
mod validation;
mod variable;
mod waits;
mod wanted_outputs;

use std::sync::Arc;

use foreplan_syntax::{Expr, Name};
use foreplan_value::{Error, FileId, Value};
use rustc_hash::FxHashSet;

use crate::{Reader, Root};
pub use action::ActionPlan;
pub use call::{CallInstance, CallPlan};
pub(crate) use called::{Call, Called, Sink};
pub use changes::Changes;
pub use config::{Argument, Config, Leaf, Nested};
use context::Context;
use evaluator::Evaluator;
pub(crate) use evaluator::start_time;
pub use failure::{Cause, Failure};
pub use frames::Frame;
pub use guard::{GuardResult, verdict, verdict_on_fault, verdict_on_tests};
pub use ignore::ignored_paths;
pub use import::ImportPlan;
pub use instance::{Instance, Notice};
pub use other_state::StateReader;
pub use parts::{for_each_part, possible_unknowns, unknowns};
pub use policy::{PolicyMistake, PolicyMistakeKind, policy_mistake};
pub use repetition::{Each, Repeat, Repetition};
pub use resource::{ResourceInstance, ResourcePlan};
pub use saved::{Mismatch, MismatchKind, NeedlessReplacement, SavedChange};
pub use selector::{Evidence, Selector, SelectorValue, selector_values};
pub use state::{AddressStep, EDITED, Expansion, InstanceKey, PlannedChange, Proposal, State, edit_at};
pub use validation::Validation;

/// The state that a plan starts from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Phase {
    /// The state is empty.
    Create,
    /// The first apply has been made.
    Update,
    /// The root's [saved plan](crate::SavedPlan) gives the state and the changes.
    Saved,
}

/// A root, evaluated in one phase.
#[derive(Debug)]
pub struct Plan {
    pub root: Arc<Root>,
    pub phase: Phase,
    pub instance: Arc<Instance>,
    /// In a saved plan, the variables, local values and data sources that may have changed.
    changed_sources: saved::ChangedSources,
    flipped: Option<Name>,
}

impl Plan {
    /// What an `earlier` plan of this root and phase evaluated from the same text and the same values is reused.
    pub fn new(reader: &Reader, root: &Arc<Root>, phase: Phase, earlier: Option<&Plan>) -> Plan {
        Plan::evaluate_root(reader, root, phase, None, earlier)
    }

    /// Whether it ran into the limit on instances or on steps, so that it is both incomplete and slow to make again.
    pub fn is_cut_short(&self) -> bool {
        !self.instance.cost.is_within_limits()
    }

    /// Plans again with one root variable changed: a boolean is negated, and a number is increased by one.
    pub fn with_switch_flipped(&self, reader: &Reader, variable: &Name) -> Plan {
        Plan::evaluate_root(reader, &self.root, self.phase, Some(variable.clone()), Some(self))
    }

    fn evaluate_root(
        reader: &Reader,
        root: &Arc<Root>,
        phase: Phase,
        flipped: Option<Name>,
        earlier: Option<&Plan>,
    ) -> Plan {
        let context = Context::new(reader.store, root, phase, flipped.as_ref());
        let earlier = earlier.filter(|it| it.phase == phase && phase != Phase::Saved && root.evaluates_like(&it.root));
        let earlier = earlier.map(|plan| &*plan.instance).inspect(|instance| context.remember(instance));
        let wanted_outputs = (phase == Phase::Update).then(|| vec![false; root.tree.module.outputs.len()].into());
        let inputs = instance::Inputs { wanted_outputs, ..Default::default() };
        let instance = context.evaluate(Instance::new(root.tree.clone(), inputs, 0), earlier);
        reader.depend_on(&instance.dependencies);
        Plan { root: root.clone(), phase, instance, changed_sources: context.sources.changed.take(), flipped }
    }

    /// How many expressions fail, of those that a create plan evaluates. Each counts once for each instance of its module.
    pub fn failed_expressions(&self) -> usize {
        let (mut pending, mut seen, mut count) = (vec![&self.instance], FxHashSet::default(), 0);
        while let Some(instance) = pending.pop() {
            count += instance.failures.lock().len();
            pending.extend(instance.children().filter(|child| seen.insert(Arc::as_ptr(child))));
        }
        count
    }

    /// The object of the root's outputs.
    pub(crate) fn outputs(&self, reader: &Reader) -> Value {
        let context = Context::new(reader.store, &self.root, self.phase, self.flipped.as_ref());
        let evaluator = Evaluator::new(&context, &self.instance, None);
        let outputs = evaluator.outputs();
        reader.depend_on(&evaluator.reader.dependencies());
        outputs
    }

    /// The value that an expression would have in one of this plan's module instances.
    pub fn evaluate(
        &self,
        reader: &Reader,
        instance: &Instance,
        expr: &Expr,
        file: FileId,
        bindings: &[(Name, Value)],
    ) -> Result<Value, Error> {
        let context = Context::new(reader.store, &self.root, self.phase, self.flipped.as_ref());
        foreplan_value::evaluate(expr, file, &Evaluator::new(&context, instance, None).for_a_question(), bindings)
    }
}
