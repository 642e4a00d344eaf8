//! Runs a provider binary to find out its schema, how it plans, and what its validation rejects.
//!
//! The generator uses this crate for the bundled data, and `foreplan schema add` for the providers of a user.

pub mod learn;
pub mod planning;
pub mod plugin;
pub mod sandbox;
pub mod validation;
