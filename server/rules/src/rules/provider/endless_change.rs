use foreplan_analysis::{Argument, Exposure, Field, ignored_paths, resource_kind};
use foreplan_schemas::quirks::{self, Drift};
use foreplan_syntax::Name;
use foreplan_value::{Event, Marks, Route, Trail, Value};

use crate::context::{Context, Prediction, Subject};
use crate::finding::{Fix, Outcome, Severity};
use crate::fix::Draft;
use crate::rules::Rule;
use crate::wording::Forecast;

pub static RULE: Rule = Rule {
    id: "endless-change",
    summary: "The arguments of a resource make every apply replace it",
    page: r#"## What it does
Reports arguments that the provider accepts, but that make it plan a replacement every time:

- a certificate that is due for renewal as soon as it is created;
- a rotation period that starts at a fixed date and has already ended;
- security group ids in an argument that expects names.

## Why it is bad
Each apply succeeds, but it replaces the resource and changes everything that is derived from it.

## Example
```terraform
resource "aws_instance" "jump" {
  security_groups = [aws_security_group.jump.id]
}
```
Use `vpc_security_group_ids` instead.

## Fix safety
The fix renames the argument. It is unsafe, because the list may also contain names.
"#,
    check,
};

fn check(context: &Context) {
    for subject in context.create.subjects() {
        let Some((provider, schema)) = subject.plan.provider.as_ref().and_then(|it| Some((it, it.schema?))) else {
            continue;
        };
        let is_for_it = |drift: &&Drift| {
            drift.resources.iter().any(|kind| kind == resource_kind(&subject.plan.address))
                && provider.exposure(&drift.versions) >= Exposure::Assumed
        };
        quirks::drifts(schema.source()).iter().filter(is_for_it).for_each(|drift| report(context, subject, drift));
    }
}

fn report(context: &Context, subject: Subject, drift: &Drift) {
    let Some(argument) = subject.config().argument(&drift.argument) else { return };
    if ignored_paths(subject.declaration()).iter().any(|path| path.first().is_none_or(|name| *name == drift.argument)) {
        return;
    }
    let trail = argument.value.deep_trail();
    let is_feed = |route: &Route| match (&route.origin().event, &drift.fed_by) {
        _ if route.events().any(|event| matches!(event, Event::ReadLate { .. } | Event::Undecided)) => false,
        (Event::Computed { address, attribute }, Some(feed)) => {
            resource_kind(address) == feed.resource && *attribute == feed.attribute
        }
        _ => false,
    };
    let (steps, premise) = match trail.routes(Marks::UNKNOWN).into_iter().find(is_feed) {
        Some(route) => (route.steps, trail.clone()),
        None if let Some(premise) = holds(context, subject, drift, argument) => (Vec::new(), premise),
        None => return,
    };
    let prediction = Prediction {
        forecast: Forecast::about(&subject.plan.address, "be replaced by every apply")
            .explained(&drift.because)
            .with_help(&drift.advice),
        caption: "this differs from the real object in every plan".into(),
        steps,
        ..subject.prediction(Outcome::NeverSettles, Severity::Warning, argument.site, &premise)
    };
    context.predict(prediction, || rename(subject, drift).into_iter().collect());
}

/// If the drift's condition is true, returns the trail of what it depends on.
fn holds(context: &Context, subject: Subject, drift: &Drift, argument: &Argument) -> Option<Trail> {
    let written = |field: &Field| {
        let value = subject.config().argument(&field.name).map(|it| it.value.clone());
        (field.name.clone(), value.unwrap_or_else(|| Value::null(field.ty().clone())))
    };
    let evaluate = |text: &str, bindings: &[(Name, Value)]| {
        let expr = foreplan_syntax::parse_expression(text).ok()?;
        context.create.plan.evaluate(context.reader, subject.visit.instance, &expr, argument.site.file, bindings).ok()
    };
    let arguments = Value::object(subject.plan.shape()?.fields.iter().map(written).collect());
    let now = evaluate("plantimestamp()", &[]).map_or_else(Value::unseen, |now| now.without_marks(Marks::all()));
    let answer = evaluate(&drift.condition, &[(Name::new_static("self"), arguments), (Name::new_static("now"), now)])?;
    answer.as_bool()?.then(|| answer.trail.as_condition())
}

fn rename(subject: Subject, drift: &Drift) -> Option<Fix> {
    let instead = drift.instead.as_ref().filter(|name| subject.declaration().attribute(name).is_none())?;
    let attribute = subject.declaration().attribute(&drift.argument)?;
    let mut draft = Draft::default();
    draft.replace(attribute.source, attribute.name.span, instead.as_str());
    draft.finish(format!("Rename the argument to `{instead}`"), false)
}
