use foreplan_analysis::{At, for_each_part};
use foreplan_syntax::ExprKind;
use foreplan_value::{Event, Marks, Misplan, Site};

use crate::context::Context;
use crate::context::Prediction;
use crate::finding::{Fix, Outcome, Severity};
use crate::fix::{Draft, inline};
use crate::rules::Rule;
use crate::wording::Forecast;

pub static RULE: Rule = Rule {
    id: "misplanned-value",
    summary: "Terraform plans a value that turns out to be different during the apply",
    page: r#"## What it does
Reports three cases in which the plan has a wrong value for an argument of a resource:

- A `for` expression or a splat sorts a set that has unknown elements. The order changes once they are known.
- `matchkeys` assumes that an unknown search value matches nothing.
- The argument contains a whole resource object, as in `input = aws_subnet.main`. With the older plugin SDK, arguments that
  are not set are null in the plan, and `""`, `0` or `false` after the apply. Pass only the attributes that you need.

## Why it is bad
The first apply fails with "Provider produced inconsistent final plan", unless an unknown element happens to sort last
or to match nothing.

## Example
```terraform
locals {
  members = [for member in toset(["zulu", random_id.node.hex]) : member]
}
```
Keep the elements in a list, whose order is fixed. Instead of `matchkeys`, use a `for` expression with an `if` clause.

## Fix safety
Removing `toset` is unsafe, because it keeps duplicates and changes the order.
"#,
    check,
};

fn check(context: &Context) {
    super::whole_object::check(context);
    for subject in context.create.subjects_with(Marks::MISPLANNED) {
        subject.config().for_each_leaf(subject.plan.shape(), &mut |leaf| {
            // A set has no order to get wrong.
            let is_set = |field: &foreplan_analysis::Field| matches!(field.ty(), foreplan_value::Type::Set(_));
            let in_set = (1..=leaf.path.len()).any(|depth| {
                let path = leaf.path[..depth].iter().map(|name| name.as_str());
                leaf.marks().contains(Marks::MISPLANNED)
                    && subject
                        .plan
                        .shape()
                        .is_none_or(|shape| shape.field_at(&path.collect::<Vec<_>>().join(".")).is_none_or(is_set))
            });
            for_each_part(&leaf.argument.value, Marks::MISPLANNED, &mut |_, part| {
                let Some(route) = part.trail.routes(Marks::MISPLANNED).into_iter().next() else { return };
                let (origin, at) = (route.origin(), context.wording().at(route.origin().site));
                let (why, help) = match origin.event {
                    _ if leaf.is_collection || part.is_unknown() || part.holds_unseen() => return,
                    Event::Misplanned(Misplan::SetOrder) if in_set => return,
                    Event::Misplanned(Misplan::SetOrder) => (
                        format!(
                            "A set with an unknown element is sorted{at}, and its order \
                             can change once that element is known."
                        ),
                        "Keep the elements in a list, whose order is fixed.",
                    ),
                    _ => (
                        format!(
                            "The call of `matchkeys`{at} assumes that a value that is \
                             not known until apply matches nothing."
                        ),
                        "Use a `for` expression with an `if` clause instead.",
                    ),
                };
                let prediction = Prediction {
                    forecast: Forecast::first_apply_fails(context.first_apply(), &subject.plan.address)
                        .explained(format!("Terraform plans a wrong value for `{}`. {why}", leaf.name()))
                        .with_help(help),
                    caption: "the planned value differs from the applied value".into(),
                    cause: origin.site,
                    steps: route.steps.clone(),
                    ..subject.prediction(
                        Outcome::InconsistentPlan,
                        Severity::Warning,
                        leaf.argument.site,
                        &part.trail.join(leaf.premise),
                    )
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
    draft.finish("Remove `toset` and iterate over the list (keeps its order and any duplicates)", false)
}
