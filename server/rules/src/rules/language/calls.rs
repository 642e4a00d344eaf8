//! The module calls whose arguments can be held against the module's variables.

use foreplan_analysis::{Declaration, Location, ModuleNode};

use super::modules;
use crate::context::Context;
use crate::finding::Severity;

/// A `module` block whose module can be seen whole.
pub struct Call<'a> {
    pub name: &'a str,
    pub declaration: &'a Declaration,
    pub callee: &'a ModuleNode,
}

impl<'a> Call<'a> {
    pub fn all(context: &Context<'a>) -> impl Iterator<Item = Call<'a>> + use<'a> {
        let calls = modules(context).flat_map(|node| node.module.calls.iter().zip(&node.children));
        calls
            .filter_map(|((name, declaration), child)| Some(Call { name, declaration, callee: child.as_ref().ok()? }))
            .filter(|call| !call.callee.module.is_damaged())
    }

    /// What is installed may be older than what the call now asks for.
    pub fn report(&self, context: &Context, location: Location, message: String) {
        if self.callee.is_owned() {
            return context.remark(Severity::Error, location, message);
        }
        let message = format!("{message} That goes by the installed copy: run `init` if its version has changed.");
        context.remark(Severity::Warning, location, message);
    }
}
