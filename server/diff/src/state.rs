//! Records the state that applying the base would produce, from a plan in which everything exists.

use std::cell::{Cell, RefCell};
use std::path::Path;
use std::sync::Arc;

use foreplan_analysis::{
    AddressStep, Config, Declaration, Each, Expansion, FilePattern, Location, PlannedChange, Proposal, ResourceType,
    Root, State,
};
use foreplan_syntax::Name;
use foreplan_value::{Fingerprints, Site, Trail, fingerprint};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::address::BlockAddress;
use crate::edits::Edits;
use crate::predictor::Predictor;
use crate::root::ComparedRoots;

#[derive(Default)]
pub(crate) struct Applied {
    /// The base version of the root. None if the root is new.
    pub root: Option<Arc<Root>>,
    pub objects: Vec<Object>,
    pub blocks: FxHashMap<BlockAddress, AppliedBlock>,
    /// The blocks whose instances cannot be listed, each with a fingerprint of the block and of what it reads.
    pub unlisted: FxHashMap<BlockAddress, u64>,
    /// The calls whose module is available in only one version. Both versions treat them as unavailable.
    pub hidden: FxHashSet<Name>,
    pub trusts_defaults: bool,
}

pub(crate) struct AppliedBlock {
    pub header: Location,
    /// The trail of its `count` or `for_each`.
    pub repetition: Trail,
}

/// An instance of a resource, or of a module that is not available.
pub(crate) struct Object {
    /// The address after all moves.
    pub address: Vec<AddressStep>,
    pub applied_at: Vec<AddressStep>,
    pub config: Config,
    pub provider: Config,
    /// Its schema in the provider version of the base.
    pub kind: Option<Arc<ResourceType>>,
}

impl Object {
    pub fn fingerprint(&self) -> u64 {
        fingerprint(&self.applied_at)
    }
}

pub(crate) struct StateRecorder<'a> {
    prints: &'a Fingerprints,
    edits: &'a Edits,
    state: RefCell<Applied>,
    names_an_edit: Cell<bool>,
    /// The paths that might name an edited file, each with the first expression that uses it.
    pub named_files: RefCell<FxHashMap<FilePattern, Site>>,
}

impl<'a> StateRecorder<'a> {
    pub fn new(prints: &'a Fingerprints, edits: &'a Edits, versions: &ComparedRoots, trusts_defaults: bool) -> Self {
        let calls = |root: &Root| -> FxHashMap<Name, bool> {
            let children =
                root.tree.all().into_iter().flat_map(|node| node.children.iter().zip(0..).map(move |it| (node, it)));
            children.map(|(node, (child, index))| (node.call_address(index), child.is_ok())).collect()
        };
        let (old, new) = (versions.old.as_deref().map(calls).unwrap_or_default(), calls(&versions.new));
        let hidden = old.into_iter().filter(|(address, was_available)| {
            new.get(address).is_some_and(|is_available| is_available != was_available)
        });
        let state = Applied {
            root: versions.old.clone(),
            hidden: hidden.map(|it| it.0).collect(),
            trusts_defaults,
            ..Applied::default()
        };
        StateRecorder {
            prints,
            edits,
            state: RefCell::new(state),
            names_an_edit: Cell::new(false),
            named_files: RefCell::default(),
        }
    }

    /// Whether a data source or a function names an edited file, even if it could not be read, or lists its folder.
    pub fn names_an_edit(&self) -> bool {
        self.names_an_edit.get()
    }

    pub fn into_predictor(self, head: &Root) -> Predictor<'a> {
        Predictor::new(self.state.into_inner(), self.prints, self.edits, head)
    }

    fn record(
        &self,
        address: &[AddressStep],
        config: Config,
        provider: Config,
        kind: Option<Arc<ResourceType>>,
    ) -> PlannedChange {
        let object = Object { address: address.to_vec(), applied_at: address.to_vec(), config, provider, kind };
        PlannedChange::kept(self.state.borrow_mut().objects.push_mut(object).fingerprint())
    }
}

impl State for StateRecorder<'_> {
    fn fingerprints(&self) -> &Fingerprints {
        self.prints
    }

    fn is_edited(&self, _: Site) -> bool {
        false
    }

    fn edits_of(&self, files: &FilePattern, site: Site) -> Option<u64> {
        match self.edits.fingerprint_of(files) {
            Some(_) if files.is_guess() => _ = self.named_files.borrow_mut().entry(files.clone()).or_insert(site),
            found => self.names_an_edit.update(|names_one| names_one || found.is_some()),
        }
        None
    }

    fn lists(&self, folder: &Path) {
        self.names_an_edit.update(|names_one| names_one || self.edits.change_listing_of(folder));
    }

    fn trusts_defaults(&self) -> bool {
        self.state.borrow().trusts_defaults
    }

    fn hides(&self, address: &str) -> bool {
        self.state.borrow().hidden.contains(address)
    }

    fn resource(&self, proposal: Proposal) -> PlannedChange {
        self.record(&proposal.address, proposal.config.clone(), proposal.provider.clone(), proposal.plan.kind.clone())
    }

    fn unseen_module(&self, address: &[AddressStep], _: &Declaration, _: &Each, config: Config) -> PlannedChange {
        self.record(address, config, Config::default(), None)
    }

    fn block(&self, Expansion { module, name, declaration, repetition, keys, .. }: Expansion) -> Option<Trail> {
        let (state, block, address) = (&mut *self.state.borrow_mut(), declaration.block(), (module.to_vec(), name));
        state.unlisted.extend(keys.err().map(|print| (address.clone(), print)));
        let repetition = repetition.map(|it| it.value.trail.clone()).unwrap_or_default();
        state.blocks.insert(address, AppliedBlock { header: block.location_of(block.header()), repetition });
        None
    }
}
