//! The state that applying the base would leave, recorded from a plan of it in which everything exists.

use std::cell::RefCell;
use std::path::Path;
use std::sync::Arc;

use foreplan_analysis::{
    AddressStep, CallInstance, Config, Declaration, Expansion, Fate, Location, Proposal, Root, State,
};
use foreplan_syntax::Name;
use foreplan_value::{Fingerprints, Site, Trail, fingerprint};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::address::BlockAddress;

#[derive(Default)]
pub(crate) struct Applied {
    pub objects: Vec<Object>,
    /// The header of each block.
    pub blocks: FxHashMap<BlockAddress, Location>,
    /// Those whose instances the base does not tell.
    pub unlisted: FxHashSet<BlockAddress>,
    /// The calls whose module only one version has at hand, so that neither may look into it.
    pub hidden: FxHashSet<Name>,
}

/// An instance of a resource, or of a module that cannot be seen.
pub(crate) struct Object {
    /// After the moves.
    pub address: Vec<AddressStep>,
    pub applied_at: Vec<AddressStep>,
    pub config: Config,
    pub provider: Config,
}

impl Object {
    pub fn fingerprint(&self) -> u64 {
        fingerprint(&self.applied_at)
    }
}

pub(crate) struct Recorder<'a> {
    prints: &'a Fingerprints,
    state: RefCell<Applied>,
}

impl<'a> Recorder<'a> {
    pub fn new(prints: &'a Fingerprints, base: Option<&Arc<Root>>, head: &Root) -> Self {
        let calls = |root: &Root| -> FxHashMap<Name, bool> {
            let children =
                root.tree.all().into_iter().flat_map(|node| node.children.iter().zip(0..).map(move |it| (node, it)));
            children.map(|(node, (child, index))| (node.call_address(index), child.is_ok())).collect()
        };
        let (old, new) = (base.map(|base| calls(base)).unwrap_or_default(), calls(head));
        let hidden =
            old.into_iter().filter(|(address, was_seen)| new.get(address).is_some_and(|is_seen| is_seen != was_seen));
        Recorder {
            prints,
            state: RefCell::new(Applied { hidden: hidden.map(|it| it.0).collect(), ..Applied::default() }),
        }
    }

    pub fn into_state(self) -> Applied {
        self.state.into_inner()
    }

    fn record(&self, address: &[AddressStep], config: Config, provider: Config) -> Fate {
        let object = Object { address: address.to_vec(), applied_at: address.to_vec(), config, provider };
        Fate::kept(self.state.borrow_mut().objects.push_mut(object).fingerprint())
    }
}

impl State for Recorder<'_> {
    fn fingerprints(&self) -> &Fingerprints {
        self.prints
    }

    fn is_edited(&self, _: Site) -> bool {
        false
    }

    fn edits_under(&self, _: &Path) -> Option<u64> {
        None
    }

    fn hides(&self, address: &str) -> bool {
        self.state.borrow().hidden.contains(address)
    }

    fn resource(&self, proposal: Proposal) -> Fate {
        self.record(&proposal.address, proposal.config.clone(), proposal.provider.clone())
    }

    fn unseen_module(&self, address: &[AddressStep], call: &Declaration, instance: &CallInstance) -> Fate {
        self.record(address, call_config(call, instance), Config::default())
    }

    fn block(&self, Expansion { module, name, declaration, keys, .. }: Expansion) -> Option<Trail> {
        let (state, block, address) = (&mut *self.state.borrow_mut(), declaration.block(), (module.to_vec(), name));
        state.unlisted.extend(keys.is_none().then(|| address.clone()));
        state.blocks.insert(address, block.location_of(block.header()));
        None
    }
}

/// The inputs of a call, with its source and its version as they are written.
pub(crate) fn call_config(call: &Declaration, instance: &CallInstance) -> Config {
    let settings = ["source", "version"].into_iter().filter_map(|name| call.attribute(name));
    let settings = settings.map(|it| foreplan_analysis::Argument {
        name: it.name.text.clone(),
        site: it.site(),
        value: foreplan_value::Value::string(it.expr().text()),
        never_null: true,
        ignored: false,
    });
    Config { arguments: instance.arguments.iter().cloned().chain(settings).collect(), ..Config::default() }
}
