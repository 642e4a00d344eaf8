use foreplan_analysis::contract::InputVerdict;
use foreplan_analysis::{Field, Leaf};
use foreplan_value::{Event, Marks, Route};

use crate::context::{Context, DowngradeReason, Prediction, Subject};
use crate::finding::{Finding, Outcome, Severity};
use crate::rules::Rule;
use crate::wording::when;

pub static RULE: Rule = Rule {
    id: "deferred-by-depends-on",
    summary: "`depends_on` on a call of this module would stop its plan, or replace its resources",
    page: r#"## What it does
Hints at a `count`, a `for_each` or an argument that forces replacement in a [library](../contracts.md#libraries), if it
is made from one of the module's data sources.

## Why it is bad
`depends_on` on a `module` block makes every data source inside wait for whatever is pending there. A first plan then
stops at the `count` or the `for_each`, and any later change upstream replaces the resource for nothing.

## Example
```terraform
data "aws_partition" "current" {}

resource "aws_iam_role_policy_attachment" "read" {
  role       = var.role
  policy_arn = "arn:${data.aws_partition.current.partition}:iam::aws:policy/ReadOnlyAccess"
}
```
Take the value as an optional input, and look it up only if it is not given. Or tell callers in the README, as
[`foreplan contract`](../contracts.md) does for the plan.
"#,
    check,
};

fn check(context: &Context) {
    let Some(library) = context.library else { return };
    let clause = library.analysis.depends_on();
    let term = context.wording().term(&clause, "");
    if let Some((need, location)) =
        clause.need.as_ref().filter(|_| clause.verdict >= InputVerdict::MayFail).zip(term.location)
    {
        let message =
            format!("`depends_on` on a call of this module will stop its plan{}. There {}.", when(need), term.reason);
        context.add(Finding {
            outcome: Some(Outcome::PlanError),
            address: Some(need.address.to_string()),
            also: need.others.iter().map(|(address, _)| address.to_string()).collect(),
            trail: term.trail,
            ..Finding::plain("", Severity::Hint, context.root.folder().into(), location, message)
        });
    }
    for subject in context.create.subjects_with(Marks::TURNS_UNKNOWN) {
        subject.config().for_each_leaf(subject.plan.shape(), &mut |leaf| replacement(context, subject, leaf));
    }
}

fn replacement(context: &Context, subject: Subject, leaf: Leaf) {
    if !leaf.marks().contains(Marks::TURNS_UNKNOWN) || !leaf.field.is_some_and(Field::replaces_when_unknown) {
        return;
    }
    let trail = leaf.trail();
    let is_deferred = |route: &Route| matches!(&route.origin().event, Event::Waits { holder, .. } if holder.is_empty());
    let Some(route) = trail.each_route(Marks::TURNS_UNKNOWN).find(is_deferred) else { return };
    let lookup = route.steps.iter().find_map(|step| match &step.event {
        Event::ReadLate { address, .. } => Some((step.site, address)),
        _ => None,
    });
    let Some((cause, lookup)) = lookup else { return };
    let harm = format!("`{}` forces replacement", leaf.name());
    let prediction = Prediction {
        occasion: "`depends_on` on a call of this module".into(),
        effect: format!("replace {} for nothing: {harm}, and comes from `{lookup}`.", subject.plan.address),
        harm,
        cause,
        steps: route.steps[1..].to_vec(),
        doubt: Some(DowngradeReason::Unusual("That takes a pending change in what the call depends on.".into())),
        ..subject.prediction(Outcome::NeedlessReplacement, Severity::Hint, leaf.argument.site, &trail)
    };
    context.predict(prediction, Vec::new);
}
