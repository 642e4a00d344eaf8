//! Determines what Terragrunt would run in a folder. Nothing is executed, so the results of commands and cloud queries
//! are opaque.
//!
//! `run` holds what all the files of one unit share, `config` is a file with those that it includes, and `assembly`
//! makes a [`Unit`] of that.

mod arguments;
mod assembly;
mod config;
mod functions;
mod generate;
mod inputs;
mod mistakes;
mod outputs;
mod partial_text;
mod remote_state;
mod run;
mod scope;
mod source;
mod stack;
mod working_folder;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use inputs::inputs_attributes;
pub use inputs::written_inputs;
pub use outputs::ChangedOutputs;

use crate::{Query, Reader, Root, Settings, TERRAGRUNT_STACK_FILE, UNIT_FILES, Unit, slot_of};

/// Through how many dependencies an output is followed. A fixed number ends a cycle, wherever it is entered.
const DEPENDENCY_DEPTH: usize = 2;

/// The root that is run in a folder, by Terragrunt if it is a unit.
pub fn load_root(reader: &Reader, folder: &Path, settings: &Settings) -> Root {
    root_at(reader, folder, settings, DEPENDENCY_DEPTH).with_secrets().following_states(reader, settings)
}

/// Loads one root with one set of settings after another.
pub struct RootLoader<'a> {
    pub reader: &'a Reader<'a>,
    pub folder: &'a Path,
    /// The latest root, and its settings without the workspace.
    latest: Option<(Arc<Root>, Settings)>,
}

impl<'a> RootLoader<'a> {
    pub fn new(reader: &'a Reader<'a>, folder: &'a Path) -> Self {
        RootLoader { reader, folder, latest: None }
    }

    /// Like [`load_root`]. Outside Terragrunt, only evaluation reads the workspace, so another one needs no new load.
    pub fn load(&mut self, settings: &Settings) -> Arc<Root> {
        let others = Settings { workspace_name: None, ..settings.clone() };
        match &self.latest {
            Some((root, known)) if root.unit.is_none() && *known == others => {
                let mut root = Root::clone(root);
                root.workspace = settings.workspace_name.as_deref().map(Into::into);
                root.into()
            }
            _ => self.latest.insert((load_root(self.reader, self.folder, settings).into(), others)).0.clone(),
        }
    }
}

/// Like [`load_root`], once the unit's dependencies have been applied and some of their outputs have changed.
/// It is for a comparison, so it does not follow the states that it reads.
pub fn load_root_after(reader: &Reader, folder: &Path, settings: &Settings, changed: &ChangedOutputs) -> Root {
    if changed.is_empty() {
        return root_at(reader, folder, settings, DEPENDENCY_DEPTH).with_secrets();
    }
    let unit = assemble(reader, &UnitKey::new(folder, settings, DEPENDENCY_DEPTH), changed);
    Root::of_unit(reader, unit, settings).with_secrets()
}

/// The unit in a folder, with the outputs of its dependencies left opaque, so that nothing is planned.
pub fn outline_of_unit(reader: &Reader, folder: &Path, settings: &Settings) -> Option<Arc<Unit>> {
    unit_at(reader, folder, settings, 0)
}

/// The root in a folder, with the outputs of a unit's dependencies left opaque.
pub fn outline_of_root(reader: &Reader, folder: &Path, settings: &Settings) -> Root {
    root_at(reader, folder, settings, 0)
}

fn root_at(reader: &Reader, folder: &Path, settings: &Settings, depth: usize) -> Root {
    match unit_at(reader, folder, settings, depth) {
        Some(unit) => Root::of_unit(reader, unit, settings),
        None => Root::load(reader, folder, settings),
    }
}

/// The stack that generates a folder. One that has been generated has left copies of its nested stacks, so the
/// outermost decides.
fn stack_of(reader: &Reader, folder: &Path, settings: &Settings) -> Option<Arc<stack::Stack>> {
    let folders: Vec<&Path> =
        folder.ancestors().skip(1).filter(|above| reader.has(above, TERRAGRUNT_STACK_FILE)).collect();
    let mut stacks = folders.into_iter().rev().map(|above| stack::at(reader, above, settings));
    stacks.find(|stack| stack.members.contains_key(folder))
}

fn unit_at(reader: &Reader, folder: &Path, settings: &Settings, depth: usize) -> Option<Arc<Unit>> {
    if UNIT_FILES.iter().any(|name| reader.has(folder, name)) || stack_of(reader, folder, settings).is_some() {
        return Some(reader.query(AssembleUnit(UnitKey::new(folder, settings, depth))));
    }
    reader.has(folder, TERRAGRUNT_STACK_FILE).then(|| stack::at(reader, folder, settings).outline.clone())
}

/// All that a query about a unit or a stack depends on, besides files.
#[derive(Clone, PartialEq, Hash)]
struct UnitKey {
    folder: PathBuf,
    settings: Settings,
    /// Through how many dependencies outputs are followed.
    depth: usize,
}

impl UnitKey {
    fn new(folder: &Path, settings: &Settings, depth: usize) -> UnitKey {
        UnitKey { folder: folder.into(), settings: settings.clone(), depth }
    }
}

#[derive(Clone, PartialEq)]
struct AssembleUnit(UnitKey);

impl Query for AssembleUnit {
    type Value = Arc<Unit>;

    fn slot(&self) -> u64 {
        slot_of(&self.0)
    }

    fn compute(&self, reader: &Reader, _: Option<&Arc<Unit>>) -> Arc<Unit> {
        assemble(reader, &self.0, &ChangedOutputs::default())
    }
}

fn assemble(reader: &Reader, UnitKey { folder, settings, depth }: &UnitKey, changed: &ChangedOutputs) -> Arc<Unit> {
    let stack = stack_of(reader, folder, settings);
    let member = stack.as_ref().and_then(|stack| stack.members.get(folder));
    Arc::new(assembly::unit(reader, folder, member, settings, *depth, changed))
}
