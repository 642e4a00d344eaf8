//! Tests that cross crates: cases, protocol, editors and real Terraform.

pub mod case;
pub mod client;
pub mod edits;
mod git;
pub mod plans;
pub mod project;
pub mod providers;
pub mod remote;
pub mod replay;
pub mod samples;
pub mod server;
