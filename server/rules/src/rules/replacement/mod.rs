//! Resources that are replaced, or changed, unnecessarily.

pub mod file_rewritten_during_apply;
pub mod impure_argument;
pub mod needless_replacement;
pub mod replacement_decided_on_unknown;
pub mod whole_resource_in_trigger;
