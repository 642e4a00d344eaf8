//! Finds the data sources that read a state, and what they read in each root and environment.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_analysis::{
    Module, Query, Reader, Settings, StateAddress, StateRead, StateReader, load_root, may_read_state, modules_around,
    slot_of,
};

use crate::{Project, Workspace, environments_of, spread};

/// A `terraform_remote_state` or `tfe_outputs` block.
pub struct StateBlock {
    pub module: Arc<Module>,
    /// In the module's table of resources.
    pub index: usize,
    /// What each instance reads, with the root that it is in. Empty if the block has no instance.
    pub reads: Vec<(PathBuf, StateRead)>,
}

impl Workspace {
    /// The blocks that may read the state of one of the `producers`. They are looked for in the whole repository, also
    /// outside the folders that are checked.
    pub fn readers_of_states(&self, producers: &[&Path]) -> Vec<StateBlock> {
        let reader = self.store.reader();
        let mut folders: BTreeSet<PathBuf> = self.folders.iter().cloned().collect();
        for producer in producers {
            folders.extend(modules_around(&reader, producer, &self.settings).iter().cloned());
        }
        let folders = Vec::from_iter(folders);
        let in_folder = |folder: &PathBuf| {
            let reader = self.store.reader();
            let Some(module) = may_read_state(&reader, folder).then(|| self.module(folder)) else { return Vec::new() };
            let may_read = |index: &usize| {
                let address = StateAddress::as_written(&module, *index);
                producers.iter().any(|producer| address.may_be_written_in(&reader, producer, &self.settings))
            };
            module.state_readers().filter(may_read).map(|index| (module.clone(), index)).collect()
        };
        let blocks = spread(&folders, in_folder).into_iter().flatten();
        blocks.map(|(module, index)| self.state_block(&folders, module, index)).collect()
    }

    /// Evaluates a data source that reads a state, in each root among `folders` that uses its module.
    pub fn state_block(&self, folders: &[PathBuf], module: Arc<Module>, index: usize) -> StateBlock {
        let (graph, block) = (self.whole_graph(folders), module.resources[index].block());
        let users = graph.readers_of(&self.store, [&*block.source.path]);
        let mut reads = Vec::new();
        for folder in users.into_iter().filter(|folder| graph.roots.contains(*folder)) {
            let all = self.store.reader().query(FindReaders { folder: folder.into(), settings: self.settings.clone() });
            let own = all.iter().filter(|it| it.module.resources[it.index].block().site() == block.site());
            reads.extend(own.map(|it| (folder.to_owned(), it.read.clone())));
        }
        StateBlock { module, index, reads }
    }
}

#[derive(Clone, PartialEq)]
struct FindReaders {
    folder: PathBuf,
    settings: Arc<Settings>,
}

impl Query for FindReaders {
    type Value = Arc<[StateReader]>;

    fn slot(&self) -> u64 {
        slot_of(&self.folder)
    }

    fn compute(&self, reader: &Reader, _: Option<&Self::Value>) -> Self::Value {
        let base = Project::of(reader, &self.folder).settings(&self.folder, &self.settings);
        let environments = environments_of(reader, &self.folder, &self.settings);
        let roots = environments.iter().map(|it| load_root(reader, &self.folder, &it.apply_to(&base)));
        roots.flat_map(|root| root.state_readers(reader)).collect()
    }
}
