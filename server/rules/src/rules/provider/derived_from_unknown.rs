use foreplan_schemas::quirks::Mechanism;
use foreplan_value::Marks;

use crate::context::Context;
use crate::context::Prediction;
use crate::finding::{Outcome, Severity};
use crate::rules::Rule;
use crate::rules::provider::swept;
use crate::rules::replacement::replacement_decided_on_unknown::{trigger_replacement, unplanned_change};
use crate::wording::change;

pub static RULE: Rule = Rule {
    id: "derived-from-unknown",
    summary: "The provider plans an attribute from an argument that it reads as empty while it is unknown",
    page: r#"## What it does
Reports an argument that is unknown on the first apply, or turns so on an ordinary later change, where the provider works
out an attribute from it during the plan as if it were empty. The offsets of a `time_offset` are such arguments, and
[so are these](../faults/README.md).

## Why it is bad
The attribute is planned with a known, wrong value, and the apply stops with "Provider produced inconsistent final plan".

## Example
```terraform
resource "time_offset" "expiry" {
  offset_days = random_integer.grace.result
}
```
Take the value from something that the plan knows, or have the resource replaced along with the value.

## Fix safety
The fix is unsafe: it replaces the resource where it would have been updated.
"#,
    check,
};

fn check(context: &Context) {
    swept::check(context, |fault| fault.attribute.is_some() && !swept::is_in_set_block(fault));
    for subject in context.update.subjects_with(Marks::TURNS_UNKNOWN) {
        let quirks = subject.quirks(|quirk| match &quirk.mechanism {
            Mechanism::DerivedFromUnknown { attribute, arguments } => Some((attribute, arguments)),
            _ => None,
        });
        for (exposed, (attribute, arguments)) in quirks {
            subject.config().for_each_leaf(subject.plan.shape(), &mut |leaf| {
                if !leaf.marks().contains(Marks::TURNS_UNKNOWN) || !arguments.iter().any(|name| *name == leaf.name()) {
                    return;
                }
                let trail = leaf.trail();
                let Some((route, doubt)) = unplanned_change(context, subject, leaf, &trail) else { return };
                let effect = format!(
                    "stop the apply with \"inconsistent final plan\": `{}` turns unknown, and {} plans `{attribute}` of {} as \
                     if it were empty{}. {}",
                    leaf.name(),
                    exposed.version(),
                    subject.plan.address,
                    exposed.fixed_in(),
                    context.wording().source(&route.steps),
                );
                let prediction = Prediction {
                    occasion: change(route.origin()),
                    effect,
                    harm: format!("`{attribute}` is planned without this value"),
                    steps: route.steps,
doubt,
                    quirk: Some(exposed.clone()),
                    ..subject.prediction(Outcome::InconsistentPlan, Severity::Warning, leaf.argument.site, &trail.join(leaf.premise))
                };
                context.predict(prediction, || trigger_replacement(context, subject, leaf.argument).into_iter().collect());
            });
        }
    }
}
