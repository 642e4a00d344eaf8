//! Works out what Terragrunt would run in a folder. Nothing is run: what a command or a cloud would say is opaque.
//!
//! `run` holds what all the files of one unit share, `config` is a file with those that it includes, and `assembly`
//! makes a [`Unit`] of that.

mod arguments;
mod assembly;
mod config;
mod functions;
mod generate;
mod inputs;
mod outputs;
mod run;
mod scope;
mod source;
mod stack;

use std::hash::BuildHasher;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxBuildHasher;

pub use functions::TERRAGRUNT_FUNCTIONS;
pub use inputs::written_inputs;

use crate::{Reader, Root, Settings, Unit};

const UNIT_FILE: &str = "terragrunt.hcl";
const STACK_FILE: &str = "terragrunt.stack.hcl";
/// Through how many dependencies an output is followed. A fixed number ends a cycle, wherever it is entered.
const DEPENDENCY_DEPTH: usize = 2;

/// Whether a file of this name makes its folder a unit or a stack.
pub fn marks_unit(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name == UNIT_FILE || name == STACK_FILE)
}

/// Whether Terragrunt may read a file of this name. Other tools put a word of their own before `.hcl`.
pub fn may_be_terragrunt(path: &Path) -> bool {
    let stem = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".hcl"));
    let other_tools = ["lock", "tflint", "tftest", "tofutest", "tfmock", "tfquery", "pkr", "pkrvars", "nomad", "tm"];
    stem.is_some_and(|stem| stem.rsplit_once('.').is_none_or(|(_, word)| !other_tools.contains(&word)))
}

/// The root that is run in a folder, by Terragrunt if it is a unit.
pub fn load_root(reader: &Reader, folder: &Path, settings: &Settings) -> Root {
    root_at(reader, folder, settings, DEPENDENCY_DEPTH)
}

/// The unit in a folder, with the outputs of its dependencies left opaque, so that nothing is planned.
pub fn outline_of_unit(reader: &Reader, folder: &Path, settings: &Settings) -> Option<Arc<Unit>> {
    unit_at(reader, folder, settings, 0)
}

fn root_at(reader: &Reader, folder: &Path, settings: &Settings, depth: usize) -> Root {
    match unit_at(reader, folder, settings, depth) {
        Some(unit) => Root::of_unit(reader, unit, settings),
        None => Root::load(reader, folder, settings),
    }
}

fn unit_at(reader: &Reader, folder: &Path, settings: &Settings, depth: usize) -> Option<Arc<Unit>> {
    let variant = || variant(settings, depth);
    let stacks = folder.ancestors().skip(1).filter(|above| reader.has(above, STACK_FILE));
    // A stack that has been generated has left copies of its nested stacks, so the outermost speaks.
    for stack in stacks.collect::<Vec<_>>().into_iter().rev().map(|above| stack::at(reader, above, settings)) {
        if let Some(member) = stack.members.get(folder) {
            return Some(reader.loaded(folder, variant(), |reader| {
                // Asked again, so that the unit depends on the stack.
                stack::at(reader, &stack.folder, settings);
                assembly::unit(reader, folder, Some(member), settings, depth)
            }));
        }
    }
    if reader.has(folder, UNIT_FILE) {
        return Some(reader.loaded(folder, variant(), |reader| assembly::unit(reader, folder, None, settings, depth)));
    }
    reader.has(folder, STACK_FILE).then(|| stack::at(reader, folder, settings).outline.clone())
}

/// Covers the settings that differ between the roots of one store.
fn variant(settings: &Settings, depth: usize) -> u64 {
    let versions = (settings.engine, &settings.engine_version, &settings.provider_versions);
    FxBuildHasher.hash_one((versions, settings.assignments.is_empty(), depth))
}
