use foreplan_analysis::{Leaf, for_each_part};
use foreplan_schemas::conventions::{is_timeouts, is_trigger, is_write_only};
use foreplan_syntax::Name;
use foreplan_value::{Event, Marks, Type};

use crate::context::Context;
use crate::context::Subject;
use crate::context::{DowngradeReason, Prediction};
use crate::finding::{Fix, Outcome, Severity};
use crate::fix::Draft;
use crate::rules::Rule;
use crate::wording::Forecast;

pub static RULE: Rule = Rule {
    id: "impure-argument",
    summary: "An argument uses `timestamp()`, `uuid()` or a similar function, so every plan has a change",
    page: r#"## What it does
Reports a result of `timestamp()`, `uuid()`, `bcrypt()` or `plantimestamp()` that reaches an argument of a managed
resource and is not listed in `ignore_changes`. Outputs, provisioners and unused local values are not reported. A direct
call in `triggers`, `triggers_replace` or `keepers` is the usual way to run something on every apply, so it gets only a
hint.

## Why it is bad
Every apply updates or replaces the resource, and a plan never shows "No changes". The first three functions are unknown
in every plan, so even `formatdate("YYYY", timestamp())` has this effect.

## Example
```terraform
resource "aws_cloudwatch_log_group" "app" {
  tags = { CreatedAt = timestamp() }
}
```
Add the argument to `ignore_changes`, or store the value in a resource such as `time_static` or `random_uuid`.

## Fix safety
The fix is unsafe. The argument keeps the value of the first apply, even when another part of its expression changes.
"#,
    check,
};

const HELP: &str =
    "Add the argument to `ignore_changes`, or store the value in a resource such as `time_static` or `random_uuid`.";

fn check(context: &Context) {
    for subject in context.update.subjects_with(Marks::IMPURE) {
        subject.config().for_each_leaf(subject.plan.shape(), &mut |leaf| {
            let is_stored =
                leaf.field.and_then(|field| field.attribute()).is_none_or(|attribute| !attribute.write_only);
            if leaf.marks().contains(Marks::IMPURE)
                && is_stored
                && !is_write_only(&leaf.argument.name)
                && !is_timeouts(leaf.path[0])
            {
                report(context, subject, leaf);
            }
        });
    }
}

fn report(context: &Context, subject: Subject, leaf: Leaf) {
    let trail = leaf.trail();
    let Some(route) = trail.routes(Marks::IMPURE).into_iter().min_by_key(|route| route.steps.len()) else { return };
    let Event::Impure { function } = &route.origin().event else { return };
    let is_direct = route.events().skip(1).all(|event| matches!(event, Event::Lost(_) | Event::Undecided));
    let is_deliberate = is_direct && is_trigger(leaf.path[0]);
    let action = if leaf.field.is_some_and(|field| field.replaces_when_unknown()) { "replaced" } else { "changed" };
    let place = if is_direct { String::new() } else { context.wording().at(route.origin().site) };
    let forecast = Forecast::about(&subject.plan.address, format!("be {action} by every apply"))
        .explained(format!(
            "`{}` contains the result of `{function}()`{place}, \
             which is different in each run.",
            leaf.name()
        ))
        .with_help(if is_deliberate { "" } else { HELP });
    let prediction = Prediction {
        forecast,
        caption: format!("`{}` differs from the stored value in the next plan", leaf.name()),
        cause: route.origin().site,
        steps: route.steps.clone(),
        downgrade: is_deliberate.then(|| {
            DowngradeReason::Unusual("This is only a hint because that is usually intended in a trigger.".into())
        }),
        ..subject.prediction(Outcome::NeverSettles, Severity::Warning, leaf.argument.site, &trail.join(leaf.premise))
    };
    context.predict(prediction, || ignore_changes(subject, leaf).filter(|_| !is_deliberate).into_iter().collect());
}

/// Ignores single keys of a map where Terraform can, else the whole top-level argument.
fn ignore_changes(subject: Subject, leaf: Leaf) -> Option<Fix> {
    let (name, value) = (leaf.path[0], &leaf.argument.value);
    let is_map = leaf.path.len() == 1 && leaf.field.is_some_and(|field| matches!(field.ty(), Type::Map(_)));
    // Terraform cannot ignore a map that is unknown as a whole.
    if is_map && value.is_unknown() {
        return None;
    }
    let mut keys: Vec<Name> = Vec::new();
    if is_map && value.entries().is_some() && !value.trail.has(Marks::IMPURE | Marks::HIDDEN) {
        for_each_part(value, Marks::IMPURE, &mut |path, _| keys.extend(path.first().cloned()));
    }
    let is_plain = |key: &Name| !key.contains(['"', '\\', '$', '%']) && !key.contains(char::is_control);
    let entries = match keys.iter().all(is_plain) && !keys.is_empty() {
        true => keys.iter().map(|key| format!("{name}[\"{key}\"]")).collect::<Vec<_>>().join(", "),
        false => name.to_string(),
    };
    let mut draft = Draft::default();
    draft.add_to_lifecycle(subject.declaration(), "ignore_changes", &entries)?;
    draft.finish(format!("Add `{entries}` to `ignore_changes` (keeps its first value)"), false)
}
