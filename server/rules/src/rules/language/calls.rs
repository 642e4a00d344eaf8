//! The module calls whose arguments can be held against the module's variables.

use foreplan_analysis::{Declaration, Location, ModuleNode};

use crate::context::Context;
use crate::finding::{Fix, Severity};

use foreplan_analysis::UnitInput;
use foreplan_syntax::Name;

use crate::wording::{closest, going_by_copy};

/// A `module` block whose module can be seen whole.
pub struct Call<'a> {
    pub name: &'a str,
    pub declaration: &'a Declaration,
    pub caller: &'a ModuleNode,
    pub callee: &'a ModuleNode,
    is_fetched: bool,
}

impl<'a> Call<'a> {
    pub fn all(context: &Context<'a>) -> impl Iterator<Item = Call<'a>> {
        let calls = context.modules().iter().flat_map(|node| {
            node.module.calls.iter().zip(&node.children).zip(&node.packages).map(|call| (*node, call))
        });
        calls
            .filter_map(|(caller, (((name, declaration), child), package))| {
                Some(Call { name, declaration, caller, callee: child.as_ref().ok()?, is_fetched: package.is_some() })
            })
            .filter(|call| !call.callee.module.is_damaged())
    }

    pub fn report(&self, context: &Context, location: Location, message: String, fix: impl FnOnce() -> Option<Fix>) {
        let fixes = || fix().into_iter().collect();
        if self.callee.is_owned() {
            return context.remark_with(Severity::Error, location, message, fixes);
        }
        context.remark_with(Severity::Warning, location, message + going_by_copy(self.is_fetched), fixes);
    }
}

/// The inputs that a Terragrunt unit's own file writes out and its module does not have, each with the variable that is
/// nearly of that name and has no value. An included file serves many modules, so its inputs need fit none.
pub fn stray_inputs<'a>(context: &Context<'a>) -> Vec<(&'a Name, &'a UnitInput, Option<&'a str>)> {
    let (root, module) = (context.root, &context.root.tree.module);
    let Some(unit) = root.unit.as_ref().filter(|unit| unit.module.is_some() && !module.is_damaged()) else {
        return Vec::new();
    };
    let is_own =
        |input: &UnitInput| input.key.text() != "inputs" && unit.is_own(&input.key) && root.owns(input.key.path());
    let stray = unit.inputs.iter().filter(|(name, input)| !module.variables.contains_key(*name) && is_own(input));
    let is_set = |name: &str| match root.unit_input(name) {
        Some(input) if input.is_fallback => unit.inputs.contains_key(name),
        _ => root.is_given(name),
    };
    let unset = || module.variables.keys().map(Name::as_str).filter(|name| !is_set(name));
    let stray = stray.map(|(name, input)| (name, input, closest(name, unset())));
    // A generated file may declare any variable, but hardly one whose name is nearly that of another.
    stray.filter(|(name, _, near)| !module.may_declare_more() || is_misspelling(name, *near)).collect()
}

pub fn is_misspelling(name: &str, near: Option<&str>) -> bool {
    near.is_some_and(|near| rapidfuzz::distance::osa::distance(near.chars(), name.chars()) == 1 && name.len() > 3)
}
