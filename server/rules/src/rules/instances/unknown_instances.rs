//! What the rules on `count`, `for_each` and `enabled` share.

use foreplan_analysis::{Declaration, Repeat, Repetition, possible_unknowns};
use foreplan_syntax::Name;
use foreplan_value::{Event, Loss, Marks, Site, Step};

use crate::context::Context;
use crate::context::Prediction;
use crate::context::Visit;
use crate::finding::{Fix, Outcome, Severity};
use crate::fix::deferral::fixes_at_source;
use crate::fix::shape::keep_shape_known;
use crate::wording::{Forecast, remedy, unknown_route};

/// A block whose instances are not known during the plan.
pub struct Failing<'a> {
    pub visit: &'a Visit<'a>,
    pub address: &'a Name,
    pub declaration: &'a Declaration,
    pub repetition: &'a Repetition,
}

/// `help` is the advice for a value that no delayed data source supplies.
pub fn check(context: &Context, by: Repeat, help: &str, own_fixes: fn(&Context, &Failing, &[&Step]) -> Vec<Fix>) {
    let keyword = by.keyword();
    let needed = if by == Repeat::ForEach { "the keys of `for_each`".into() } else { format!("`{keyword}`") };
    for visit in &context.create.visits {
        let module = visit.module();
        let resources =
            visit.instance.resources().map(|plan| (&plan.address, &module.resources[plan.index], &plan.repetition));
        let calls = visit.instance.calls().map(|call| (&call.address, &module.calls[call.index], &call.repetition));
        let actions = visit.instance.actions.iter().map(|it| (&it.address, &module.actions[it.index], &it.repetition));
        for (address, declaration, repetition) in resources.chain(calls).chain(actions) {
            let Some(repetition) = repetition.as_ref().filter(|repetition| repetition.by == by) else { continue };
            let value = &repetition.value;
            // Only the collection itself matters here, not what its members may hold.
            let possible =
                || possible_unknowns(&foreplan_value::Value::unseen().with(&value.trail)).filter(|_| value.is_opaque());
            let Some(trail) = repetition.unknown.clone().or_else(possible) else { continue };
            let Some(route) = unknown_route(&trail) else { continue };
            let forecast = Forecast::new(
                "The first plan",
                format!("fail because `{keyword}` of `{address}` is not known until apply"),
            )
            .explained(format!("The error is \"Invalid {keyword} argument\"."))
            .explained(context.wording().source(&route.steps))
            .with_help(remedy(&route.steps, help));
            let prediction = Prediction {
                forecast,
                caption: format!("{needed} must be known during the plan"),
                cause: shared_cause(visit, &route.steps).unwrap_or(repetition.site),
                steps: route.steps.clone(),
                ..Prediction::new(visit, address, Outcome::PlanError, Severity::Error, repetition.site, &trail)
            };
            context.predict(prediction, || {
                let mut fixes = fixes_at_source(context, &context.create, &trail, Marks::UNKNOWN, &route.steps);
                fixes.extend(own_fixes(context, &Failing { visit, address, declaration, repetition }, &route.steps));
                fixes.extend(keep_shape_known(context, &route.steps));
                fixes.extend(pass_a_flag(visit, declaration, &route.steps));
                fixes
            });
        }
    }
}

/// Only the module that makes the value can guarantee that it will not be null.
fn pass_a_flag(visit: &Visit, declaration: &Declaration, steps: &[&Step]) -> Option<Fix> {
    let caller = visit.caller.as_ref()?;
    let mut inputs = steps.iter().filter_map(|step| match &step.event {
        Event::Input { address, name } if visit.callers().any(|it| it.call.address == *address) => {
            Some((address, name))
        }
        _ => None,
    });
    let (_, name) = inputs.next().filter(|(address, _)| **address == caller.call.address)?;
    let argument = caller.declaration().inputs().find(|input| input.name.text == *name)?;
    caller.visit.module().reference(argument.expr())?;
    crate::fix::inputs::flag(
        visit.module(),
        visit.module().variables.get_index_of(name)?,
        declaration,
        Some(caller.declaration()),
    )
}

/// Blocks that fail over the same input of their module, or the same loss of shape, are one mistake.
fn shared_cause(visit: &Visit, steps: &[&Step]) -> Option<Site> {
    let is_shared = |step: &&&Step| match &step.event {
        Event::Input { address, .. } => visit.callers().any(|caller| caller.call.address == *address),
        Event::Lost(loss) => *loss != Loss::Condition,
        _ => false,
    };
    steps.iter().find(is_shared).map(|step| step.site)
}
