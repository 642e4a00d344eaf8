//! The module calls whose arguments can be compared with the module's variables.

use foreplan_analysis::{Declaration, Location, ModuleNode};

use crate::context::Context;
use crate::finding::{Fix, Message, Severity};

use foreplan_analysis::UnitInput;
use foreplan_syntax::Name;

use crate::wording::{closest, is_misspelling};

/// A `module` block whose module is available and has no syntax error.
pub struct ResolvedCall<'a> {
    pub name: &'a str,
    pub declaration: &'a Declaration,
    pub caller: &'a ModuleNode,
    pub callee: &'a ModuleNode,
    is_fetched: bool,
}

impl<'a> ResolvedCall<'a> {
    pub fn all(context: &Context<'a>) -> impl Iterator<Item = ResolvedCall<'a>> {
        let calls = context.modules().iter().flat_map(|node| {
            node.module.calls.iter().zip(&node.children).zip(&node.packages).map(|call| (*node, call))
        });
        calls
            .filter_map(|(caller, (((name, declaration), child), package))| {
                Some(ResolvedCall {
                    name,
                    declaration,
                    caller,
                    callee: child.as_ref().ok()?,
                    is_fetched: package.is_some(),
                })
            })
            .filter(|call| !call.callee.module.is_damaged())
    }

    pub fn report(&self, context: &Context, location: Location, message: Message, fix: impl FnOnce() -> Option<Fix>) {
        let fixes = || fix().into_iter().collect();
        if self.callee.is_owned() {
            return context.remark_with(Severity::Error, location, message, fixes);
        }
        context.remark_with(Severity::Warning, location, about_downloaded_copy(message, self.is_fetched), fixes);
    }
}

/// Adds to a message that the downloaded copy of a module may be older than the version that the call asks for.
pub fn about_downloaded_copy(message: Message, is_fetched: bool) -> Message {
    let help = match is_fetched {
        true => "To look for a newer version of the module, run `foreplan fetch --upgrade`.",
        false => "If you have changed the version of the module, run `terraform init`.",
    };
    message
        .explained("The finding is based on the downloaded copy of the module, which may be out of date.")
        .with_help(help)
}

/// The inputs in a Terragrunt unit's own file that its module does not declare, each with a similarly named variable
/// that has no value. Included files are skipped, because they serve many modules.
pub fn undeclared_inputs<'a>(context: &Context<'a>) -> Vec<(&'a Name, &'a UnitInput, Option<&'a str>)> {
    let (root, module) = (context.root, &context.root.tree.module);
    let Some(unit) = root.unit.as_ref().filter(|unit| unit.module.is_some() && !module.is_damaged()) else {
        return Vec::new();
    };
    let is_own =
        |input: &UnitInput| input.key.text() != "inputs" && unit.is_own(&input.key) && root.owns(input.key.path());
    let undeclared = unit.inputs.iter().filter(|(name, input)| !module.variables.contains_key(*name) && is_own(input));
    let is_set = |name: &str| match root.unit_input(name) {
        Some(input) if input.is_fallback => unit.inputs.contains_key(name),
        _ => root.is_given(name),
    };
    let unset = || module.variables.keys().map(Name::as_str).filter(|name| !is_set(name));
    let undeclared = undeclared.map(|(name, input)| (name, input, closest(name, unset())));
    // A generated file may declare any variable, but it is unlikely to declare one with nearly the name of another.
    undeclared.filter(|(name, _, near)| !module.may_declare_more() || is_misspelling(name, *near)).collect()
}
