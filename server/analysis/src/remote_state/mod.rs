//! Follows `terraform_remote_state` and `tfe_outputs` to the root that writes the state, which is its *producer*.
//!
//! `address` compares the settings of a reader with those of a backend, `index` lists the producers of a repository,
//! and `outputs` evaluates what a producer stores.

mod address;
mod index;
mod outputs;
mod pattern;
mod producers;

use std::path::Path;
use std::sync::Arc;

use foreplan_schemas::Mode;

use crate::{Module, Reader, ResourceName, Root, Settings};
pub use address::{Match, StateAddress};
use index::StateIndex;
pub use index::modules_around;
pub(crate) use outputs::stored_outputs;
pub use producers::Producer;

const REMOTE_STATE: &str = "terraform_remote_state";
const TFE_OUTPUTS: &str = "tfe_outputs";
/// Unlike the others, this attribute leaves out the sensitive outputs.
pub(crate) const NONSENSITIVE_VALUES: &str = "nonsensitive_values";
/// The attributes under which a data source gives the outputs of another root.
pub const STATE_OUTPUT_ATTRIBUTES: [&str; 3] = [NONSENSITIVE_VALUES, "outputs", "values"];

/// Through how many states an output is followed. A fixed number ends a cycle, wherever it is entered.
const DEPTH: usize = 2;

/// What a root needs to follow its reads.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct OtherStates {
    /// A plan gets this as a value and not as a query, so that it does not depend on every file of the repository.
    index: Arc<StateIndex>,
    /// Without the inputs of the reading root.
    settings: Arc<Settings>,
    /// Through how many more states outputs are followed.
    depth: usize,
}

/// One instance of a data source that reads a state.
#[derive(Debug, Clone)]
pub struct StateRead {
    pub address: StateAddress,
    /// None if no root matches well enough, or if several do.
    pub producer: Option<(Arc<Producer>, Match)>,
}

impl OtherStates {
    pub fn read(&self, reader: &Reader, address: StateAddress) -> StateRead {
        let implicit = address.local_folder().and_then(|folder| producers::implicit(reader, &folder, &self.settings));
        StateRead { producer: self.index.producer_of(&address, implicit.as_ref()), address }
    }
}

impl ResourceName {
    /// The attributes that hold the outputs of another root. Empty unless this is a data source that reads a state.
    pub fn state_output_attributes(&self) -> &'static [&'static str] {
        match (self.mode, self.kind.as_str()) {
            (Mode::Data, REMOTE_STATE) => &["outputs"],
            (Mode::Data, TFE_OUTPUTS) => &[NONSENSITIVE_VALUES, "values"],
            _ => &[],
        }
    }

    pub fn reads_state(&self) -> bool {
        !self.state_output_attributes().is_empty()
    }
}

impl Module {
    /// The indexes of the data sources that read a state.
    pub fn state_readers(&self) -> impl Iterator<Item = usize> {
        self.resources.keys().enumerate().filter(|(_, name)| name.reads_state()).map(|(index, _)| index)
    }
}

/// Whether the module in a folder may read a state. It needs no parsing.
pub fn may_read_state(reader: &Reader, folder: &Path) -> bool {
    let mut sources = crate::configuration_files(reader, folder, true).into_iter().map(|path| reader.source(&path));
    sources.any(|source| source.text.contains(REMOTE_STATE) || source.text.contains(TFE_OUTPUTS))
}

impl Root {
    /// Lets its plans follow the states that it reads. The repository is searched only if it reads one.
    pub(crate) fn following_states(self, reader: &Reader, settings: &Settings) -> Root {
        if !self.tree.all().iter().any(|node| node.module.state_readers().next().is_some()) {
            return self;
        }
        let settings = Arc::new(without_inputs(settings));
        let index = index::around(reader, self.folder(), &settings);
        let fingerprint = foreplan_value::fingerprint((self.fingerprint, index.fingerprint));
        let mut root = self;
        (root.other_states, root.fingerprint) = (Some(OtherStates { index, settings, depth: DEPTH }), fingerprint);
        root
    }
}

/// Drops the settings that belong to one root or environment, so that all readers share the results for a producer.
fn without_inputs(settings: &Settings) -> Settings {
    let (assignments, environment, workspace_name, process_variables, engine_version, provider_versions) =
        Default::default();
    Settings {
        assignments,
        environment,
        workspace_name,
        process_variables,
        engine_version,
        provider_versions,
        ..settings.clone()
    }
}
