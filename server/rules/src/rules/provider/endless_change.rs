use std::cell::LazyCell;
use std::sync::LazyLock;

use foreplan_analysis::{
    Basis, Exposure, Field, GuardResult, ProviderChoice, SavedInstance, ignored_paths, resource_kind,
};
use foreplan_schemas::conditions::{self, Condition, Drift, Effect, Violation};
use foreplan_schemas::quirks::VersionRange;
use foreplan_syntax::Name;
use foreplan_value::{Marks, Site, Trail, Value};

use crate::context::{Context, Exposed, Prediction, Subject};
use crate::finding::{Fix, Outcome, Severity};
use crate::fix::Draft;
use crate::rules::Rule;
use crate::rules::schema::invalid_combination::Part;
use crate::wording::{Forecast, unknown_route};

pub static RULE: Rule = Rule {
    id: "endless-change",
    summary: "A resource is not read back as it was written, so every plan has a change",
    page: r#"## What it does
Reports arguments that the provider accepts, but that never match the real object afterwards. This is also called a
perpetual diff. Common causes are:

- a value that the cloud stores in another form, such as the alias of a key, or a time with fractional seconds;
- an argument that the cloud ignores, such as the key of a parameter that is not encrypted;
- an empty block that is not read back, or an omitted block that the cloud fills in;
- a certificate or a rotation period that has expired as soon as it is created.

The [list of provider faults](../faults/README.md) has the known cases. A fault that a release has fixed is reported only
if the lock file or the version constraints select an affected version. An argument that `ignore_changes` lists is not
reported.

## Why it is bad
Every plan updates or replaces the resource, so real changes are easy to overlook. Some resources compare the result with
the plan. Their apply fails with "Provider produced inconsistent result after apply".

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
    for subject in context.create.subjects().filter(|it| !it.config().damaged) {
        let Some(provider) = subject.plan.provider.as_deref() else { continue };
        for condition in conditions::of_drift(&provider.source, resource_kind(&subject.plan.address)) {
            let Some(drift) = &condition.drift else { continue };
            let stops_the_apply =
                |it: &SavedInstance| it.creates() && matches!(drift.effect, Effect::InconsistentResult);
            if context.is_saved() && !subject.saved().is_some_and(stops_the_apply) {
                continue;
            }
            let ignored = LazyCell::new(|| ignored_paths(subject.declaration()));
            for violation in condition.violations(&Part::resource(subject.config()).applied()) {
                let mut paths = violation.failed.iter().map(|(reading, _)| condition.full_path(reading.path));
                if paths.any(|path| is_ignored(&ignored, &path)) {
                    continue;
                }
                if let Some(exposed) = exposure(provider, condition, drift) {
                    report(context, subject, (condition, drift), &violation, exposed);
                }
            }
        }
    }
}

/// None unless the version that `init` installs is affected.
fn exposure<'a>(provider: &'a ProviderChoice, condition: &'static Condition, drift: &Drift) -> Option<Exposed<'a>> {
    static ALL_VERSIONS: LazyLock<VersionRange> = LazyLock::new(VersionRange::default);
    // The newest known version is not always the newest release.
    let installs = |fixed_in: &semver::Version| provider.basis != Basis::Pinned && provider.allowed.reaches(fixed_in);
    let is_affected =
        |range: &&VersionRange| provider.exposure(range) >= Exposure::Assumed && !range.end().is_some_and(installs);
    let versions =
        if condition.versions.is_empty() { &ALL_VERSIONS } else { condition.versions.iter().find(is_affected)? };
    Some(Exposed {
        versions,
        hint_because: None,
        is_unreproduced: drift.case.is_none(),
        provider,
        exposure: provider.exposure(versions),
        verdict: GuardResult::Holds,
    })
}

fn report<'a>(
    context: &Context,
    subject: Subject<'a>,
    (condition, drift): (&Condition, &Drift),
    violation: &Violation<Part>,
    exposed: Exposed<'a>,
) -> Option<()> {
    let failed = || violation.failed.iter().map(|(reading, _)| reading);
    let first = failed().next()?;
    let sink = first.node.site().unwrap_or_else(|| subject.declaration().block().site());
    let mut premise: Trail =
        failed().chain(&violation.reasons).chain(&violation.compared).map(|it| it.node.trail()).collect();
    if let Some(expression) = &drift.only_if {
        premise = premise.join(&holds(context, subject, expression, sink)?);
    }
    let address = &subject.plan.address;
    let (outcome, forecast) = match drift.effect {
        Effect::Update => (Outcome::NeverSettles, Forecast::about(address, "be updated by every apply")),
        Effect::Replacement => (Outcome::NeverSettles, Forecast::about(address, "be replaced by every apply")),
        Effect::InconsistentResult => {
            (Outcome::ApplyFails, Forecast::apply_fails(address, "with an inconsistent result"))
        }
    };
    let trail = first.node.trail();
    let prediction = Prediction {
        forecast: forecast.explained(&drift.because).with_help(&condition.help),
        caption: "this differs from the real object in every plan".into(),
        steps: unknown_route(&trail).map(|route| route.steps).unwrap_or_default(),
        quirk: Some(exposed),
        ..subject.prediction(outcome, Severity::Warning, sink, &premise)
    };
    context.predict(prediction, || rename(subject, first.path, drift).into_iter().collect());
    Some(())
}

/// Whether `ignore_changes` covers the argument at a path, or a part of it.
fn is_ignored(ignored_paths: &[Vec<Name>], path: &str) -> bool {
    ignored_paths.iter().any(|ignored| {
        let names = ignored.iter().filter(|name| name.parse::<usize>().is_err());
        names.zip(path.split('.')).all(|(ignored, name)| ignored == name)
    })
}

/// If the expression is true, returns the trail of what it depends on.
fn holds(context: &Context, subject: Subject, expression: &str, site: Site) -> Option<Trail> {
    let written = |field: &Field| {
        let value = subject.config().argument(&field.name).map(|it| it.value.clone());
        (field.name.clone(), value.unwrap_or_else(|| Value::null(field.ty().clone())))
    };
    let evaluate = |text: &str, bindings: &[(Name, Value)]| {
        let expr = foreplan_syntax::parse_expression(text).ok()?;
        context.create.plan.evaluate(context.reader, subject.visit.instance, &expr, site.file, bindings).ok()
    };
    let arguments = Value::object(subject.plan.shape()?.fields.iter().map(written).collect());
    let now = evaluate("plantimestamp()", &[]).map_or_else(Value::unseen, |now| now.without_marks(Marks::all()));
    let answer = evaluate(expression, &[(Name::new_static("self"), arguments), (Name::new_static("now"), now)])?;
    answer.as_bool()?.then(|| answer.trail.as_condition())
}

fn rename(subject: Subject, argument: &str, drift: &Drift) -> Option<Fix> {
    let instead = drift.instead.as_ref().filter(|name| subject.declaration().attribute(name).is_none())?;
    let attribute = subject.declaration().attribute(argument)?;
    let mut draft = Draft::default();
    draft.replace(attribute.source, attribute.name.span, instead.as_str());
    draft.finish(format!("Rename the argument to `{instead}`"), false)
}
