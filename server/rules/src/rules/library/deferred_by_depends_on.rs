use foreplan_analysis::contract::InputVerdict;
use foreplan_analysis::{Field, Leaf};
use foreplan_value::{Event, Marks, Route};

use crate::context::{Context, DowngradeReason, Prediction, Subject};
use crate::finding::{Finding, Message, Outcome, Severity};
use crate::rules::Rule;
use crate::wording::{Forecast, when};

pub static RULE: Rule = Rule {
    id: "deferred-by-depends-on",
    summary: "A caller's `depends_on` would make this module fail to plan, or replace its resources",
    page: r#"## What it does
Gives a hint if a [library](../contracts.md#libraries) (a module that is meant to be called from elsewhere) uses one of
its data sources in a `count`, in a `for_each`, or in an argument that forces replacement.

## Why it is bad
With `depends_on` on a `module` block, Terraform does not read any data source in the module until the dependencies have
no pending changes. The first plan then fails on the `count` or the `for_each`, and any later change to a dependency
replaces the resource unnecessarily.

## Example
```terraform
data "aws_partition" "current" {}

resource "aws_iam_role_policy_attachment" "read" {
  role       = var.role
  policy_arn = "arn:${data.aws_partition.current.partition}:iam::aws:policy/ReadOnlyAccess"
}
```
Accept the value as an optional input, and read the data source only if the input is not set. Alternatively, warn
callers in the README. [`foreplan contract`](../contracts.md) lists the cases in which the plan fails.
"#,
    check,
};

const HELP: &str =
    "Let callers pass the data source's result as an optional input, and read it only if that is not set.";

fn check(context: &Context) {
    let Some(library) = context.library else { return };
    let clause = library.analysis.depends_on();
    let term = context.wording().term(&clause, "");
    if let Some((need, location)) =
        clause.need.as_ref().filter(|_| clause.verdict >= InputVerdict::MayFail).zip(term.location)
    {
        let keyword = need.by.map_or("an argument".into(), |by| format!("`{}`", by.keyword()));
        let message = Message::new(format!(
            "The plan will fail on `{}` if a caller adds `depends_on` to this module.",
            need.address
        ))
        .explained(format!(
            "That delays every data source in the module until apply, but {keyword} of \
             that block needs a data source during the plan{}.",
            when(need)
        ))
        .with_help(HELP);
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
    let prediction = Prediction {
        forecast: Forecast::about(
            &subject.plan.address,
            "be replaced unnecessarily if a caller adds `depends_on` to this module",
        )
        .explained(format!(
            "That delays reading `{lookup}` until apply. `{}` is then unknown \
             during the plan, and it forces replacement.",
            leaf.name()
        ))
        .with_help(HELP),
        caption: format!("`{}` forces replacement", leaf.name()),
        cause,
        steps: route.steps[1..].to_vec(),
        downgrade: Some(DowngradeReason::Unusual(
            "This happens only while a resource that the call \
             depends on has a pending change."
                .into(),
        )),
        ..subject.prediction(Outcome::NeedlessReplacement, Severity::Hint, leaf.argument.site, &trail)
    };
    context.predict(prediction, Vec::new);
}
