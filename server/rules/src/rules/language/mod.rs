//! Mistakes that Terraform itself rejects, and text that cannot be read. Most are silent on a module with a syntax error.

mod calls;
mod per_module;
mod schema_body;

pub mod duplicate_declaration;
pub mod missing_argument;
pub mod missing_module_input;
pub mod missing_module_source;
pub mod not_analysed;
pub mod syntax_error;
pub mod undeclared_reference;
pub mod unknown_argument;
pub mod unknown_module_input;

use foreplan_analysis::ModuleNode;
use rustc_hash::FxHashSet;

use crate::context::Context;

/// Each of the user's own modules in a root, once.
fn modules<'a>(context: &Context<'a>) -> impl Iterator<Item = &'a ModuleNode> + use<'a> {
    let mut seen = FxHashSet::default();
    let nodes = context.root.tree.all().into_iter();
    nodes.filter(move |node| node.is_owned() && !node.module.is_damaged() && seen.insert(&node.module.folder))
}
