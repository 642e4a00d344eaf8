use foreplan_analysis::Leaf;
use foreplan_value::{Change, Event, Marks, Route, Trail};

use crate::context::Context;
use crate::fix::deferral::at_the_source;
use crate::prediction::Prediction;
use crate::routes::best_change;
use crate::story::change;
use crate::survey::Subject;
use crate::{Outcome, Rule, Severity};

pub static RULE: Rule = Rule {
    id: "needless-replacement",
    summary: "A harmless change makes an argument unknown, and that argument forces replacement",
    page: r#"## What it does
Reports an argument that forces replacement when an ordinary change elsewhere, such as a new tag, makes it unknown
without changing it. That happens through a data source that the change defers, or through an output that the provider
recomputes on every update. An id that an update keeps, as in `vpc_id = aws_vpc.main.id`, is never reported, and
neither is following a resource that really is replaced.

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
Moving a data source without arguments to the caller is safe, and so is reading `input` in place of `output`. The other
fixes change what is read or when, and are unsafe.
"#,
    check,
};

fn check(context: &Context) {
    for subject in context.update.subjects_with(Marks::IDLY_UNKNOWN) {
        subject.config().for_each_leaf(subject.plan.shape(), &mut |leaf| {
            if leaf.marks().contains(Marks::IDLY_UNKNOWN)
                && leaf.field.is_some_and(|field| field.replaces_when_unknown())
            {
                report(context, subject, leaf);
            }
        });
    }
}

/// A change that makes the argument unknown, and changes neither it nor anything else that replaces the resource.
pub fn idle_change<'a>(context: &Context, subject: Subject, trail: &'a Trail) -> Option<Route<'a>> {
    let mut real = subject.instance.changes.maybe_replaced.causes(Marks::CHANGES);
    real.extend(trail.causes(Marks::CHANGES));
    let counts_instances = trail.has(Marks::ALL_INSTANCES);
    let is_idle = |route: &Route| {
        let grows = matches!(route.origin().event, Event::Change(Change::Grow { .. }));
        let is_upheaval = || {
            [&context.upheavals().stopping, &context.upheavals().sweeping].iter().any(|all| all.contains(&route.cause))
        };
        !(real.contains(&route.cause) || (grows && counts_instances) || is_upheaval())
    };
    best_change(trail.routes(Marks::IDLY_UNKNOWN).into_iter().filter(is_idle))
}

fn report(context: &Context, subject: Subject, leaf: Leaf) {
    let trail = leaf.trail();
    let Some(route) = idle_change(context, subject, &trail) else { return };
    let message = format!(
        "{} will destroy and recreate {} for nothing: `{}` forces replacement, and turns unknown in that plan though it stays the same. {}",
        change(route.origin()),
        subject.plan.address,
        leaf.name(),
        context.narrator().source(&route.steps),
    );
    let is_source =
        |step: &&&foreplan_value::Step| matches!(step.event, Event::ReadLate { .. } | Event::Recomputed { .. });
    let is_endless = matches!(route.origin().event, Event::Impure { .. });
    let outcome = if is_endless { Outcome::NeverSettles } else { Outcome::NeedlessReplacement };
    let prediction = Prediction {
        message,
        harm: format!("`{}` forces replacement", leaf.name()),
        cause: route.steps.iter().find(is_source).map_or(leaf.argument.site, |step| step.site),
        steps: route.steps.clone(),
        ..subject.prediction(outcome, Severity::Warning, leaf.argument.site, &trail.join(leaf.premise))
    };
    context.predict(prediction, || at_the_source(context, &context.update, &trail, Marks::IDLY_UNKNOWN, &route.steps));
}
