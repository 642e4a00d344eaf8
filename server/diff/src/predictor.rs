//! Decides what the plan of the head does to each instance in the state.

use std::cell::RefCell;
use std::collections::BTreeSet;

use foreplan_analysis::{
    AddressStep, Argument, Config, Declaration, EDITED, Each, Expansion, FilePattern, InstanceKey, Location,
    PlannedChange, Proposal, Root, State, created_first, edit_at,
};
use foreplan_schemas::changes;
use foreplan_syntax::{ExprKind, Name};
use foreplan_value::{Event, Fingerprints, Marks, Site, Step, Trail, Value, ValueAssumption, fingerprint};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::PlanAction;
use crate::address::{BlockAddress, block_at, is_determined, type_of, without_keys};
use crate::arguments::{Difference, differences};
use crate::collision::{self, Collision};
use crate::edits::Edits;
use crate::ignore::{keep, keep_computed};
use crate::moves::Refactorings;
use crate::repair::{Essence, place_of};
use crate::state::{Applied, Object};

pub(crate) const UNAVAILABLE_MODULE: &str =
    "the module is not available, so this entry represents all of its resources";
pub(crate) const UNDETERMINED_KEYS: &str = "its instances cannot be determined from the configuration";

pub(crate) struct Predictor<'a> {
    pub state: Applied,
    pub prints: &'a Fingerprints,
    edits: &'a Edits,
    pub refactorings: Refactorings,
    /// The `moved` block that moves each object, by the object's index.
    pub movers: FxHashMap<usize, Location>,
    by_address: FxHashMap<Vec<AddressStep>, usize>,
    /// The instances that the state has of each block.
    keys: FxHashMap<BlockAddress, FxHashSet<InstanceKey>>,
    pub observed: RefCell<Observations>,
    /// The paths that cannot be determined, each with the first expression that names it.
    pub named_files: RefCell<FxHashMap<FilePattern, Site>>,
}

/// What was recorded while the head was planned.
#[derive(Default)]
pub(crate) struct Observations {
    pub resources: Vec<ResourceChange>,
    pub blocks: FxHashMap<BlockAddress, PlannedBlock>,
    /// The changed calls whose module is not available, each with the names of the arguments that differ.
    pub unavailable_calls: Vec<(Vec<AddressStep>, BTreeSet<Name>)>,
    /// The arguments that differ, and that cannot be evaluated in one version or in both.
    pub failed_arguments: Vec<(Vec<AddressStep>, Name, Site)>,
}

pub(crate) struct PlannedBlock {
    /// The instance keys. None if they cannot be listed.
    pub keys: Option<FxHashSet<InstanceKey>>,
    /// If the keys cannot be listed, a fingerprint of the block and of what it reads.
    pub unlisted: Option<u64>,
    /// The trail of its `count` or `for_each`.
    pub repetition: Trail,
    pub header: Site,
    /// The trail from the edit to its instances.
    pub cause: Trail,
    pub is_protected: bool,
}

pub(crate) struct ResourceChange {
    pub address: Vec<AddressStep>,
    /// The index of its object in the state.
    pub object: Option<usize>,
    /// None if the plan does not change it.
    pub action: Option<PlanAction>,
    pub uncertainty: Option<String>,
    /// The differences that decide the action come first.
    pub differences: Vec<Difference>,
    pub cause: Trail,
    pub header: Site,
    pub is_triggered: bool,
    pub creates_first: bool,
    pub collision: Option<Collision>,
    /// The new configuration, if the instance is created or changed.
    pub config: Option<Config>,
    /// Set if the instance is not in the state, with the [place](place_of) that it is created in.
    pub essence: Option<(Essence, u64)>,
}

impl<'a> Predictor<'a> {
    pub fn new(mut state: Applied, prints: &'a Fingerprints, edits: &'a Edits, root: &Root) -> Self {
        let refactorings = Refactorings::under(root);
        let movers = refactorings.apply(root, &mut state.objects);
        state.objects.iter_mut().for_each(retype);
        let by_address = state.objects.iter().map(|object| object.address.clone()).zip(0..).collect();
        let mut keys: FxHashMap<BlockAddress, FxHashSet<InstanceKey>> = FxHashMap::default();
        for Object { address, .. } in &state.objects {
            (0..address.len()).for_each(|depth| {
                _ = keys.entry(block_at(address, depth)).or_default().insert(address[depth].1.clone())
            });
        }
        Predictor {
            state,
            prints,
            edits,
            refactorings,
            movers,
            by_address,
            keys,
            observed: RefCell::default(),
            named_files: RefCell::default(),
        }
    }

