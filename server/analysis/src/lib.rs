//! Modules, references and the two plans.
//!
//! A [`Store`] caches what is read through [`Files`]. A [`Root`] is a folder with the tree of modules that it calls
//! and the provider versions that it runs with. [`Plan::new`] evaluates a root as a create or as an update.

pub mod contract;
pub mod limits;
mod module;
mod plan;
mod remote_state;
mod root;
mod saved_plan;
mod secrets;
mod source;
mod store;
mod terragrunt;

pub use limits::STACK_SIZE;
pub use module::*;
pub use plan::*;
pub use remote_state::*;
pub use root::*;
pub use saved_plan::*;
pub use secrets::*;
pub use source::*;
pub use store::*;
pub use terragrunt::*;
