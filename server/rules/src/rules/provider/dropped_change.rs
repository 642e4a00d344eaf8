use std::collections::BTreeSet;

use foreplan_analysis::{Config, unknowns};
use foreplan_schemas::quirks::{Mechanism, Quirk, Symptom};
use foreplan_syntax::Name;
use foreplan_value::{Event, Marks, Route, Site, Trail};

use crate::context::Context;
use crate::context::{DowngradeReason, Prediction};
use crate::context::{PlanIndex, Subject};
use crate::context::{needs_flipping, switches_in};
use crate::finding::{Outcome, Severity};
use crate::rules::Rule;
use crate::rules::provider::swept;

pub static RULE: Rule = Rule {
    id: "dropped-change",
    summary: "An argument gets a value that is unknown, and the provider leaves the change out of the plan",
    page: r#"## What it does
Reports an argument or a block that a change would fill with a value from a resource created in the same apply, where the
provider takes an unknown there for no change. A Lambda function that gains `environment` is the best-known case, and
[there are many more](../faults/README.md). It is a hint if a boolean variable must be flipped first. Where only the
provider's plans show the pattern, the hint says that it is unconfirmed.

## Why it is bad
The change is missing from the plan. It takes a second apply to arrive, or the apply stops with "Provider produced
inconsistent final plan".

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
Keep the block there at all times, with a constant in it, or create the new resource in an apply of its own.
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

fn check(context: &Context) {
    swept::check(context, |fault| fault.symptom == foreplan_schemas::faults::Symptom::Dropped);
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
                report(context, subject, name, &switch);
            }
        }
    }
}

fn report(context: &Context, subject: Subject, name: &Name, switch: &Name) {
    let mut found: Vec<(Site, Trail)> = Vec::new();
    subject.config().for_each_leaf(None, &mut |leaf| {
        let argument = leaf.argument;
        found.extend(
            unknowns(&argument.value, argument.site)
                .filter(|_| leaf.path[0] == name && !leaf.is_collection)
                .map(|it| (argument.site, it)),
        );
    });
    let is_new = |route: &Route| matches!(&route.origin().event, Event::Computed { address, .. } if context.create.block(address).is_none());
    let Some((site, route)) =
        found.iter().find_map(|(site, trail)| Some((*site, trail.routes(Marks::UNKNOWN).into_iter().find(is_new)?)))
    else {
        return;
    };

    let confirmed = subject.quirks(dropped).find(|(_, (argument, _))| *argument == name);
    let (outcome, symptom) = match confirmed {
        Some((_, (_, Symptom::InconsistentPlan))) => {
            (Outcome::InconsistentPlan, "stop the apply with \"inconsistent final plan\"")
        }
        _ => (Outcome::NeverSettles, "take two applies"),
    };
    let effect = format!(
        "{symptom}: {} gains `{name}` with a value that is known only after \
         apply, and the provider plans that as no change. {}",
        subject.plan.address,
        context.wording().source(&route.steps),
    );
    let doubt = match confirmed {
        Some(_) => DowngradeReason::Unusual(needs_flipping(switch)),
        None => {
            DowngradeReason::Unconfirmed("This is unconfirmed: the provider's plans show it, but no apply has.".into())
        }
    };
    let prediction = Prediction {
        occasion: format!("Flipping `var.{switch}` on an existing environment"),
        effect,
        harm: format!("`{name}` is left out of the plan"),
        steps: route.steps,
        quirk: confirmed.map(|(exposed, _)| exposed),
        doubt: Some(doubt),
        ..subject.prediction(outcome, Severity::Hint, site, &Trail::EMPTY)
    };
    context.predict(prediction, Vec::new);
}
