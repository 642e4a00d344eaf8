//! Mistakes that Terraform itself rejects, and files that cannot be read. Most rules skip a module with a syntax error.

mod calls;
mod provider_sources;
mod uncopied_module;

pub use calls::about_downloaded_copy;
pub use undeclared_reference::may_be_overridden;

pub mod conflicting_versions;
pub mod dependency_cycle;
pub mod duplicate_declaration;
pub mod invalid_block;
pub mod invalid_meta_argument;
pub mod invalid_provider_wiring;
pub mod invalid_refactoring;
pub mod invalid_unit;
pub mod missing_module_input;
pub mod missing_module_source;
pub mod misspelled_input;
pub mod not_analysed;
pub mod syntax_error;
pub mod undeclared_reference;
pub mod unknown_module_input;
pub mod unseen_module;
pub mod unused_declaration;
