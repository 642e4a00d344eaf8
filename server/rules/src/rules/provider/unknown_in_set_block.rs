use foreplan_analysis::{FieldKind, Leaf};
use foreplan_schemas::quirks::{Mechanism, Quirk};
use foreplan_schemas::{Nesting, Sdk};
use foreplan_value::Marks;

use crate::context::Context;
use crate::context::Subject;
use crate::context::{DowngradeReason, Prediction};
use crate::finding::{Outcome, Severity};
use crate::fix::deferral::fixes_at_source;
use crate::rules::Rule;
use crate::rules::provider::known_faults;
use crate::rules::replacement::needless_replacement::needless_change;
use crate::wording::{Forecast, INCONSISTENT_PLAN, USE_KNOWN_VALUE, remedy};

pub static RULE: Rule = Rule {
    id: "unknown-in-set-block",
    summary: "A value in a set block becomes unknown, and the provider plans the other fields wrongly",
    page: r#"## What it does
Reports a value inside a set block, such as `metric_query` of a CloudWatch alarm, that an ordinary change elsewhere
makes unknown without changing it. It applies to resources that use the older plugin SDK, and only if the block leaves
an optional field unset. The finding is a warning if the [list of provider faults](../faults/README.md) confirms it for
that block, and a hint otherwise.

## Why it is bad
While the block contains an unknown value, its unset fields are planned as null. Once the value is known, they become
the empty strings that are in the state. The apply fails with "Provider produced inconsistent final plan: planned set
element does not correlate".

## Example
```terraform
resource "aws_cloudwatch_metric_alarm" "failures" {
  metric_query {
    metric {
      dimensions = { TopicName = data.aws_arn.events.resource } # deferred when the topic is updated
    }
  }
}
```
Take the value from the managed resource, where it stays known during an update.

## Fix safety
The fixes are the same as for [`needless-replacement`](needless-replacement.md).
"#,
    check,
};

fn check(context: &Context) {
    known_faults::check(context, known_faults::is_in_set_block);
    for subject in context
        .update
        .subjects_with(Marks::NEEDLESSLY_UNKNOWN)
        .filter(|subject| subject.plan.kind.as_ref().is_some_and(|kind| kind.sdk != Sdk::Framework))
    {
        subject.config().for_each_leaf(subject.plan.shape(), &mut |leaf| {
            let replaces = leaf.field.is_none_or(|field| field.replaces_when_unknown());
            if leaf.marks().contains(Marks::NEEDLESSLY_UNKNOWN)
                && leaf.path.len() > 1
                && !replaces
                && is_in_loose_set(subject, leaf)
            {
                report(context, subject, leaf);
            }
        });
    }
}

/// Whether the leaf is in a set block that leaves an optional string unset.
fn is_in_loose_set(subject: Subject, leaf: Leaf) -> bool {
    let Some(field) = subject.plan.shape().and_then(|shape| shape.field(leaf.path[0])) else { return false };
    let strings = field.inner().into_iter().flat_map(|shape| &shape.fields);
    let mut optional = strings.filter(|inner| *inner.ty() == foreplan_value::Type::String && !inner.is_computed());
    let bodies = || subject.config().blocks_of(&field.name).flat_map(|block| &block.bodies);
    matches!(field.kind, FieldKind::Block(block) if block.nesting == Nesting::Set)
        && optional.any(|inner| bodies().any(|(body, _)| body.argument(&inner.name).is_none()))
}

fn report(context: &Context, subject: Subject, leaf: Leaf) {
    let (block, trail) = (leaf.path[0], leaf.trail());
    let is_sound = |quirk: &'static Quirk| {
        matches!(&quirk.mechanism, Mechanism::SoundSetBlock { block: it } if it == block).then_some(())
    };
    if subject.quirks(is_sound).next().is_some() || known_faults::knows_set_block(subject.plan, block) {
        return;
    }
    let Some(route) = needless_change(context, subject, &trail) else { return };
    let mut quirks = subject.quirks(|quirk| {
        matches!(&quirk.mechanism, Mechanism::UnknownInSetBlock { block: it } if it == block).then_some(())
    });
    let exposed = quirks.next().map(|(exposed, ())| exposed);
    let forecast = Forecast::apply_fails(&subject.plan.address, &context.wording().when_changed(route.origin()))
        .explained(format!(
            "While `{}` is unknown, the provider plans wrong values for the unset fields of \
             that `{block}` block, which causes {INCONSISTENT_PLAN}.",
            leaf.name()
        ))
        .explained(context.wording().source(&route.steps))
        .with_help(remedy(&route.steps, USE_KNOWN_VALUE));
    let prediction = Prediction {
        forecast,
        caption: format!("this makes a value in the `{block}` block unknown"),
        steps: route.steps.clone(),
        downgrade: exposed.is_none().then(|| {
            DowngradeReason::Unconfirmed(
                "This is only a hint because similar blocks are known to fail, but this one has not been tested."
                    .into(),
            )
        }),
        quirk: exposed,
        ..subject.prediction(
            Outcome::InconsistentPlan,
            Severity::Warning,
            leaf.argument.site,
            &trail.join(leaf.premise),
        )
    };
    context.predict(prediction, || {
        fixes_at_source(context, &context.update, &trail, Marks::NEEDLESSLY_UNKNOWN, &route.steps)
    });
}