    /// Whether an address, or one that the state has for the same blocks, has a key that only the real plan knows.
    fn may_exist(&self, address: &[AddressStep]) -> bool {
        let has_undetermined =
            |depth| self.keys.get(&block_at(address, depth)).is_some_and(|keys| !keys.iter().all(is_determined));
        (0..address.len()).any(has_undetermined)
    }

    fn unchanged(&self, address: &[AddressStep], declaration: &Declaration) -> ResourceChange {
        ResourceChange {
            address: address.to_vec(),
            object: self.by_address.get(address).copied(),
            action: None,
            uncertainty: (!address.iter().all(|(_, key)| is_determined(key))).then(|| UNDETERMINED_KEYS.into()),
            differences: Vec::new(),
            cause: Trail::EMPTY,
            header: declaration.block().site(),
            is_triggered: false,
            creates_first: is_on(declaration, "create_before_destroy"),
            collision: None,
            config: None,
            essence: None,
        }
    }

    /// Records the arguments that cannot be evaluated. They compare equal to any value, and could hide an edit.
    fn note_failures(&self, address: &[AddressStep], configs: [&Config; 2]) {
        let [old, new] = configs.map(|config| {
            let mut failed = Vec::new();
            config.for_each_leaf(None, &mut |leaf| {
                failed.extend(self.prints.holds_failure(&leaf.argument.value).then(|| leaf.argument.clone()));
            });
            failed
        });
        let is_in = |all: &[Argument], argument: &Argument| all.iter().any(|it| it.name == argument.name);
        let is_edited = |it: &Argument| it.value.marks().contains(EDITED);
        let differing =
            new.iter().find(|it| !is_in(&old, it) || is_edited(it)).or(old.iter().find(|it| !is_in(&new, it)));
        let failed = differing.map(|argument| (address.to_vec(), argument.name.clone(), argument.site));
        self.observed.borrow_mut().failed_arguments.extend(failed);
    }

    /// Plans an instance whose address is not in the state.
    fn new_instance(&self, mut resource: ResourceChange, premise: &Trail) -> PlannedChange {
        let address = &resource.address;
        if (0..address.len()).any(|depth| self.state.unlisted.contains_key(&block_at(address, depth))) {
            return PlannedChange::kept(fingerprint(address));
        }
        let is_unsure = self.may_exist(address) || premise.has(Marks::ASSUMED);
        resource.uncertainty = resource.uncertainty.take().or(is_unsure.then(|| UNDETERMINED_KEYS.into()));
        let is_new = |depth: &usize| {
            self.keys.get(&block_at(address, *depth)).is_none_or(|keys| !keys.contains(&address[*depth].1))
        };
        let Observations { blocks, resources, .. } = &mut *self.observed.borrow_mut();
        let cause = (0..address.len())
            .find(is_new)
            .and_then(|depth| blocks.get(&block_at(address, depth)))
            .map(|it| it.cause.clone());
        resource.cause = cause.unwrap_or_else(|| edit_at(resource.header, &Name::default()));
        let mut planned_change = PlannedChange { cause: cause_with_uncertainty(&resource), ..PlannedChange::default() };
        resource.action = resource.action.or(Some(PlanAction::Create));
        planned_change.object = (resource.action == Some(PlanAction::Update)).then(|| self.prints.fresh());
        resources.push(resource);
        planned_change
    }
}

