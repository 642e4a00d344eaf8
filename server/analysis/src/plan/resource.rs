//! Plans a `resource`, `data` or `ephemeral` block.

use std::sync::{Arc, OnceLock};

use foreplan_schemas::Mode;
use foreplan_schemas::faults::{self, Fault};
use foreplan_schemas::quirks::Quirk;
use foreplan_syntax::Name;
use foreplan_value::{Change, Event, Marks, PlannedEvent, Trail, Value};

use super::data::Read;
use super::evaluator::Evaluator;
use super::saved::{SavedChange, planned};
use super::waits::Pending;
use super::{Changes, Config, Each, Repeat, Repetition, ignore, reuse};
use crate::{Exposure, ProviderChoice, ResourceType, Shape};

/// A `resource`, `data` or `ephemeral` block with its instances.
#[derive(Debug, Clone)]
pub struct ResourcePlan {
    /// In the module's table of resources.
    pub index: usize,
    pub address: Name,
    pub mode: Mode,
    pub provider: Option<Arc<ProviderChoice>>,
    /// None without a schema.
    pub kind: Option<Arc<ResourceType>>,
    pub repetition: Option<Repetition>,
    pub instances: Vec<ResourceInstance>,
    /// An `import` block adopts it, so it may exist before the first apply.
    pub is_imported: bool,
    /// The settings of its provider block, if an attribute is computed from them.
    pub(super) provider_settings: Option<Arc<Config>>,
    pub(super) pending: Pending,
    pub(super) values: super::resource_values::ResourceValues,
    /// For the `replace_triggered_by` that name it.
    pub(super) reasons: OnceLock<super::triggers::Reasons>,
    pub(super) faults: OnceLock<Box<[&'static Fault]>>,
    pub(super) is_sound: OnceLock<bool>,
}

#[derive(Debug, Clone)]
pub struct ResourceInstance {
    pub each: Each,
    pub config: Config,
    /// Those of all the leaves of `config`.
    pub marks: Marks,
    /// Empty except for a managed resource in the update plan.
    pub changes: Changes,
    /// Only in the evaluation of a saved plan that has this instance.
    pub saved: Option<SavedChange>,
    pub(super) read: Option<Read>,
    pub(super) other_state: Option<Arc<super::other_state::FollowedState>>,
    /// Only in a plan against a state.
    pub(super) planned: Option<super::PlannedChange>,
    /// The attributes that follow, wholly or in part, from the configuration.
    pub(super) computed: OnceLock<Box<[(Name, Value)]>>,
}

impl ResourcePlan {
    pub fn shape(&self) -> Option<&Shape> {
        self.kind.as_ref().map(|kind| &kind.shape)
    }

    /// Whether the provider's validation lets each instance pass. `validate` is asked only once, also if later plans
    /// reuse this one, so it may look at nothing but this block and its provider.
    pub fn is_sound(&self, validate: impl FnOnce() -> bool) -> bool {
        *self.is_sound.get_or_init(validate)
    }

    /// The faults that automated testing found in the version in use.
    pub fn faults(&self) -> &[&'static Fault] {
        let exposed = |provider: &ProviderChoice| {
            let mut faults = faults::of(provider.schema?.source(), crate::resource_kind(&self.address));
            faults.retain(|fault| provider.exposure(&fault.versions) >= Exposure::Assumed);
            Some(faults.into())
        };
        self.faults.get_or_init(|| self.provider.as_deref().and_then(exposed).unwrap_or_default())
    }

