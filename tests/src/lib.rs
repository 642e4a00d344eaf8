//! Tests that cross crates: cases, protocol, editors and real Terraform.

pub mod client;
pub mod project;
pub mod samples;
