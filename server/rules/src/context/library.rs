//! A module that is made to be called, and that nothing but its examples calls here.

use std::sync::Arc;

use foreplan_analysis::contract::ContractAnalysis;
use foreplan_analysis::{At, Declaration, Module, local_folder};
use foreplan_syntax::Expr;

pub struct Library<'a> {
    pub analysis: &'a ContractAnalysis<'a>,
    pub module: &'a Module,
    /// The modules that call it.
    pub examples: Vec<Arc<Module>>,
}

impl Library<'_> {
    /// What each call passes for a variable, with the module that the call is in.
    pub fn arguments<'b>(&'b self, variable: &'b str) -> impl Iterator<Item = (&'b Module, At<'b, Expr>)> {
        self.examples.iter().flat_map(move |caller| {
            let is_ours = |call: &&Declaration| local_folder(caller, call).is_some_and(|it| it == *self.module.folder);
            let inputs = caller.calls.values().filter(is_ours).flat_map(Declaration::inputs);
            inputs.filter(move |input| input.name.text == variable).map(|input| (&**caller, input.expr()))
        })
    }
}
