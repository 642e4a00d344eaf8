//! Finds problems that depend on a root variable, by planning with a boolean inverted or a count increased by one.

use std::rc::Rc;

use foreplan_analysis::Plan;
use foreplan_syntax::{ExprKind, Name};
use foreplan_value::{Event, Marks, Trail};

use crate::context::Context;

/// Each costs a plan of its own.
const MAX_SWITCHES: usize = 4;

/// The boolean root variables whose defaults a trail depends on.
pub fn switches_in(context: &Context, trail: &Trail) -> Vec<Name> {
    defaults_in(context, trail, |default| matches!(default, ExprKind::Bool(_)))
}

/// The numeric root variables whose defaults a trail depends on.
pub fn counts_in(context: &Context, trail: &Trail) -> Vec<Name> {
    defaults_in(context, trail, |default| matches!(default, ExprKind::Number(_)))
}

impl Context<'_> {
    /// The create plan with a boolean inverted or a count increased by one. It is cached, as several rules need it.
    pub fn flipped(&self, variable: &Name) -> Rc<Plan> {
        let plan = || Rc::new(self.create.plan.with_switch_flipped(self.reader, variable));
        self.flipped.borrow_mut().entry(variable.clone()).or_insert_with(plan).clone()
    }
}

fn defaults_in(context: &Context, trail: &Trail, is_wanted: fn(&ExprKind) -> bool) -> Vec<Name> {
    let is_switch = |name: &Name| {
        let default = context.root.tree.module.variable_block(name).and_then(|variable| variable.default());
        default.is_some_and(|default| is_wanted(&default.kind))
    };
    let defaults = trail.steps(Marks::DEFAULT | Marks::BY_DEFAULT).into_iter().filter_map(|step| match &step.event {
        Event::Default { variable } => Some(variable.clone()),
        _ => None,
    });
    let mut names: Vec<Name> = defaults.filter(is_switch).collect();
    names.sort();
    names.dedup();
    names.truncate(if context.create.plan.is_cut_short() { 0 } else { MAX_SWITCHES });
    names
}
