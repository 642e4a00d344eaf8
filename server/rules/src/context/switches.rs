//! Hazards that lie behind a boolean root variable, found by planning with it the other way.

use foreplan_syntax::{ExprKind, Name};
use foreplan_value::{Event, Marks, Trail};

use crate::context::Context;

/// Each costs a plan of its own.
const MAX_SWITCHES: usize = 4;

/// The boolean root variables whose defaults a trail rests on.
pub fn switches_in(context: &Context, trail: &Trail) -> Vec<Name> {
    let is_switch = |name: &Name| {
        let default = context.root.tree.module.variable_block(name).and_then(|variable| variable.default());
        default.is_some_and(|default| matches!(default.kind, ExprKind::Bool(_)))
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

pub fn needs_flipping(switch: &Name) -> String {
    format!("Nothing goes wrong while `var.{switch}` stays as it is.")
}
