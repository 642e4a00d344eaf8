//! Finds the outputs that an edit removes from a root while another root reads them from its state.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_analysis::{Location, Module, outline_of_unit};
use foreplan_rules::Checker;
use foreplan_syntax::Name;

use crate::Comparison;

/// An output that the head no longer declares, and that is still read.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct RemovedOutput {
    pub root: PathBuf,
    pub name: Name,
    /// Each root that reads it, with the place. Sorted, and never empty.
    pub readers: Vec<(PathBuf, Location)>,
}

impl Comparison<'_> {
    /// The outputs that the edit removes from some roots, and that any root of the repository reads. Sorted.
    pub fn removed_outputs(&self, roots: &[PathBuf]) -> Vec<RemovedOutput> {
        let mut removed: BTreeMap<&Path, Vec<Name>> =
            roots.iter().map(|it| (&**it, self.outputs_lost_by(it))).collect();
        removed.retain(|_, names| !names.is_empty());
        if removed.is_empty() {
            return Vec::new();
        }
        let mut found: BTreeMap<(PathBuf, Name), BTreeSet<(PathBuf, Location)>> = BTreeMap::new();
        for block in self.head.readers_of_states(&Vec::from_iter(removed.keys().copied())) {
            let uses = block.module.state_outputs_read(block.index);
            for (reading_root, read) in &block.reads {
                let Some((producer, _)) = &read.producer else { continue };
                let Some(names) = removed.get(&*producer.folder) else { continue };
                for (name, place) in uses.iter().filter(|(name, _)| names.contains(name)) {
                    let readers = found.entry((producer.folder.clone(), name.clone())).or_default();
                    readers.insert((reading_root.clone(), place.clone()));
                }
            }
        }
        let output = |((root, name), readers)| RemovedOutput { root, name, readers: Vec::from_iter(readers) };
        found.into_iter().map(output).collect()
    }

    fn outputs_lost_by(&self, root: &Path) -> Vec<Name> {
        let Some((old, new)) = root_module(&self.base, root).zip(root_module(self.head, root)) else {
            return Vec::new();
        };
        old.outputs.keys().filter(|name| !new.outputs.contains_key(*name) && !new.may_declare_more()).cloned().collect()
    }
}

/// None for a unit whose module is not available.
fn root_module(version: &Checker, root: &Path) -> Option<Arc<Module>> {
    match outline_of_unit(&version.store().reader(), root, version.settings()) {
        Some(unit) => unit.module.clone(),
        None => Some(version.module(root)),
    }
}
