use foreplan_value::{CauseId, Change, Event, Marks, Route, Site, Trail};
use rustc_hash::FxHashSet;

use crate::context::Context;
use crate::context::Prediction;
use crate::context::Subject;
use crate::finding::{Outcome, Severity};
use crate::fix::deferral::at_the_source;
use crate::rules::Rule;
use crate::wording::best_change;
use crate::wording::change;

pub static RULE: Rule = Rule {
    id: "needless-replacement",
    summary: "A harmless change makes an argument unknown, and that argument forces replacement",
    page: r#"## What it does
Reports an argument that forces replacement when an ordinary change elsewhere, such as a new tag, makes it unknown
without changing it. That happens through a data source that the change defers, or through an output that the provider
recomputes on every update. An id that an update keeps, as in `vpc_id = aws_vpc.main.id`, is never reported, and
neither is following a resource that really is replaced. `replace_triggered_by` carries the fault on, from a resource that
is replaced or updated over such an unknown.

## Why it is bad
The plan cannot tell that the value will stay the same, so the resource is destroyed and created again for nothing.

## Example
```terraform
data "aws_subnet" "app" {
  id = aws_subnet.app.id
}

resource "aws_security_group" "app" {
  vpc_id = data.aws_subnet.app.vpc_id # retagging the subnet replaces the group
}
```
Read the managed resource's own attribute. For a lookup inside a module with `depends_on`, move it to the caller.

## Fix safety
Moving a data source to the caller is safe if, like `aws_region`, it depends on no resource. So is reading `input` in
place of `output`, unless a data source is then read earlier. The other fixes change what is read or when, and are unsafe.
"#,
    check,
};

/// At the end of a chain of `depends_on`, every change in the root is a cause.
const MAX_CHANGES_COMPARED: usize = 32;

fn check(context: &Context) {
    for subject in context.update.subjects_with(Marks::NEEDLESSLY_UNKNOWN) {
        subject.config().for_each_leaf(subject.plan.shape(), &mut |leaf| {
            if leaf.marks().contains(Marks::NEEDLESSLY_UNKNOWN)
                && leaf.field.is_some_and(|field| field.replaces_when_unknown())
            {
                let trail = leaf.trail().join(leaf.premise);
                let Some(route) = needless_change(context, subject, &trail) else { return };
                let harm = format!("`{}` forces replacement", leaf.name());
                let why = format!("{harm}, and turns unknown in that plan though it stays the same");
                report(context, subject, &trail, route, leaf.argument.site, [harm, why]);
            }
        });
    }
    for subject in context.update.subjects() {
        let trail = &subject.instance.changes.trigger_reasons;
        if trail.has(Marks::NEEDLESSLY_UNKNOWN)
            && let Some(list) = subject.declaration().lifecycle("replace_triggered_by")
            && let Some(route) = change_without_effect(context, trail, FxHashSet::default())
        {
            let harm = "`replace_triggered_by` fires".to_owned();
            let why = format!("{harm} over a value that turns unknown in that plan though it stays the same");
            report(context, subject, trail, route, list.site(), [harm, why]);
        }
    }
}

/// A change that makes the argument unknown, and changes neither it nor anything else that replaces the resource.
pub fn needless_change<'a>(context: &Context, subject: Subject, trail: &'a Trail) -> Option<Route<'a>> {
    change_without_effect(context, trail, subject.instance.changes.maybe_replaced.causes(Marks::CHANGES))
}

/// `real` are the changes that count as real besides those of the trail itself.
fn change_without_effect<'a>(context: &Context, trail: &'a Trail, mut real: FxHashSet<CauseId>) -> Option<Route<'a>> {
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

fn report(context: &Context, subject: Subject, trail: &Trail, route: Route, sink: Site, [harm, why]: [String; 2]) {
    let effect = format!(
        "destroy and recreate {} for nothing: {why}. {}",
        subject.plan.address,
        context.wording().source(&route.steps),
    );
    let is_source =
        |step: &&&foreplan_value::Step| matches!(step.event, Event::ReadLate { .. } | Event::Recomputed { .. });
    let is_endless = matches!(route.origin().event, Event::Impure { .. });
    let outcome = if is_endless { Outcome::NeverSettles } else { Outcome::NeedlessReplacement };
    let prediction = Prediction {
        occasion: change(route.origin()),
        effect,
        harm,
        cause: route.steps.iter().find(is_source).map_or(sink, |step| step.site),
        steps: route.steps.clone(),
        ..subject.prediction(outcome, Severity::Warning, sink, trail)
    };
    context.predict(prediction, || {
        at_the_source(context, &context.update, trail, Marks::NEEDLESSLY_UNKNOWN, &route.steps)
    });
}
