//! Evaluates a root with the values and the actions of a saved plan.
//!
//! It is the update plan with the plan's real changes in place of the ordinary ones, so the marks keep their meaning.
//! A value has [`Marks::CHANGES`] if it really changes, and [`Marks::NEEDLESSLY_UNKNOWN`] if nothing but the order of
//! the work makes it unknown. What is unknown in the plan is unknown here too, with [`Marks::UNKNOWN`] as in the create plan.

mod causes;
mod mismatch;
mod needless;
mod overlay;
mod sources;

use std::sync::Arc;

use foreplan_schemas::Mode;
use foreplan_syntax::{Block, Name};
use foreplan_value::{Change, Event, Marks, PlannedEvent, Site, Step, Trail};

use super::data::Read;
use super::evaluator::Evaluator;
use super::waits::{Pending, is_retagging};
use super::{Config, Phase, ResourcePlan};
use crate::{Key, ResourceName, SavedAction, SavedInstance, SavedModuleId, SavedPlan, resource_kind};
pub use mismatch::{Mismatch, MismatchKind};
pub use needless::NeedlessReplacement;
pub(super) use overlay::Overlay;
pub(super) use sources::{ChangedSources, Sources};

/// The marks of a cause, and of a known value that differs from the stored one.
pub(super) const CHANGED: Marks = Marks::CHANGES.union(Marks::PLANNED);
/// The marks that say that a value is not known.
pub(super) const NOT_KNOWN: Marks = Marks::UNKNOWN.union(Marks::TURNS_UNKNOWN).union(Marks::NEEDLESSLY_UNKNOWN);

/// The action of an instance, with its reasons.
#[derive(Debug, Clone)]
pub struct SavedChange {
    pub instance: Arc<SavedInstance>,
    /// The routes to the action have [`Marks::PLANNED`]. It is empty if there is no action.
    pub cause: Trail,
}

impl SavedChange {
    pub(super) fn of_read(instance: &Arc<SavedInstance>, read: Option<&Read>) -> SavedChange {
        let cause = match read {
            Some(Read::Deferred(trail)) => trail.recast(Marks::TURNS_UNKNOWN | Marks::IMPURE, CHANGED),
            _ => Trail::EMPTY,
        };
        SavedChange { instance: instance.clone(), cause }
    }
}

pub(super) fn planned(site: Site, address: &Name, event: PlannedEvent) -> Step {
    Step { site, event: Event::Change(Change::Planned { address: address.clone(), event }) }
}

pub(super) fn origin(marks: Marks, Step { site, event }: Step) -> Trail {
    Trail::origin(marks, site, event)
}