impl State for Predictor<'_> {
    fn fingerprints(&self) -> &Fingerprints {
        self.prints
    }

    fn is_edited(&self, value: Site) -> bool {
        self.edits.lines_of(value).is_some()
    }

    fn edits_of(&self, files: &FilePattern, site: Site) -> Option<u64> {
        let print = self.edits.fingerprint_of(files)?;
        if !matches!(files, FilePattern::Exact(_)) {
            self.named_files.borrow_mut().entry(files.clone()).or_insert(site);
        }
        (!files.is_guess()).then_some(print)
    }

    fn has_only_json_layout_edits(&self, files: &FilePattern) -> bool {
        self.edits.change_only_json_layout(files)
    }

    fn trusts_defaults(&self) -> bool {
        self.state.trusts_defaults
    }

    fn hides(&self, address: &str) -> bool {
        self.state.hidden.contains(address)
    }

    fn resource(&self, proposal: Proposal) -> PlannedChange {
        let Proposal {
            address, declaration, module, plan, each, config, provider, trigger, is_imported, ignored, ..
        } = proposal;
        let mut resource = self.unchanged(&address, declaration);
        let Some(object) = resource.object.map(|index| &self.state.objects[index]) else {
            if is_imported {
                resource.action = Some(PlanAction::Update);
                resource.uncertainty = Some(
                    "it is imported, and Foreplan cannot compare the existing object with the configuration".into(),
                );
            }
            resource.essence = Some((Essence::of(Some(plan), config), place_of(self.prints, config, provider)));
            resource.config = Some(config.clone());
            return self.new_instance(resource, &each.premise);
        };

        let mut kept = config.clone();
        ignored.iter().for_each(|path| keep(&object.config, &mut kept, path));
        plan.shape().inspect(|shape| keep_computed(&object.config, &mut kept, shape));
        self.note_failures(&address, [&object.config, &kept]);
        let mut found = differences(self.prints, plan, object, &kept, provider);
        found.retain(|it| !ignored.iter().any(|path| path.len() <= 1 && path.iter().all(|name| *name == it.argument)));
        found.sort_by_key(|it| (!it.replaces, it.uncertainty.is_some(), !it.trail.has(EDITED)));
        let is_sure = |it: &Difference| it.replaces && it.uncertainty.is_none();
        let trigger = trigger.filter(|(_, cause)| match found.first() {
            Some(first) if first.replaces => !is_sure(first) && !cause.has(Marks::ASSUMED),
            _ => true,
        });
        let is_retyped = type_of(&object.applied_at) != type_of(&address);
        let (action, uncertainty, site, name, trail) = match (trigger, found.first()) {
            (Some((site, cause)), _) => {
                let uncertainty = cause
                    .has(Marks::ASSUMED)
                    .then(|| "`replace_triggered_by` depends on another change that is not certain".into());
                resource.is_triggered = true;
                (PlanAction::Replace, uncertainty, site, Name::new_static("replace_triggered_by"), cause)
            }
            (None, Some(first)) => {
                let action = if first.replaces { PlanAction::Replace } else { PlanAction::Update };
                let uncertainty = first.uncertainty.map(|why| format!("`{}`: {why}", first.path));
                let is_converted =
                    is_retyped && changes::renamed_by_move(type_of(&object.applied_at), type_of(&address)).is_none();
                let uncertainty =
                    uncertainty.or(is_converted.then(|| "the provider converts it from another resource type".into()));
                (
                    action,
                    uncertainty,
                    first.site.unwrap_or(resource.header),
                    first.argument.clone(),
                    first.trail.clone(),
                )
            }
            (None, None) => {
                *config = kept;
                self.observed.borrow_mut().resources.push(resource);
                return PlannedChange::kept(object.fingerprint());
            }
        };
        let event = Event::Argument { address: plan.address.clone(), name: name.clone() };
        let edited = if trail.has(EDITED) { trail.only(EDITED) } else { edit_at(site, &name) };
        resource.cause = edited.hop(&Step { site, event });
        if action == PlanAction::Replace {
            resource.creates_first |= created_first(module).contains_key(&plan.index);
            resource.collision = collision::of(plan, config, &found).filter(|_| resource.creates_first);
        }
        resource.action = Some(action);
        resource.uncertainty =
            uncertainty.or(resource.uncertainty).or(each.premise.has(Marks::ASSUMED).then(|| UNDETERMINED_KEYS.into()));
        resource.config = Some(config.clone());

        let mut planned_change = PlannedChange::default();
        (planned_change.cause, planned_change.before) =
            (cause_with_uncertainty(&resource), Some((object.fingerprint(), object.config.clone())));
        // Without a schema, a replacement is only a guess, and would make everything that reads the resource uncertain.
        if action == PlanAction::Update || plan.kind.is_none() && !resource.is_triggered {
            planned_change.object = Some(object.fingerprint());
            let updated = found.iter().filter(|it| !it.is_only_marked);
            let sure: BTreeSet<&Name> =
                updated.clone().filter(|it| it.uncertainty.is_none()).map(|it| &it.argument).collect();
            let unsure = found.iter().filter(|it| it.uncertainty.is_some() && !sure.contains(&it.argument));
            planned_change.updated = Vec::from_iter(updated.map(|it| it.argument.clone()).collect::<BTreeSet<Name>>());
            planned_change.unsure = Vec::from_iter(unsure.map(|it| it.argument.clone()).collect::<BTreeSet<Name>>());
            *config = kept;
        } else {
            // A replacement uses the new values even of ignored arguments.
            let is_ignored = |argument: &&mut Argument| {
                ignored.iter().any(|path| path.first().is_none_or(|it| *it == argument.name))
            };
            config
                .arguments
                .iter_mut()
                .filter(is_ignored)
                .for_each(|it| it.value = it.value.clone().with(&planned_change.cause));
        }
        self.observed.borrow_mut().resources.push(ResourceChange { differences: found, ..resource });
        planned_change
    }

    /// Assumes that the module's outputs do not change. Otherwise everything that reads them would be uncertain.
    fn unseen_module(
        &self,
        address: &[AddressStep],
        call: &Declaration,
        each: &Each,
        mut config: Config,
    ) -> PlannedChange {
        let mut resource = self.unchanged(address, call);
        let Some(object) = resource.object.map(|index| &self.state.objects[index]) else {
            resource.uncertainty = Some(UNAVAILABLE_MODULE.into());
            resource.essence = Some((Essence::of(None, &config), place_of(self.prints, &config, &Config::default())));
            resource.config = Some(config);
            return self.new_instance(resource, &each.premise);
        };
        let mut planned_change = PlannedChange::kept(object.fingerprint());
        config.arguments.retain(|argument| !crate::arguments::is_never_settled(&argument.value));
        let is_same = |name: &Name| {
            let [old, new] =
                [&object.config, &config].map(|config| config.argument(name).map(|argument| &argument.value));
            old.zip(new).map_or(old.is_none_or(Value::holds_unknown) && new.is_none(), |(old, new)| {
                self.prints.compare(old, new) == foreplan_value::Likeness::Same
            })
        };
        let observed = &mut *self.observed.borrow_mut();
        let names = config.arguments.iter().chain(&object.config.arguments).map(|argument| &argument.name);
        let changed: BTreeSet<Name> = names.filter(|name| !is_same(name)).cloned().collect();
        if !changed.is_empty() || self.hides(&without_keys(address)) {
            let edited = Some(config.trail().only(EDITED)).filter(|trail| !trail.is_empty());
            planned_change.cause =
                edited.unwrap_or_else(|| edit_at(resource.header, &Name::default())).join(&assumed(resource.header));
            observed.unavailable_calls.push((address.to_vec(), changed));
        }
        observed.resources.push(resource);
        planned_change
    }

    fn block(&self, Expansion { module, name, declaration, repetition, keys, .. }: Expansion) -> Option<Trail> {
        let site = repetition.map_or(declaration.block().site(), |repetition| repetition.site);
        let edited = repetition.map(|it| it.value.trail.only(EDITED)).filter(|trail| !trail.is_empty());
        let step = repetition.map(|it| {
            let address = without_keys(&[module, &[(name.clone(), crate::address::NO_KEY)]].concat());
            Step { site, event: Event::Argument { address: address.into(), name: Name::new_static(it.by.keyword()) } }
        });
        let cause = edited.zip(step).map_or_else(|| edit_at(site, &Name::default()), |(trail, step)| trail.hop(&step));
        let (address, unlisted) = ((module.to_vec(), name), keys.as_ref().err().copied());
        let keys = keys.ok().map(FxHashSet::from_iter);
        let lost = self.keys.get(&address).zip(keys.as_ref()).filter(|(old, new)| !old.is_subset(new));
        let lost =
            lost.map(
                |(old, new)| {
                    if old.iter().chain(new).all(is_determined) { cause.clone() } else { cause.join(&assumed(site)) }
                },
            );
        let is_protected = is_on(declaration, "prevent_destroy");
        let (header, repetition) = (declaration.block().site(), repetition.map(|it| it.value.trail.clone()));
        let block =
            PlannedBlock { keys, unlisted, repetition: repetition.unwrap_or_default(), header, cause, is_protected };
        self.observed.borrow_mut().blocks.insert(address, block);
        lost
    }
}

fn is_on(declaration: &Declaration, flag: &str) -> bool {
    declaration.lifecycle(flag).is_some_and(|it| matches!(it.value.kind, ExprKind::Bool(true)))
}

fn assumed(site: Site) -> Trail {
    ValueAssumption::stated(site, Name::new_static("it changes"))
}

fn cause_with_uncertainty(resource: &ResourceChange) -> Trail {
    if resource.uncertainty.is_some() { resource.cause.join(&assumed(resource.header)) } else { resource.cause.clone() }
}

/// Adapts the arguments of an object that a `moved` block moves to another resource type.
fn retype(object: &mut Object) {
    let Some([from, to]) = changes::renamed_by_move(type_of(&object.applied_at), type_of(&object.address)) else {
        return;
    };
    for argument in object.config.arguments.iter_mut().filter(|argument| argument.name == from) {
        argument.name = to.into();
        argument.value = argument.value.entries().map_or_else(|| argument.value.clone(), Value::object);
    }
}
