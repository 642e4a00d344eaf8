use foreplan_analysis::{FieldKind, Leaf};
use foreplan_schemas::quirks::{Mechanism, Quirk};
use foreplan_schemas::{Nesting, Sdk};
use foreplan_value::Marks;

use crate::context::Context;
use crate::context::Subject;
use crate::context::{DowngradeReason, Prediction};
use crate::finding::{Outcome, Severity};
use crate::fix::deferral::at_the_source;
use crate::rules::Rule;
use crate::rules::provider::swept;
use crate::rules::replacement::needless_replacement::needless_change;
use crate::wording::change;

pub static RULE: Rule = Rule {
    id: "unknown-in-set-block",
    summary: "A value in a set block turns unknown without changing, and the block's unset fields flip",
    page: r#"## What it does
Reports a value inside a set block of the old provider SDK, such as `metric_query` on a CloudWatch alarm, that an
ordinary change elsewhere makes unknown without changing it. The block must leave an optional field unset. Where an
apply has [confirmed the fault](../faults/README.md) for that block it is a warning, and elsewhere a hint.

## Why it is bad
While the block holds an unknown its unset fields are planned as null; once it is known again they are the empty strings
in the state. The apply stops with "Provider produced inconsistent final plan: planned set element does not correlate".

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
Take the value from the managed resource, which an update leaves known.

## Fix safety
As for `needless-replacement`.
"#,
    check,
};

fn check(context: &Context) {
    swept::check(context, swept::is_in_set_block);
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
    if subject.quirks(is_sound).next().is_some() || swept::knows_set_block(subject.plan, block) {
        return;
    }
    let Some(route) = needless_change(context, subject, &trail) else { return };
    let mut quirks = subject.quirks(|quirk| {
        matches!(&quirk.mechanism, Mechanism::UnknownInSetBlock { block: it } if it == block).then_some(())
    });
    let exposed = quirks.next().map(|(exposed, ())| exposed);
    let effect = format!(
        "stop the apply with \"inconsistent final plan\": `{}` of {} turns unknown, and the provider then plans the unset \
         fields of that `{block}` block differently from how it applies them. {}",
        leaf.name(),
        subject.plan.address,
        context.wording().source(&route.steps),
    );
    let prediction = Prediction {
        occasion: change(route.origin()),
        effect,
        harm: format!("an unknown in the set block `{block}`"),
        steps: route.steps.clone(),
        doubt: exposed.is_none().then(|| {
            DowngradeReason::Unconfirmed(
                "This is unconfirmed: other blocks of this kind fail, but this one has not been tried.".into(),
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
        at_the_source(context, &context.update, &trail, Marks::NEEDLESSLY_UNKNOWN, &route.steps)
    });
}
