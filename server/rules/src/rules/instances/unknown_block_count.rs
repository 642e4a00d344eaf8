use foreplan_analysis::Nested;
use foreplan_value::{Marks, ValueAssumption};

use crate::context::Context;
use crate::context::Prediction;
use crate::context::Subject;
use crate::finding::{Outcome, Severity};
use crate::fix::deferral::fixes_at_source;
use crate::fix::shape::keep_shape_known;
use crate::rules::Rule;
use crate::wording::{Forecast, remedy, unknown_route};

pub static RULE: Rule = Rule {
    id: "unknown-block-count",
    summary: "The number of `dynamic` blocks is not known until apply, but the provider must plan it",
    page: r#"## What it does
Reports a `dynamic` block over a collection that is not known until apply, if the provider defines that block as an
attribute that may be written in block syntax. Examples are `ingress` and `egress` of a security group, and `route` of a
route table. Ordinary nested blocks are not affected.

## Why it is bad
The plan contains exactly one block. Unless the collection turns out to have exactly one element, the first apply fails
with "Provider produced inconsistent final plan: length changed".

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
Filter on something that is known during the plan. The elements themselves may contain unknown values.

## Fix safety
The fixes are the same as for [`unknown-count`](unknown-count.md).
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
    let forecast = Forecast::first_apply_fails(context.first_apply(), &subject.plan.address)
        .explained(format!(
            "The number of `{}` blocks is not known until apply, but the \
             provider always puts exactly one into the plan.",
            block.name
        ))
        .explained(context.wording().source(&route.steps))
        .with_help(remedy(
            &route.steps,
            "Use only known values to decide how many elements the collection has. The elements may be unknown.",
        ));
    let assumed = ValueAssumption::stated(collection.site, format!("there is more than one `{}` block", block.name));
    let prediction = Prediction {
        forecast,
        caption: format!("the plan contains exactly one `{}` block", block.name),
        steps: route.steps.clone(),
        ..subject.prediction(Outcome::InconsistentPlan, Severity::Warning, collection.site, &trail.join(&assumed))
    };
    context.predict(prediction, || {
        [
            fixes_at_source(context, &context.create, trail, Marks::UNKNOWN, &route.steps),
            keep_shape_known(context, &route.steps),
        ]
        .concat()
    });
}
