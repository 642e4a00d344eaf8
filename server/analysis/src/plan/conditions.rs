//! The `validation`, `precondition` and `postcondition` blocks. Nothing reads them, so they are evaluated last.

use foreplan_syntax::{Block, Name};
use foreplan_value::{Marks, Scope, Type, convert};

use super::evaluator::{Bindings, Evaluator};
use super::{Cause, ResourcePlan};
use crate::{At, Declaration, Target};

impl Evaluator<'_> {
    pub(super) fn check_conditions(&self) {
        let module = self.module();
        for (index, declaration) in module.variables.values().enumerate() {
            let mut validations = own_blocks(declaration, "validation").peekable();
            // It takes more than a type to refute a validation.
            if validations.peek().is_some()
                && self.value_of_target(Target::Variable(index)).is_some_and(|it| !it.is_opaque())
            {
                validations.for_each(|block| self.check_condition(block, &[]));
            }
        }
        for block in module.outputs.values().flat_map(|declaration| own_blocks(declaration, "precondition")) {
            self.check_condition(block, &[]);
        }
        self.instance.resources().for_each(|plan| self.check_lifecycle(plan));
    }

    fn check_lifecycle(&self, plan: &ResourcePlan) {
        for block in own_blocks(&self.module().resources[plan.index], "lifecycle").flat_map(At::blocks) {
            for instance in &plan.instances {
                let mut bindings = instance.each.bindings.clone();
                match block.kind.text.as_str() {
                    "precondition" => {}
                    "postcondition" => bindings.push((Name::new_static("self"), self.object(plan, instance))),
                    _ => break,
                }
                self.in_instance(&instance.each, || self.check_condition(block, &bindings));
            }
        }
    }

    fn check_condition(&self, block: At<Block>, bindings: &Bindings) {
        let Some(condition) = block.attribute("condition").map(At::expr) else { return };
        let value = self.value_of(condition, bindings);
        let message = block.attribute("error_message").map(|it| self.value_of(it.expr(), bindings));
        match convert(&value, &Type::Bool, self.dialect()) {
            Ok(holds) if holds.as_bool() == Some(false) => {
                let message =
                    message.filter(|it| !it.marks().intersects(Marks::HIDDEN)).and_then(|it| it.as_str().cloned());
                self.fail(condition.site(), Cause::Condition { message }, &holds.trail);
            }
            Ok(_) => {}
            Err(error) => self.fail(condition.site(), Cause::Expression(error), &value.trail),
        }
    }
}

/// Conditions always come from the original block, because an override file can neither add nor remove them.
fn own_blocks<'a>(declaration: &'a Declaration, kind: &'a str) -> impl Iterator<Item = At<'a, Block>> {
    declaration.block().blocks().filter(move |block| block.kind.text == kind)
}
