//! Plans a root against a state. The code that compares two versions of the files provides that state.
//!
//! It is the create plan, but for what the state says of each instance: what exists has opaque values with
//! fingerprints, and only what is created, replaced or recomputed is unknown. A value that comes from an edit bears
//! [`EDITED`], and one that depends on a change which is not certain has [`Marks::ASSUMED`].

use std::sync::Arc;

use foreplan_syntax::Name;
use foreplan_value::{Change, Event, Fingerprints, Marks, Site, Trail, Value, fingerprint};

use super::context::Context;
use super::evaluator::Evaluator;
use super::instance::Inputs;
use super::waits::Pending;
use super::{Config, Each, Instance, Phase, Plan, Repetition, ResourceInstance, ResourcePlan};
use crate::{Declaration, FilePattern, Key, Reader, Root};

/// Marks values that an edit affects. It reuses the mark for stale attributes, which a plan against a state does not
/// need.
pub const EDITED: Marks = Marks::STALE;

/// A module call or a resource, as in `module.network` or `aws_vpc.main`, with the key of one instance.
pub type AddressStep = (Name, InstanceKey);

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum InstanceKey {
    Known(Key),
    /// By the fingerprint of the key, or of all that it may be.
    Symbolic(u64),
}

pub trait State {
    fn fingerprints(&self) -> &Fingerprints;

    /// Whether the attribute that has this expression as its value is new or edited.
    fn is_edited(&self, value: Site) -> bool;

    /// A fingerprint of the edits of the files that the expression at `site` may read. None if there are none.
    fn edits_of(&self, files: &FilePattern, site: Site) -> Option<u64>;

    /// Whether each edited file that matches is JSON in which only the white space has changed.
    fn has_only_json_layout_edits(&self, _files: &FilePattern) -> bool {
        false
    }

    /// Says that `fileset` lists a folder.
    fn lists(&self, _folder: &std::path::Path) {}

    /// Whether a root variable that is given no value has its default. If not, it is opaque.
    fn trusts_defaults(&self) -> bool;

    /// Whether the module at an address is to be taken as one that cannot be seen.
    fn hides(&self, address: &str) -> bool;

    /// What becomes of one instance of a managed resource. It may put the stored values in place of ignored ones.
    fn resource(&self, proposal: Proposal) -> PlannedChange;

    /// Likewise for an instance of a module that cannot be seen.
    /// `config` has its inputs, and what its source, its version and its providers evaluate to.
    fn unseen_module(&self, address: &[AddressStep], call: &Declaration, each: &Each, config: Config) -> PlannedChange;

    /// Reports the instances of a resource or a call, or None if the plan cannot determine them. It is called before
    /// any of the instances is planned. Returns the cause if the block loses an instance.
    fn block(&self, block: Expansion) -> Option<Trail>;
}

pub struct Proposal<'a> {
    pub address: Vec<AddressStep>,
    pub module: &'a crate::Module,
    pub declaration: &'a Declaration,
    /// It has no instances yet.
    pub plan: &'a ResourcePlan,
    pub each: &'a Each,
    pub config: &'a mut Config,
    /// What its provider block sets for every resource.
    pub provider: &'a Config,
    /// The cause, if `replace_triggered_by` fires, with the site of that list.
    pub trigger: Option<(Site, Trail)>,
    pub is_imported: bool,
    /// The paths in its `ignore_changes`. The empty one is all.
    pub ignored: Vec<Vec<Name>>,
}

pub struct Expansion<'a> {
    pub module: &'a [AddressStep],
    pub name: Name,
    pub declaration: &'a Declaration,
    pub repetition: Option<&'a Repetition>,
    /// If they cannot be listed, a fingerprint of the block and of all that it reads.
    pub keys: Result<Vec<InstanceKey>, u64>,
}

/// What the plan does to an instance that it has.
#[derive(Debug, Clone, Default)]
pub struct PlannedChange {
    /// The fingerprint of the object in the state. None if it is created or replaced.
    pub object: Option<u64>,
    /// The way from the edit. Empty if the plan leaves it alone.
    pub cause: Trail,
    /// The top-level arguments that are updated.
    pub updated: Vec<Name>,
    /// Those among them that may turn out the same.
    pub unsure: Vec<Name>,
    /// What the state has, for an instance that is updated or replaced.
    pub before: Option<(u64, Config)>,
}

impl PlannedChange {
    pub fn kept(object: u64) -> PlannedChange {
        PlannedChange { object: Some(object), ..PlannedChange::default() }
    }
}

/// Starts the trail of an edit.
pub fn edit_at(site: Site, name: &Name) -> Trail {
    Trail::origin(EDITED, site, Event::Change(Change::Edit { address: Name::default(), argument: name.clone() }))
}

impl Plan {
    /// Plans a root against a state. The state is consulted for each instance before anything reads that instance.
    pub fn against(reader: &Reader, root: &Arc<Root>, state: &dyn State) -> Plan {
        root.unit.iter().for_each(|unit| state.fingerprints().adopt(&unit.fingerprints));
        let context = Context::new(reader.store, root, Phase::Create, None).against(state);
        let instance = context.evaluate(Instance::new(root.tree.clone(), Inputs::default(), 0), None);
        reader.depend_on(&instance.dependencies);
        Plan { root: root.clone(), phase: Phase::Create, instance, changed_sources: Default::default(), flipped: None }
    }
}

