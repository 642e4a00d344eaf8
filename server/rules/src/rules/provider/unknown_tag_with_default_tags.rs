use foreplan_analysis::Argument;
use foreplan_schemas::quirks::Mechanism;
use foreplan_value::{Kind, Marks, Trail, Value, ValueAssumption};

use crate::context::Context;
use crate::context::Prediction;
use crate::finding::{Outcome, Severity};
use crate::fix::default_tags::replace_with_local;
use crate::fix::deferral::fixes_at_source;
use crate::rules::Rule;
use crate::wording::{Forecast, remedy, unknown_parts, unknown_route};

pub static RULE: Rule = Rule {
    id: "unknown-tag-with-default-tags",
    summary: "A tag is not known until apply, and this provider version merges `default_tags` too early",
    page: r#"## What it does
Reports a resource whose `tags` are not completely known during the plan, if it uses version 3 or 4 of the AWS provider
with `default_tags`. Foreplan follows `provider`, aliases and `providers` to find the provider configuration of the
resource.

## Why it is bad
The provider plans `tags_all` from the default tags alone. The first apply then fails with "Provider produced
inconsistent final plan: new element has appeared". The usual cause is `depends_on` on a module call, which delays every
data source in the module until apply. Neither `ignore_changes` nor repeating the default tags in `tags` helps.

## Example
```terraform
provider "aws" {
  default_tags {
    tags = { Team = "platform" }
  }
}

resource "aws_ssm_parameter" "flag" {
  tags = { Release = random_pet.release.id }
}
```
Upgrade to version 5 of the provider, make the tag known during the plan, or replace `default_tags` with a local value
that you merge into `tags`.

## Fix safety
Moving a data source to the caller is safe if it depends on no resource, as with `aws_region`. The other fixes are
unsafe. Moving any other data source, or removing `depends_on`, changes the order of the apply. Replacing `default_tags`
with a local value edits every resource that uses the provider configuration.
"#,
    check,
};

fn check(context: &Context) {
    for subject in context.create.subjects() {
        let mut quirks = subject.quirks(|quirk| match &quirk.mechanism {
            Mechanism::EarlyTagMerge { argument, defaults, merged } => {
                let tags =
                    subject.config().argument(argument).filter(|tags| tags.value.marks().contains(Marks::UNKNOWN))?;
                subject
                    .plan
                    .shape()?
                    .field(merged)
                    .filter(|_| !subject.is_left_unknown(merged))
                    .map(|_| (tags, defaults, merged))
            }
            _ => None,
        });
        let Some((exposed, (tags, defaults, merged))) = quirks.next() else { continue };
        let (Some(trail), Some(provider)) = (unknown_parts(&tags.value, tags.site), subject.provider_block()) else {
            continue;
        };
        let Some((default_tags, in_block)) = provider.config.arguments_at(defaults).pop() else { continue };
        let Some(has_tags) =
            premise_of_tags(default_tags, "`default_tags`").filter(|_| !default_tags.value.holds_unknown())
        else {
            continue;
        };
        let Some(route) = unknown_route(&trail) else { continue };
        let forecast = Forecast::first_apply_fails(context.first_apply(), &subject.plan.address)
            .explained(format!(
                "The value of {} is not known until apply, so {} plans \
                 `{merged}` from `default_tags` alone.",
                unknown_tag(tags),
                exposed.version()
            ))
            .explained(context.wording().source(&route.steps))
            .with_help(remedy(
                &route.steps,
                "Make the tag known during the plan, or replace `default_tags` with \
                 a local value that you merge into `tags`.",
            ));
        let premise = [&trail, &in_block, &has_tags].into_iter().collect();
        let prediction = Prediction {
            forecast,
            caption: format!("`{merged}` is planned without this tag"),
            cause: route.origin().site,
            steps: route.steps.clone(),
            quirk: Some(exposed),
            ..subject.prediction(Outcome::InconsistentPlan, Severity::Error, tags.site, &premise)
        };
        context.predict(prediction, || {
            let mut fixes = fixes_at_source(context, &context.create, &trail, Marks::UNKNOWN, &route.steps);
            fixes.extend(replace_with_local(context, &provider, defaults, &tags.name, merged));
            fixes
        });
    }
}

/// The assumptions under which a map contains a tag. None if it certainly contains none.
pub fn premise_of_tags(tags: &Argument, label: &str) -> Option<Trail> {
    let has_tag = |map: &Value| map.entries().is_some_and(|entries| entries.iter().any(|(_, tag)| !tag.is_null()));
    let by_default = tags.value.trail.as_condition().only(Marks::BY_DEFAULT | Marks::ASSUMED);
    match &tags.value.kind {
        Kind::Opaque(opaque) if opaque.seen.as_ref().is_some_and(has_tag) => Some(by_default),
        Kind::Opaque(_) => Some(ValueAssumption::stated(tags.site, format!("{label} is not empty"))),
        _ => has_tag(&tags.value).then_some(by_default),
    }
}

/// Such as "the tag `Name`".
pub fn unknown_tag(tags: &Argument) -> String {
    let map = match &tags.value.kind {
        Kind::Opaque(opaque) => opaque.seen.as_ref(),
        _ => Some(&tags.value),
    };
    let entries = map.filter(|_| !tags.value.trail.has(Marks::HIDDEN)).and_then(Value::entries).unwrap_or_default();
    let first =
        |test: fn(&Value) -> bool| entries.iter().find(|(_, tag)| test(tag)).map(|(key, _)| format!("the tag `{key}`"));
    first(Value::is_unknown)
        .or_else(|| first(|tag| tag.trail.has(Marks::UNKNOWN)))
        .unwrap_or_else(|| format!("`{}`", tags.name))
}
