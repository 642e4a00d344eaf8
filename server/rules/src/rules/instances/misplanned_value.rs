use foreplan_analysis::{At, for_each_part};
use foreplan_syntax::ExprKind;
use foreplan_value::{Event, Marks, Misplan, Site};

use crate::context::Context;
use crate::context::Prediction;
use crate::finding::{Fix, Outcome, Severity};
use crate::fix::{Draft, inline};
use crate::rules::Rule;

pub static RULE: Rule = Rule {
    id: "misplanned-value",
    summary: "Terraform itself plans a known value that the apply contradicts",
    page: r#"## What it does
Reports the two ways in which Terraform plans a wrong value with no provider at fault, when that value reaches an
argument of a resource:

- a `for` or a splat puts a set in order while some of its members are unknown, and the order changes once they are known;
- `matchkeys` takes an unknown search value to match nothing.

## Why it is bad
On a fresh environment the apply stops with "Provider produced inconsistent final plan", unless the late value happens
to sort last, or to match nothing.

## Example
```terraform
locals {
  members = [for member in toset(["zulu", random_id.node.hex]) : member]
}
```
Keep the members in a list, whose order is fixed. In place of `matchkeys`, use a `for` with an `if`.

## Fix safety
Dropping `toset` keeps duplicates and changes the order, so it is unsafe.
"#,
    check,
};

fn check(context: &Context) {
    for subject in context.create.subjects_with(Marks::MISPLANNED) {
        subject.config().for_each_leaf(subject.plan.shape(), &mut |leaf| {
            // A set has no order to get wrong.
            let is_set = |field: &foreplan_analysis::Field| matches!(field.ty(), foreplan_value::Type::Set(_));
            let in_set = (1..=leaf.path.len()).any(|depth| {
                let path = leaf.path[..depth].iter().map(|name| name.as_str());
                leaf.marks().contains(Marks::MISPLANNED)
                    && subject.plan.shape().is_none_or(|shape| shape.field_at(&path.collect::<Vec<_>>().join(".")).is_none_or(is_set))
            });
            for_each_part(&leaf.argument.value, Marks::MISPLANNED, &mut |_, part| {
                let Some(route) = part.trail.routes(Marks::MISPLANNED).into_iter().next() else { return };
                let (origin, at) = (route.origin(), context.wording().at(route.origin().site));
                let why = match origin.event {
                    _ if leaf.is_collection || part.is_unknown() || part.holds_unseen() => return,
                    Event::Misplanned(Misplan::SetOrder) if in_set => return,
                    Event::Misplanned(Misplan::SetOrder) => {
                        format!("a set with an unknown member is put in order{at}, and the order changes unless that member sorts last")
                    }
                    _ => format!("`matchkeys`{at} takes a value that is known only after apply to match nothing"),
                };
                let prediction = Prediction {
                    occasion: "Apply".into(),
                    effect: format!(
                        "stop with \"inconsistent final plan\" on a fresh environment: `{}` of {} is planned wrong, because {why}.",
                        leaf.name(),
                        subject.plan.address,
                    ),
                    harm: "the planned value differs from the applied one".into(),
                    cause: origin.site,
                    steps: route.steps.clone(),
                    ..subject.prediction(Outcome::InconsistentPlan, Severity::Warning, leaf.argument.site, &part.trail.join(leaf.premise))
                };
                context.predict(prediction, || loop_over_list(context, origin.site).into_iter().collect());
            });
        });
    }
}

fn loop_over_list(context: &Context, site: Site) -> Option<Fix> {
    let source = context.source(site)?;
    let (_, attribute) = source.attribute_around(site.node)?;
    let ExprKind::For(found) = &attribute.expression(site.node)?.kind else { return None };
    let set = At { source: &source, node: &found.head.collection };
    let ExprKind::Call(call) = &set.node.kind else { return None };
    let list = call.arguments.first().filter(|_| call.name.text == "toset" && found.head.key_name.is_none())?;
    let mut draft = Draft::default();
    draft.replace_expr(set, inline(set.with(list)));
    draft.finish("Loop over the list itself, which keeps its order and its duplicates", false)
}