impl<'a> Evaluator<'a> {
    pub(super) fn prints(&self) -> Option<&'a Fingerprints> {
        self.context.state.map(State::fingerprints)
    }

    /// Keeps the fingerprints of a value through a conversion.
    pub(super) fn carried(&self, from: &Value, to: Value) -> Value {
        match self.prints() {
            Some(prints) => prints.carry(from, to),
            None => to,
        }
    }

    /// For a value that is the same in both plans if `source` is.
    pub(super) fn made_from(&self, value: Value, source: impl std::hash::Hash) -> Value {
        match self.prints() {
            Some(prints) => prints.complete(value, fingerprint(source)),
            None => value,
        }
    }

    pub(super) fn failed(&self, value: Value) -> Value {
        match self.prints() {
            Some(prints) => prints.fail(value),
            None => value,
        }
    }

    /// `site` is that of an attribute's value.
    pub(super) fn as_edited(&self, value: Value, site: Site) -> Value {
        let is_edited = self.context.state.is_some_and(|state| state.is_edited(site));
        if is_edited { value.with(&edit_at(site, &Name::default())) } else { value }
    }

    pub(super) fn address_with(&self, name: &Name, each: &Each, repetition: Option<&Repetition>) -> Vec<AddressStep> {
        let own = (name.clone(), self.key_of(each, repetition));
        self.instance.inputs.address.iter().cloned().chain([own]).collect()
    }

    fn key_of(&self, each: &Each, repetition: Option<&Repetition>) -> InstanceKey {
        let key = each.bindings.iter().find_map(|(_, binding)| binding.get("key"));
        match (&each.key, self.prints(), key.as_ref().or(repetition.map(|it| &it.value))) {
            (Key::Opaque, Some(prints), Some(source)) => InstanceKey::Symbolic(prints.of(source)),
            _ => InstanceKey::Known(each.key.clone()),
        }
    }

    /// What is pending because a block loses an instance.
    pub(super) fn expanded<'e>(
        &self,
        (name, declaration): (&Name, &Declaration),
        repetition: Option<&Repetition>,
        instances: impl Iterator<Item = &'e Each>,
    ) -> Pending {
        let Some(state) = self.context.state else { return Pending::default() };
        let keys = match repetition.is_some_and(Repetition::fails) {
            true => Err(self.block_fingerprint(state, name, declaration)),
            false => Ok(instances.map(|it| self.key_of(it, repetition)).collect()),
        };
        let module = &self.instance.inputs.address;
        let cause = state.block(Expansion { module, name: name.clone(), declaration, repetition, keys });
        cause.map(Pending::creation).unwrap_or_default()
    }

    pub(super) fn planned_change_of(
        &self,
        state: &dyn State,
        plan: &ResourcePlan,
        instance: &mut ResourceInstance,
    ) -> PlannedChange {
        let (name, declaration) = self.module().resources.get_index(plan.index).expect("the index is of this module");
        let ResourceInstance { each, config, .. } = instance;
        state.resource(Proposal {
            module: self.module(),
            address: self.address_with(&name.to_string().into(), each, plan.repetition.as_ref()),
            provider: &self.provider_settings(&self.module().provider_of(plan.index)),
            trigger: self.fired_trigger(declaration, each),
            is_imported: plan.is_imported && self.context.root.imported.may_cover(&plan.address, &each.key),
            ignored: super::ignore::ignored_paths(declaration),
            declaration,
            plan,
            each,
            config,
        })
    }

    /// A data source gives the same if it is asked the same, wherever it stands. It may read the files that it names.
    pub(super) fn lookup_fingerprint(&self, state: &dyn State, plan: &ResourcePlan, config: &Config) -> u64 {
        let mut files = Vec::new();
        config
            .for_each_leaf(None, &mut |leaf| files.extend(self.edits_of_files_in(std::slice::from_ref(leaf.argument))));
        let provider = self.provider_settings(&self.module().provider_of(plan.index));
        let place = Config { arguments: provider.arguments.clone(), ..Config::default() };
        let kind = &self.module().resources.keys()[plan.index].kind;
        fingerprint((kind, [config, &place].map(|it| it.fingerprint(state.fingerprints(), None)), files))
    }
}

impl Config {
    /// Of what is written, or of one argument or kind of block.
    pub fn fingerprint(&self, prints: &Fingerprints, only: Option<&Name>) -> u64 {
        let counts = |name: &Name| only.is_none_or(|only| only == name);
        let set = self.arguments.iter().filter(|it| counts(&it.name) && !it.value.is_null());
        let mut parts: Vec<(&Name, u64)> = set.map(|it| (&it.name, prints.of(&it.value))).collect();
        for block in self.blocks.iter().filter(|block| counts(&block.name)) {
            parts.extend(block.bodies.iter().map(|(body, _)| (&block.name, body.fingerprint(prints, None))));
            let unlisted = block.repeated_over.iter().filter(|it| it.value.is_opaque() || it.value.is_unknown());
            parts.extend(unlisted.map(|collection| (&block.name, prints.of(&collection.value))));
        }
        parts.sort_by_key(|(name, _)| *name);
        fingerprint(parts)
    }
}
