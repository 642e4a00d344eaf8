use foreplan_analysis::Nested;
use foreplan_value::{Marks, ValueAssumption};

use crate::context::Context;
use crate::context::Prediction;
use crate::context::Subject;
use crate::finding::{Outcome, Severity};
use crate::fix::deferral::at_the_source;
use crate::fix::shape::keep_the_shape;
use crate::rules::Rule;
use crate::wording::unknown_route;

pub static RULE: Rule = Rule {
    id: "unknown-block-count",
    summary: "A `dynamic` block repeats over an unknown collection, where the provider must plan how many there are",
    page: r#"## What it does
Reports a `dynamic` block over a collection that is known only after apply, when the schema has that block as an
attribute that may be written as blocks. `ingress` and `egress` of a security group and `route` of a route table are
such attributes. An ordinary nested block can be repeated over an unknown safely.

## Why it is bad
The plan holds exactly one element. On a fresh environment the apply stops with "Provider produced inconsistent final
plan: length changed", unless the collection turns out to have exactly one.

## Example
```terraform
resource "aws_security_group" "backend" {
  dynamic "ingress" {
    for_each = [for opening in local.openings : opening if opening.peer != ""] # peer is an id
    content {
      security_groups = [ingress.value.peer]
    }
  }
}
```
Filter on something that the plan knows. Unknown values inside the elements are fine.

## Fix safety
As for `unknown-count`.
"#,
    check,
};

fn check(context: &Context) {
    for subject in context.create.subjects() {
        let is_attribute =
            |block: &&Nested| subject.plan.shape().and_then(|shape| shape.field(&block.name)?.attribute()).is_some();
        let is_unknown =
            |block: &&Nested| block.repeated_over.as_ref().is_some_and(|collection| collection.value.is_unknown());
        subject
            .config()
            .blocks
            .iter()
            .filter(is_unknown)
            .filter(is_attribute)
            .for_each(|block| report(context, subject, block));
    }
}

fn report(context: &Context, subject: Subject, block: &Nested) {
    let Some(collection) = &block.repeated_over else { return };
    let trail = &collection.value.trail;
    let Some(route) = unknown_route(trail) else { return };
    let effect = format!(
        "stop with \"inconsistent final plan\" on a fresh environment: the number of `{}` blocks of {} is known only \
         after apply, and the plan holds exactly one. {}",
        block.name,
        subject.plan.address,
        context.wording().source(&route.steps),
    );
    let assumed = ValueAssumption::stated(collection.site, "there turn out to be more than one");
    let prediction = Prediction {
        occasion: "Apply".into(),
        effect,
        harm: format!("one `{}` block is planned for any number", block.name),
        steps: route.steps.clone(),
        ..subject.prediction(Outcome::InconsistentPlan, Severity::Warning, collection.site, &trail.join(&assumed))
    };
    context.predict(prediction, || {
        [
            at_the_source(context, &context.create, trail, Marks::UNKNOWN, &route.steps),
            keep_the_shape(context, &route.steps),
        ]
        .concat()
    });
}