impl<'a> Evaluator<'a> {
    pub(super) fn saved_plan(&self) -> Option<&'a SavedPlan> {
        self.context.root.saved_plan.as_deref().filter(|_| self.context.phase == Phase::Saved)
    }

    fn saved_module(&self) -> Option<(&'a SavedPlan, SavedModuleId)> {
        self.saved_plan().zip(self.instance.saved_module())
    }

    fn saved_instances(&self, name: &ResourceName) -> impl Iterator<Item = &'a Arc<SavedInstance>> + use<'a> {
        self.saved_module().and_then(|(plan, module)| plan.block(module, name)).into_iter().flat_map(|it| it.values())
    }

    pub(super) fn saved_instance(&self, name: &ResourceName, key: &Key) -> Option<&'a Arc<SavedInstance>> {
        let (plan, module) = self.saved_module()?;
        plan.block(module, name)?.get(key).filter(|instance| instance.is_configured())
    }

    pub(super) fn saved_call(&self, index: usize, key: &Key) -> Option<SavedModuleId> {
        let (plan, module) = self.saved_module()?;
        plan.call(module, &self.module().calls.keys()[index])?.get(key).copied()
    }

    /// The keys that a resource has after the apply.
    pub(super) fn saved_keys(&self, name: &ResourceName) -> Vec<Key> {
        self.saved_instances(name).filter(|it| it.is_configured()).map(|it| it.address.key().clone()).collect()
    }

    pub(super) fn saved_keys_of_call(&self, index: usize) -> Vec<Key> {
        let Some((plan, module)) = self.saved_module() else { return Vec::new() };
        let all = plan.call(module, &self.module().calls.keys()[index]).into_iter().flatten();
        let is_configured = |id: SavedModuleId| plan.instances_under(id).iter().any(|it| it.is_configured());
        all.filter(|(_, id)| is_configured(**id)).map(|(key, _)| key.clone()).collect()
    }

    /// What a data source that depends on this block waits for.
    pub(super) fn saved_pending(&self, plan: &ResourcePlan) -> Pending {
        let (name, declaration) = self.module().resources.get_index(plan.index).expect("the index is of this module");
        let changes = || plan.instances.iter().filter_map(|it| it.saved.as_ref());
        let causes =
            |action| changes().filter(|it| it.instance.action == action).map(|it| &it.cause).collect::<Trail>();
        let mut pending = Pending {
            creation: None,
            updates: causes(SavedAction::Update),
            replacements: causes(SavedAction::Replace),
            growth: causes(SavedAction::Create),
        };
        // Whatever waits for a block that is new as a whole may well read what it makes.
        if changes().all(|it| it.instance.action == SavedAction::Create) {
            pending.replacements = std::mem::take(&mut pending.growth);
        }
        if self.saved_instances(name).any(|it| it.action == SavedAction::Delete) {
            let step = planned(declaration.block().site(), &plan.address, PlannedEvent::LosesInstance);
            pending.growth = pending.growth.join(&origin(CHANGED, step));
        }
        pending.with_unknown_results()
    }

    /// The same for the call of a module that is not available.
    pub(super) fn saved_pending_of_call(&self, index: usize, address: &Name) -> Option<Pending> {
        let (plan, module) = self.saved_module()?;
        let instances = plan.call(module, &self.module().calls.keys()[index]).into_iter().flat_map(|it| it.values());
        let mut changes = instances.flat_map(|id| plan.instances_under(*id));
        let has_change = changes.any(|it| !matches!(it.action, SavedAction::None | SavedAction::Read));
        let step = planned(self.module().calls[index].block().site(), address, PlannedEvent::ChangesInside);
        let updates = if has_change { origin(CHANGED, step) } else { Trail::EMPTY };
        Some(Pending { updates, ..Pending::default() }.with_unknown_results())
    }

    /// When the plan reads a data source, and the trail of its results.
    pub(super) fn saved_read(&self, saved: &SavedInstance, config: &Config, waits: &Trail, header: Step) -> Read {
        let (own, mut arguments) = (Name::from(saved.address.without_keys().to_string()), Trail::EMPTY);
        config.for_each_leaf(None, &mut |leaf| {
            let step = planned(leaf.argument.site, &own, PlannedEvent::Unknown(leaf.path[0].clone()));
            let trail = leaf.trail();
            arguments = arguments.join(&if trail.has(Marks::UNKNOWN) { trail.hop(&step) } else { trail });
        });
        let arguments = arguments.without(Marks::HIDDEN | Marks::MISPLANNED | Marks::OF_THE_WHOLE);
        if saved.action != SavedAction::Read {
            return Read::AtPlan(arguments.without(NOT_KNOWN));
        }
        let mut trail = arguments.join(waits);
        if !trail.has(Marks::UNKNOWN) {
            trail = trail.join(&origin(Marks::UNKNOWN | Marks::TURNS_UNKNOWN | Marks::PLANNED, header));
        }
        let kind = saved.address.resource.as_ref().map_or("", |(name, _)| &name.kind);
        let is_data = |address: &str| address.rsplit('.').nth(2) == Some("data");
        let is_looked_up = |step: &&Step| match &step.event {
            Event::Change(change @ Change::Planned { address, event })
                if !is_retagging(change) && !is_data(address) =>
            {
                let other = resource_kind(address);
                *event == PlannedEvent::ChangesInside
                    && !foreplan_schemas::conventions::is_independent_of_resources(kind)
                    || !other.is_empty() && (kind.starts_with(other) || other.starts_with(kind))
            }
            _ => false,
        };
        // It may find something else if the apply changes a resource of the type that it looks up.
        let changed = waits.steps(Marks::TURNS_UNKNOWN).into_iter().find(is_looked_up);
        Read::Deferred(changed.map_or(trail.clone(), |step| trail.join(&origin(Marks::CHANGES, step.clone()))))
    }
}

impl Pending {
    /// In a saved plan, waiting for a change makes the results unknown at once.
    fn with_unknown_results(self) -> Pending {
        let has_change = [&self.updates, &self.replacements, &self.growth].iter().any(|it| !it.is_empty());
        Pending { creation: has_change.then_some(Trail::EMPTY), ..self }
    }
}

impl super::Plan {
    /// What the saved plan has for a top-level block in one instance of a module: a resource, or all that a call leads to.
    pub fn saved_instances_of(&self, module: &super::Instance, block: &Block) -> Vec<&Arc<SavedInstance>> {
        let Some((plan, id)) = self.root.saved_plan.as_ref().zip(module.saved_module()) else { return Vec::new() };
        match (ResourceName::of(block), block.label(0).filter(|_| block.kind.text == "module")) {
            (Some(name), _) => plan.block(id, &name).into_iter().flat_map(|all| all.values()).collect(),
            (_, Some(name)) => {
                plan.call(id, name).into_iter().flatten().flat_map(|(_, id)| plan.instances_under(*id)).collect()
            }
            _ => Vec::new(),
        }
    }
}

impl super::Instance {
    fn saved_module(&self) -> Option<SavedModuleId> {
        if self.node.address.is_empty() { Some(SavedModuleId::default()) } else { self.inputs.saved_module }
    }
}

impl super::ResourceInstance {
    /// What a saved plan does to it. None in any other plan, and if the saved plan does not have it.
    pub fn saved_action(&self) -> Option<SavedAction> {
        Some(self.saved.as_ref()?.instance.action)
    }
}

impl ResourcePlan {
    pub(super) fn is_managed(&self) -> bool {
        self.mode == Mode::Managed
    }
}
