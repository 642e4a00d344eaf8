//! Determines the instances of an `action` block.

use foreplan_syntax::Name;

use super::Repetition;
use super::evaluator::Evaluator;

/// Terraform expands an action whether or not anything triggers it.
#[derive(Debug)]
pub struct ActionPlan {
    /// In the module's table of actions.
    pub index: usize,
    pub address: Name,
    pub repetition: Option<Repetition>,
}

impl Evaluator<'_> {
    pub(super) fn actions(&self) -> Vec<ActionPlan> {
        let plan = |(index, (name, declaration))| {
            let address = self.instance.node.address_of(name);
            ActionPlan { index, repetition: self.repeat(declaration, &address).0, address }
        };
        self.module().actions.iter().enumerate().map(plan).collect()
    }
}
