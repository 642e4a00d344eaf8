//! Terraform source text to a compact tree, with recovery.

mod tree;

pub use tree::*;
