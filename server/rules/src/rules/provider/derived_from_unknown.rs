use foreplan_schemas::quirks::Mechanism;
use foreplan_value::Marks;

use crate::context::Context;
use crate::context::Prediction;
use crate::finding::{Outcome, Severity};
use crate::rules::Rule;
use crate::rules::provider::known_faults;
use crate::rules::replacement::replacement_decided_on_unknown::{trigger_replacement, unplanned_change};
use crate::wording::{Forecast, INCONSISTENT_PLAN};

pub static RULE: Rule = Rule {
    id: "derived-from-unknown",
    summary: "The provider plans a wrong value for an attribute while an argument is unknown",
    page: r#"## What it does
Reports an argument that is unknown in the first plan or after an ordinary change, if the provider computes an attribute
from it as if it were empty. The offsets of a `time_offset` are an example. The [list of provider
faults](../faults/README.md) has the others.

## Why it is bad
The plan contains a wrong value for the attribute, and the apply fails with "Provider produced inconsistent final plan".

## Example
```terraform
resource "time_offset" "expiry" {
  offset_days = random_integer.grace.result
}
```
Use a value that is known during the plan, or replace the resource whenever the value changes.

## Fix safety
The fix adds `replace_triggered_by`. It is unsafe, because the resource is then replaced instead of updated.
"#,
    check,
};

pub fn wrong_derived_value(address: &str, when: &str, argument: &str, attribute: &str, provider: &str) -> Forecast {
    let planned = if argument == attribute { "it".into() } else { format!("`{attribute}`") };
    Forecast::apply_fails(address, when).explained(format!(
        "While `{argument}` is unknown, {provider} plans a wrong value for {planned}, which causes \
         {INCONSISTENT_PLAN}."
    ))
}

fn check(context: &Context) {
    known_faults::check(context, |fault| fault.attribute.is_some() && !known_faults::is_in_set_block(fault));
    for subject in context.update.subjects_with(Marks::TURNS_UNKNOWN) {
        let quirks = subject.quirks(|quirk| match &quirk.mechanism {
            Mechanism::DerivedFromUnknown { attribute, arguments } => {
                Some((attribute, arguments)).filter(|_| !subject.is_left_unknown(attribute))
            }
            _ => None,
        });
        for (exposed, (attribute, arguments)) in quirks {
            subject.config().for_each_leaf(subject.plan.shape(), &mut |leaf| {
                if !leaf.marks().contains(Marks::TURNS_UNKNOWN) || !arguments.iter().any(|name| *name == leaf.name()) {
                    return;
                }
                let trail = leaf.trail();
                let Some((route, downgrade)) = unplanned_change(context, subject, leaf, &trail) else { return };
                let forecast = wrong_derived_value(
                    &subject.plan.address,
                    &context.wording().when_changed(route.origin()),
                    &leaf.name(),
                    attribute,
                    &exposed.version(),
                )
                .explained(context.wording().source(&route.steps))
                .with_help("Use a value that is known during the plan, or add the value to `replace_triggered_by`.");
                let prediction = Prediction {
                    forecast,
                    caption: format!("`{attribute}` is planned without this value"),
                    steps: route.steps,
                    downgrade,
                    quirk: Some(exposed.clone()),
                    ..subject.prediction(
                        Outcome::InconsistentPlan,
                        Severity::Warning,
                        leaf.argument.site,
                        &trail.join(leaf.premise),
                    )
                };
                context
                    .predict(prediction, || trigger_replacement(context, subject, leaf.argument).into_iter().collect());
            });
        }
    }
}
