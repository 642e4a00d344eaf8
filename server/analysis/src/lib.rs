//! Modules, references and the two plans.
//!
//! A [`Store`] caches what is read through [`Files`]. A [`Root`] is a folder with the tree of modules that it calls
//! and the provider versions that it runs with. [`Plan::new`] evaluates a root as a create or as an update.

mod files;
pub mod limits;
mod module;
mod plan;
mod root;
mod settings;
mod shape;
mod source;
mod store;

pub use files::{Entry, EntryKind, Files, MemoryFiles, normalize};
pub use limits::STACK_SIZE;
pub use module::*;
pub use plan::*;
pub use root::*;
pub use settings::{Assignment, Settings};
pub use shape::{Field, FieldKind, ResourceType, Shape};
pub use source::{FileKind, Location, Position, Source};
pub use store::{Dependencies, Reader, Store};
