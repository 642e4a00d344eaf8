//! Which outputs of a called module are read.
//!
//! Rules read the update plan only through its resources. It can therefore leave out an output that nothing reads, or
//! that only leads to an output of the root.

use std::sync::Arc;

use super::evaluator::Evaluator;
use crate::Module;

/// For each output of a module, whether it is evaluated. None if all are.
pub(super) type WantedOutputs = Option<Arc<[bool]>>;

impl Evaluator<'_> {
    pub(super) fn is_output_wanted(&self, index: usize) -> bool {
        self.instance.inputs.wanted_outputs.as_ref().is_none_or(|wanted| wanted[index])
    }

    pub(super) fn wanted_outputs_of(&self, call: usize, callee: &Module) -> WantedOutputs {
        if !self.supposes_changes() {
            return None;
        }
        let mut wanted = vec![false; callee.outputs.len()];
        for mention in self.module().mentions_of_call(call) {
            let is_unread = matches!(mention.holder, Some(crate::Holder::Output(own)) if !self.is_output_wanted(own));
            if !is_unread && let Some(index) = callee.outputs.get_index_of(mention.attribute()?) {
                wanted[index] = true;
            }
        }
        Some(wanted.into())
    }
}
