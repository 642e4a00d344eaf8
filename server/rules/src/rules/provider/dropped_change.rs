use std::collections::BTreeSet;

use foreplan_analysis::{Config, SavedAction, unknowns};
use foreplan_schemas::quirks::{Mechanism, Quirk, Symptom};
use foreplan_syntax::Name;
use foreplan_value::{Event, Marks, Route, Site, Trail};

use crate::context::Context;
use crate::context::switches_in;
use crate::context::{DowngradeReason, Prediction};
use crate::context::{PlanIndex, Subject};
use crate::finding::{Outcome, Severity};
use crate::rules::Rule;
use crate::rules::provider::known_faults;
use crate::wording::Forecast;

pub static RULE: Rule = Rule {
    id: "dropped-change",
    summary: "The provider leaves a change out of the plan because the new value is unknown",
    page: r#"## What it does
Reports an argument or a block that a change would set to a value from a resource that is created in the same apply, if
the provider treats that unknown value as no change. The best-known example is a Lambda function that gains an
`environment` block. The [list of provider faults](../faults/README.md) has many more. The finding is a hint if a
boolean variable must change first, or if the provider's plans suggest the fault but no apply has confirmed it.

## Why it is bad
The change is missing from the plan. Either it takes effect only with a second apply, or the apply fails with "Provider
produced inconsistent final plan".

## Example
```terraform
resource "aws_lambda_function" "mailer" {
  dynamic "environment" {
    for_each = aws_sns_topic.bounces # count = var.report_bounces ? 1 : 0
    content {
      variables = { BOUNCE_TOPIC = environment.value.arn }
    }
  }
}
```
Always include the block, with a constant value in it, or create the new resource in an earlier apply.
"#,
    check,
};

fn dropped(quirk: &Quirk) -> Option<(&Name, Symptom)> {
    match &quirk.mechanism {
        Mechanism::DroppedChange { argument, outcome } => Some((argument, *outcome)),
        _ => None,
    }
}

/// The top-level fields that are written, and that a quirk or a probed fact is about.
fn suspects<'a>(subject: Subject<'a>) -> impl Iterator<Item = &'a Name> {
    let config = subject.config();
    let written =
        config.arguments.iter().map(|argument| &argument.name).chain(config.blocks.iter().map(|block| &block.name));
    written.filter(move |name| {
        let mut quirks = subject.plan.kind.iter().flat_map(|kind| &kind.quirks).filter_map(|quirk| dropped(quirk));
        quirks.any(|(argument, _)| argument == *name)
            || subject.plan.shape().and_then(|shape| shape.field(name)).is_some_and(|it| it.facts.drops_unknown)
    })
}

/// The trail of why the field is absent or empty, if it is.
fn emptiness(config: &Config, name: &Name) -> Option<Trail> {
    if let Some(argument) = config.arguments.iter().find(|argument| argument.name == *name) {
        let value = &argument.value;
        return (value.is_null() || value.iterate().is_some_and(|members| members.is_empty()))
            .then(|| value.trail.clone());
    }
    config
        .blocks_of(name)
        .map(|block| block.repeated_over.as_ref().filter(|_| block.bodies.is_empty()).map(|it| &it.value.trail))
        .collect()
}

/// Whether the field is empty in the state, and the plan does not show the consequence of setting it.
fn is_missed_in_saved_plan(subject: Subject, name: &Name) -> bool {
    let Some(saved) = subject.saved().filter(|it| it.before().get(name.as_str()).is_empty()) else { return false };
    // The plan may have the unknown value, and leave out the replacement that it needs.
    let is_only_updated = subject.instance.saved_action() == Some(SavedAction::Update)
        && subject.is_left_unknown(name)
        && subject.quirks(dropped).any(|(_, quirk)| quirk == (name, Symptom::InconsistentPlan));
    is_only_updated || saved.after().get(name.as_str()).is_empty()
}

fn check(context: &Context) {
    known_faults::check(context, |fault| fault.symptom == foreplan_schemas::faults::Symptom::Dropped);
    for subject in context.update.subjects_with(Marks::TURNS_UNKNOWN).filter(|_| context.is_saved()) {
        suspects(subject)
            .filter(|name| is_missed_in_saved_plan(subject, name))
            .for_each(|name| report(context, subject, name, None));
    }
    let empty: Vec<(&Name, &Name, Trail)> = (context.create.subjects())
        .flat_map(|subject| {
            suspects(subject)
                .filter_map(move |name| Some((&subject.plan.address, name, emptiness(subject.config(), name)?)))
        })
        .collect();
    let fields: BTreeSet<(&Name, &Name)> = empty.iter().map(|(address, name, _)| (*address, *name)).collect();
    for switch in switches_in(context, &empty.iter().map(|(.., trail)| trail).collect()) {
        let plan = context.flipped(&switch);
        for subject in PlanIndex::of(&plan).subjects() {
            for name in suspects(subject).filter(|name| fields.contains(&(&subject.plan.address, name))) {
                report(context, subject, name, Some(&switch));
            }
        }
    }
}

/// `switch` is None for a saved plan, which really makes the change.
fn report(context: &Context, subject: Subject, name: &Name, switch: Option<&Name>) {
    let mut found: Vec<(Site, Trail)> = Vec::new();
    subject.config().for_each_leaf(None, &mut |leaf| {
        let argument = leaf.argument;
        found.extend(
            unknowns(&argument.value, argument.site)
                .filter(|_| leaf.path[0] == name && !leaf.is_collection)
                .map(|it| (argument.site, it)),
        );
    });
    let is_new = |route: &Route| {
        switch.is_none()
            || matches!(&route.origin().event, Event::Computed { address, .. } if context.create.block(address).is_none())
    };
    let Some((site, route)) =
        found.iter().find_map(|(site, trail)| Some((*site, trail.routes(Marks::UNKNOWN).into_iter().find(is_new)?)))
    else {
        return;
    };

    let confirmed = subject.quirks(dropped).find(|(_, (argument, _))| *argument == name);
    let (address, when) = (
        &subject.plan.address,
        switch.map_or("with this plan".into(), |it| format!("when `var.{it}` is changed later")),
    );
    let is_updated = subject.instance.saved_action() == Some(SavedAction::Update);
    let (outcome, forecast) = match confirmed {
        Some((_, (_, symptom))) if is_updated || symptom == Symptom::InconsistentPlan && switch.is_some() => {
            (Outcome::InconsistentPlan, Forecast::apply_fails(address, &when))
        }
        _ => (Outcome::NeverSettles, Forecast::about(address, format!("need a second apply {when}"))),
    };
    let forecast = forecast
        .explained(format!(
            "That sets `{name}` to a value that is not known until apply, and the \
             provider leaves the change out of the plan."
        ))
        .explained(context.wording().source(&route.steps))
        .with_help(
            "This is a provider bug. Create the resource that supplies the value first, for example with `-target`.",
        );
    let downgrade = match confirmed {
        Some(_) => switch.map(DowngradeReason::needs_switch),
        None => Some(DowngradeReason::only_planned()),
    };
    let prediction = Prediction {
        forecast,
        caption: format!("the change of `{name}` is left out of the plan"),
        steps: route.steps,
        quirk: confirmed.map(|(exposed, _)| exposed),
        downgrade,
        ..subject.prediction(outcome, Severity::Warning, site, &Trail::EMPTY)
    };
    context.predict(prediction, Vec::new);
}