    /// The quirks that a permitted version of the provider has.
    pub fn quirks(&self) -> impl Iterator<Item = (&'static Quirk, Exposure)> {
        let quirks = self.kind.iter().flat_map(|kind| &kind.quirks);
        let exposure = |quirk: &Quirk| self.provider.as_ref().map_or(Exposure::No, |choice| choice.exposure_to(quirk));
        quirks.map(move |quirk| (*quirk, exposure(quirk))).filter(|(_, exposure)| *exposure != Exposure::No)
    }
}

impl ResourceInstance {
    /// Why this data source is read only during apply, if it is.
    pub fn deferral(&self) -> Option<&Trail> {
        match &self.read {
            Some(Read::Deferred(trail)) => Some(trail),
            _ => None,
        }
    }
}

impl Evaluator<'_> {
    pub(super) fn plan_resource(&self, index: usize) -> ResourcePlan {
        let module = self.module();
        let (name, declaration) = module.resources.get_index(index).expect("the index is of this module");
        let address = self.instance.node.address_of(name);
        let provider = self.context.root.providers.of_resource(module, index).cloned();
        let kind = provider.as_ref().and_then(|provider| provider.resource_type(name));
        let shape = kind.as_ref().map(|kind| &kind.shape);
        let (repetition, instances) = self.repeat_with_saved_keys(declaration, &address, || self.saved_keys(name));

        let tracks_changes = self.is_update() && name.mode == Mode::Managed;
        let ignored = if tracks_changes { ignore::ignored_paths(declaration) } else { Vec::new() };
        let waits = (name.mode == Mode::Data && !instances.is_empty()).then(|| self.waits_of(index, &address));
        waits.iter().for_each(|waits| self.recorder.note(reuse::Read::Waits(index, waits.clone())));
        let instance = |each: Each| {
            self.context.store.unwind_if_cancelled();
            let mut config = self.in_instance(&each, || self.config_of(declaration, shape, &each.bindings));
            let saved = self.saved_instance(name, &each.key);
            // A new object gets the values even of ignored arguments.
            let ignored = if saved.is_some_and(|it| it.creates()) { &[][..] } else { &ignored };
            ignored.iter().for_each(|path| ignore::ignore(&mut config, shape, path));
            let untraced = || planned(declaration.block().site(), &address, PlannedEvent::Untraced);
            self.saved_plan()
                .zip(saved)
                .into_iter()
                .for_each(|(plan, it)| self.fill_from(plan, it, &mut config, untraced()));
            let read = waits.as_ref().map(|waits| match saved {
                Some(saved) => self.saved_read(saved, &config, waits, untraced()),
                None => self.read(&config, waits),
            });
            let (saved, changes) = match saved {
                Some(saved) if tracks_changes => {
                    let (saved, changes) = self.saved_change(saved, (declaration, &address), &mut config, &each);
                    (Some(saved), changes)
                }
                Some(saved) => (Some(SavedChange::of_read(saved, read.as_ref())), Changes::default()),
                None if tracks_changes && self.supposes_changes() => {
                    (None, self.changes_of(declaration, &address, shape, &mut config, &each, ignored))
                }
                None => (None, Changes::default()),
            };
            let other_state = self.follow_state(index, &config);
            let (marks, planned, computed) = (config.marks(), None, OnceLock::new());
            ResourceInstance { marks, each, config, changes, saved, read, other_state, planned, computed }
        };
        let instances: Vec<ResourceInstance> = instances.into_iter().map(instance).collect();
        let provider_settings = self.settings_read_by(index);
        let is_imported = self.context.root.imported.contains(&address);
        let (mode, (pending, values, reasons, faults, is_sound)) = (name.mode, Default::default());
        let plan = ResourcePlan {
            index,
            address,
            mode,
            provider,
            kind,
            repetition,
            instances,
            is_imported,
            provider_settings,
            pending,
            values,
            reasons,
            faults,
            is_sound,
        };
        match self.context.state {
            Some(state) => self.with_planned_changes(state, plan),
            None => ResourcePlan { pending: self.pending_of(&plan), ..plan },
        }
    }

    fn with_planned_changes(&self, state: &dyn super::State, mut plan: ResourcePlan) -> ResourcePlan {
        let mut instances = std::mem::take(&mut plan.instances);
        let (name, declaration) = self.module().resources.get_index(plan.index).expect("the index is of this module");
        let all = instances.iter().map(|it| &it.each);
        let lost = name
            .is_managed()
            .then(|| self.expanded((&name.to_string().into(), declaration), plan.repetition.as_ref(), all));
        for instance in &mut instances {
            instance.planned = Some(match plan.mode {
                Mode::Managed => self.planned_change_of(state, &plan, instance),
                _ => super::PlannedChange::kept(self.lookup_fingerprint(state, &plan, &instance.config)),
            });
        }
        let causes =
            instances.iter().flat_map(|it| &it.planned).map(|planned| &planned.cause).filter(|cause| !cause.is_empty());
        let pending = causes.cloned().map(Pending::creation).chain(lost).collect();
        ResourcePlan { instances, pending, ..plan }
    }

    fn pending_of(&self, plan: &ResourcePlan) -> Pending {
        if plan.mode != Mode::Managed {
            return Pending::default();
        }
        if self.saved_plan().is_some() {
            return self.saved_pending(plan);
        }
        if !self.is_update() {
            let premise_of_change = |ResourceInstance { each, config, .. }: &ResourceInstance| {
                let is_imported = plan.is_imported && self.context.root.imported.may_cover(&plan.address, &each.key);
                Some(if is_imported {
                    each.premise.join(&self.change_on_import(plan, config)?)
                } else {
                    each.premise.clone()
                })
            };
            return plan.instances.iter().filter_map(premise_of_change).map(Pending::creation).collect();
        }
        let changes = plan.instances.iter().map(|instance| Pending::of_changes(&instance.changes));
        changes.chain([self.growth(plan.repetition.as_ref(), plan.instances.len(), &plan.address)]).collect()
    }

    /// A block that is repeated over a number or a collection may gain an instance. One that a switch turns on may not.
    pub(super) fn growth(&self, repetition: Option<&Repetition>, instances: usize, address: &Name) -> Pending {
        let can_grow = |repetition: &&Repetition| {
            let is_given = repetition.value.trail.has(Marks::CHANGES);
            self.supposes_changes()
                && repetition.by != Repeat::Enabled
                && (instances > 1 || (instances == 1 && is_given))
        };
        let grow = |repetition: &Repetition| {
            let event = Event::Change(Change::Grow { address: address.clone() });
            Pending { growth: Trail::origin(Marks::CHANGES, repetition.site, event), ..Pending::default() }
        };
        repetition.filter(can_grow).map(grow).unwrap_or_default()
    }
}
