//! The module calls whose arguments can be held against the module's variables.

use foreplan_analysis::{Declaration, Location, ModuleNode};

use crate::context::Context;
use crate::finding::{Fix, Severity};

/// A `module` block whose module can be seen whole.
pub struct Call<'a> {
    pub name: &'a str,
    pub declaration: &'a Declaration,
    pub caller: &'a ModuleNode,
    pub callee: &'a ModuleNode,
}

impl<'a> Call<'a> {
    pub fn all(context: &Context<'a>) -> impl Iterator<Item = Call<'a>> {
        let calls = context
            .modules()
            .iter()
            .flat_map(|node| node.module.calls.iter().zip(&node.children).map(|call| (*node, call)));
        calls
            .filter_map(|(caller, ((name, declaration), child))| {
                Some(Call { name, declaration, caller, callee: child.as_ref().ok()? })
            })
            .filter(|call| !call.callee.module.is_damaged())
    }

    /// What is installed may be older than what the call now asks for.
    pub fn report(&self, context: &Context, location: Location, message: String, fix: impl FnOnce() -> Option<Fix>) {
        let fixes = || fix().into_iter().collect();
        if self.callee.is_owned() {
            return context.remark_with(Severity::Error, location, message, fixes);
        }
        let message = format!("{message} That goes by the installed copy: run `init` if its version has changed.");
        context.remark_with(Severity::Warning, location, message, fixes);
    }
}
