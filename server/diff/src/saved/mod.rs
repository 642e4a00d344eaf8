//! Explains the actions of a saved plan by their root causes.

mod deletions;
mod moves;
mod reasons;
mod values;

use std::sync::Arc;

use foreplan_analysis::{
    Instance, Location, ModuleNode, Plan, ResourceInstance, ResourcePlan, SavedAction, SavedInstance, Store,
};
use foreplan_schemas::Mode;
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use crate::ChangedValue;
pub use moves::SuggestedMoves;

/// One root cause, with the actions that follow from it.
#[derive(Debug)]
pub struct CauseGroup {
    pub cause: Reason,
    pub kind: CauseKind,
    pub actions: Vec<ExplainedAction>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum CauseKind {
    /// The configuration or one of its inputs has changed.
    Edit,
    /// An object was changed outside Terraform.
    Drift,
    /// A data source returns another result.
    DataSource,
    /// It is recorded in the state, or given on the command line.
    Operation,
    /// A function returns another result in each run.
    ImpureFunction,
    Unknown,
}

/// A clause, which marks code with backticks.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Reason {
    pub clause: String,
    pub location: Option<Location>,
}

#[derive(Debug)]
pub struct ExplainedAction {
    pub instance: Arc<SavedInstance>,
    /// Each is the reason for the one before it. The last is the root cause.
    pub reasons: Vec<Reason>,
    /// Further root causes that would have the same effect.
    pub other_causes: Vec<Reason>,
    /// What may lie behind the root cause. A plan does not have the old values of variables and local values.
    pub possible_causes: Vec<Reason>,
    /// The values that force the replacement, or that an update changes.
    pub values: Vec<ChangedValue>,
    /// Everything that forces the replacement is unknown, and is expected to stay the same.
    pub is_unnecessary: bool,
    pub holds_data: bool,
}

/// An instance of the saved plan, as the evaluation has it.
#[derive(Clone, Copy)]
struct Evaluated<'a> {
    block: &'a ResourcePlan,
    instance: &'a ResourceInstance,
}

pub struct PlanExplainer<'a> {
    store: &'a Store,
    plan: &'a Plan,
    evaluated: FxHashMap<*const SavedInstance, Evaluated<'a>>,
    destroys_everything: bool,
}

/// The reasons for an action, the last of which is of this kind.
type Chain = (Vec<Reason>, CauseKind);

impl<'a> PlanExplainer<'a> {
    /// `plan` is the evaluation of a saved plan.
    pub fn new(store: &'a Store, plan: &'a Plan) -> Self {
        let (mut evaluated, mut pending) = (FxHashMap::default(), Vec::<&Instance>::from([&*plan.instance]));
        while let Some(module) = pending.pop() {
            pending.extend(module.children().map(|child| &**child));
            for (block, instance) in module.resources().flat_map(|it| it.instances.iter().map(move |one| (it, one))) {
                evaluated
                    .extend(instance.saved.iter().map(|it| (Arc::as_ptr(&it.instance), Evaluated { block, instance })));
            }
        }
        let destroys_everything = !evaluated.values().any(|it| it.block.mode == Mode::Managed);
        PlanExplainer { store, plan, evaluated, destroys_everything }
    }

    pub fn instances(&self) -> &'a [Arc<SavedInstance>] {
        self.plan.root.saved_plan.as_ref().map_or(&[], |saved| &saved.instances)
    }

    /// Groups the wanted actions by root cause. The cause that destroys the most comes first.
    pub fn causes(&self, is_wanted: impl Fn(&SavedInstance) -> bool) -> Vec<CauseGroup> {
        let mut groups: IndexMap<(Reason, CauseKind), Vec<ExplainedAction>> = IndexMap::new();
        for instance in self.instances().iter().filter(|it| it.action != SavedAction::None && is_wanted(it)) {
            let (action, kind) = self.explain(instance);
            let cause = action.reasons.last().expect("every chain has a root cause").clone();
            groups.entry((cause, kind)).or_default().push(action);
        }
        let group = |((cause, kind), mut actions): (_, Vec<ExplainedAction>)| {
            actions.sort_by_key(|it| (it.instance.action, it.reasons.len()));
            CauseGroup { cause, kind, actions }
        };
        let mut groups: Vec<CauseGroup> = groups.into_iter().map(group).collect();
        let destroyed = |group: &CauseGroup| group.actions.iter().filter(|it| it.destroys()).count();
        groups.sort_by_cached_key(|group| std::cmp::Reverse(destroyed(group)));
        groups
    }

    fn explain(&self, saved: &Arc<SavedInstance>) -> (ExplainedAction, CauseKind) {
        let evaluated = self.evaluated.get(&Arc::as_ptr(saved)).copied();
        let change = evaluated.and_then(|it| it.instance.saved.as_ref());
        let mut chains = match change {
            Some(change) => self.chains_of(saved, &change.cause),
            None if saved.is_configured() => Vec::new(),
            None => vec![self.chain_of_deletion(saved)],
        }
        .into_iter();
        let (reasons, kind) = chains.next().unwrap_or_else(|| self.chain_without_source(saved));
        let action = ExplainedAction {
            instance: saved.clone(),
            other_causes: chains.filter_map(|(mut reasons, _)| reasons.pop()).collect(),
            possible_causes: change.map(|it| self.possible_causes(&it.cause)).unwrap_or_default(),
            reasons,
            values: self.changed_values(saved, evaluated),
            is_unnecessary: evaluated.is_some_and(|it| self.plan.needless_replacement(it.instance).is_some()),
            holds_data: saved
                .address
                .resource
                .iter()
                .any(|(name, _)| foreplan_schemas::changes::holds_data(&name.kind)),
        };
        (action, kind)
    }

    /// The header of the innermost block around an instance that the files have.
    fn nearest_block(&self, saved: &SavedInstance) -> Option<Location> {
        let (mut node, mut nearest): (&ModuleNode, _) = (&self.plan.root.tree, None);
        for (name, _) in &saved.address.calls {
            let Some((index, _, call)) = node.module.calls.get_full(name) else { return nearest };
            nearest = Some(call.block().location_of(call.block().header()));
            let Ok(child) = &node.children[index] else { return nearest };
            node = child;
        }
        let declaration = saved.address.resource.as_ref().and_then(|(name, _)| node.module.resources.get(name));
        declaration.map(|it| it.block().location_of(it.block().header())).or(nearest)
    }
}

impl ExplainedAction {
    pub fn address(&self) -> String {
        self.instance.address.to_string()
    }

    pub fn destroys(&self) -> bool {
        matches!(self.instance.action, SavedAction::Delete | SavedAction::Replace)
    }
}

impl CauseKind {
    pub fn name(self) -> &'static str {
        match self {
            CauseKind::Edit => "edit",
            CauseKind::Drift => "drift",
            CauseKind::DataSource => "data-source",
            CauseKind::Operation => "operation",
            CauseKind::ImpureFunction => "impure-function",
            CauseKind::Unknown => "unknown",
        }
    }
}
