use foreplan_analysis::NeedlessReplacement;
use foreplan_value::{CauseId, Change, Event, Marks, Route, Site, Trail};
use rustc_hash::FxHashSet;

use crate::context::Context;
use crate::context::Prediction;
use crate::context::Subject;
use crate::finding::{Outcome, Severity};
use crate::fix::deferral::fixes_at_source;
use crate::rules::Rule;
use crate::wording::{Forecast, best_change, remedy};

pub static RULE: Rule = Rule {
    id: "needless-replacement",
    summary: "A harmless change makes an argument unknown, which replaces the resource",
    page: r#"## What it does
Reports an argument that forces replacement, if an ordinary change elsewhere (such as a new tag) makes it unknown
without changing its value. This happens when the change delays the reading of a data source, or when a provider
recomputes an attribute on every update. It also reports a `replace_triggered_by` that refers to a resource which is
replaced or updated for such a reason.

It does not report an id that stays known during an update, as in `vpc_id = aws_vpc.main.id`, or a replacement that
follows from the real replacement of another resource.

## Why it is bad
Terraform cannot know that the value will stay the same, so it destroys the resource and creates it again unnecessarily.

## Example
```terraform
data "aws_subnet" "app" {
  id = aws_subnet.app.id
}

resource "aws_security_group" "app" {
  vpc_id = data.aws_subnet.app.vpc_id # changing a tag of the subnet replaces this group
}
```
Read the attribute of the managed resource instead of the data source. If the data source is in a module that is called
with `depends_on`, move it to the caller.

## Fix safety
Moving a data source to the caller is safe if it depends on no resource, as with `aws_region`. Reading `input` instead
of `output` of a `terraform_data` is safe, unless a data source is then read earlier. The other fixes are unsafe,
because they change what is read or when it is read.
"#,
    check,
};

/// At the end of a chain of `depends_on`, every change in the root is a cause.
const MAX_CHANGES_COMPARED: usize = 32;

fn check(context: &Context) {
    if context.is_saved() {
        return context.create.subjects().for_each(|subject| check_saved(context, subject));
    }
    for subject in context.update.subjects_with(Marks::NEEDLESSLY_UNKNOWN) {
        subject.config().for_each_leaf(subject.plan.shape(), &mut |leaf| {
            if leaf.marks().contains(Marks::NEEDLESSLY_UNKNOWN)
                && leaf.field.is_some_and(|field| field.replaces_when_unknown())
            {
                let trail = leaf.trail().join(leaf.premise);
                let Some(route) = needless_change(context, subject, &trail) else { return };
                report(context, subject, &trail, route, leaf.argument.site, Some(&leaf.name()));
            }
        });
    }
    for subject in context.update.subjects() {
        let trail = &subject.instance.changes.trigger_reasons;
        if trail.has(Marks::NEEDLESSLY_UNKNOWN) {
            check_trigger(context, subject, trail);
        }
    }
}

/// A saved plan says what forces each replacement, so this needs no facts about the provider.
fn check_saved(context: &Context, subject: Subject) {
    match context.create.plan.needless_replacement(subject.instance) {
        Some(NeedlessReplacement::Argument(argument, name, trail)) => {
            if let Some(route) = change_without_effect(context, &trail, FxHashSet::default()) {
                report(context, subject, &trail, route, argument.site, Some(&name));
            }
        }
        Some(NeedlessReplacement::Trigger(trail)) => check_trigger(context, subject, trail),
        None => {}
    }
}

fn check_trigger(context: &Context, subject: Subject, trail: &Trail) {
    if let Some(list) = subject.declaration().lifecycle("replace_triggered_by")
        && let Some(route) = change_without_effect(context, trail, FxHashSet::default())
    {
        report(context, subject, trail, route, list.site(), None);
    }
}

/// A change that makes the argument unknown, and changes neither it nor anything else that replaces the resource.
pub fn needless_change<'a>(context: &Context, subject: Subject, trail: &'a Trail) -> Option<Route<'a>> {
    change_without_effect(context, trail, subject.instance.changes.maybe_replaced.causes(Marks::CHANGES))
}

/// `real` are the changes that count as real besides those of the trail itself.
fn change_without_effect<'a>(context: &Context, trail: &'a Trail, mut real: FxHashSet<CauseId>) -> Option<Route<'a>> {
    if context.is_saved() && !context.create.plan.stays_the_same(trail) {
        return None;
    }
    real.extend(trail.causes(Marks::CHANGES));
    let counts_instances = trail.has(Marks::ALL_INSTANCES);
    let is_needless = |route: &Route| {
        let grows = matches!(route.origin().event, Event::Change(Change::Grow { .. }));
        let is_disruptive = || {
            [&context.disruptive_changes().stopping, &context.disruptive_changes().sweeping]
                .iter()
                .any(|all| all.contains(&route.cause))
        };
        !(real.contains(&route.cause) || (grows && counts_instances) || is_disruptive())
    };
    // Only an impure cause makes another outcome, so without one a sample will do.
    let sample = if context.disruptive_changes().has_impure_argument { usize::MAX } else { MAX_CHANGES_COMPARED };
    best_change(trail.each_route(Marks::NEEDLESSLY_UNKNOWN).filter(is_needless).take(sample))
}

/// `argument` is None if `replace_triggered_by` forces the replacement.
fn report(context: &Context, subject: Subject, trail: &Trail, route: Route, sink: Site, argument: Option<&str>) {
    let caption = format!("`{}` forces replacement", argument.unwrap_or("replace_triggered_by"));
    let plan = if context.is_saved() { "this plan" } else { "that plan" };
    let explanation = match argument {
        Some(name) => {
            format!("In {plan} `{name}` is unknown, which forces replacement although the value does not change.")
        }
        None => format!(
            "In {plan} a value is unknown, which triggers `replace_triggered_by` although the value does not change."
        ),
    };
    let forecast = Forecast::about(
        &subject.plan.address,
        format!("be replaced unnecessarily {}", context.wording().when_changed(route.origin())),
    )
    .explained(explanation)
    .explained(context.wording().source(&route.steps))
    .with_help(remedy(
        &route.steps,
        "Take the value from an argument or a variable that stays known during that plan.",
    ));
    let is_source =
        |step: &&&foreplan_value::Step| matches!(step.event, Event::ReadLate { .. } | Event::Recomputed { .. });
    let is_endless = matches!(route.origin().event, Event::Impure { .. }) && !context.is_saved();
    let outcome = if is_endless { Outcome::NeverSettles } else { Outcome::NeedlessReplacement };
    let prediction = Prediction {
        forecast,
        caption,
        cause: route.steps.iter().find(is_source).map_or(sink, |step| step.site),
        steps: route.steps.clone(),
        ..subject.prediction(outcome, Severity::Warning, sink, trail)
    };
    context.predict(prediction, || {
        fixes_at_source(context, &context.update, trail, Marks::NEEDLESSLY_UNKNOWN, &route.steps)
    });
}
