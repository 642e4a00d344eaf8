//! One file a request.

pub mod code_action;
pub mod initialize;
