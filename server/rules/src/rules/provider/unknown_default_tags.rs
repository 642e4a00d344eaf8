use foreplan_schemas::quirks::Mechanism;
use foreplan_value::Marks;

use super::unknown_tag_with_default_tags::{premise_of_tags, unknown_tag};
use crate::context::Context;
use crate::context::Prediction;
use crate::finding::{Outcome, Severity};
use crate::fix::default_tags::replace_with_local;
use crate::fix::deferral::fixes_at_source;
use crate::rules::Rule;
use crate::wording::{Forecast, unknown_parts, unknown_route};

pub static RULE: Rule = Rule {
    id: "unknown-default-tags",
    summary: "A provider's `default_tags` contain a value that is not known until apply",
    page: r#"## What it does
Reports `default_tags` that are not completely known during the plan, if a resource that uses the provider configuration
has known tags of its own that do not override all default tags.

## Why it is bad
The provider plans `tags_all` without the unknown default tags. The first apply then fails with "Provider produced
inconsistent final plan: new element has appeared". The newest version of the AWS provider that Foreplan knows still has
this fault.

## Example
```terraform
provider "aws" {
  default_tags {
    tags = { Stack = random_id.stack.hex }
  }
}

resource "aws_cloudwatch_log_group" "orders" {
  tags = { Owner = "billing" }
}
```
Keep only known values in `default_tags`, and set the unknown tag in the `tags` of each resource.

## Fix safety
Replacing `default_tags` with a local value is unsafe, because it edits every resource that uses the provider
configuration.
"#,
    check,
};

fn check(context: &Context) {
    let has_unknown_provider = context.create.visits.iter().any(|visit| {
        let mut configs = (0..visit.module().providers.len()).filter_map(|index| visit.instance.provider(index));
        configs.any(|config| config.trail().has(Marks::UNKNOWN))
    });
    for subject in context.create.subjects().filter(|_| has_unknown_provider) {
        let mut quirks = subject.quirks(|quirk| match &quirk.mechanism {
            Mechanism::UnknownDefaultTags { argument, defaults, merged } => {
                let tags = subject
                    .config()
                    .argument(argument)
                    .filter(|tags| !tags.value.holds_unknown() && !tags.value.holds_unseen())?;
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
        let (Some(has_tags), Some(provider)) = (premise_of_tags(tags, "`tags`"), subject.provider_block()) else {
            continue;
        };
        let Some((default_tags, in_block)) = provider.config.arguments_at(defaults).pop() else { continue };
        let Some(trail) = unknown_parts(&default_tags.value, default_tags.site) else { continue };
        // The plan is right by chance if the resource overrides every default.
        if default_tags.value.entries().is_some_and(|all| all.iter().all(|(key, _)| tags.value.get(key).is_some())) {
            continue;
        }
        let Some(route) = unknown_route(&trail) else { continue };
        let forecast = Forecast::first_apply_fails(context.first_apply(), &subject.plan.address)
            .explained(format!(
                "In `default_tags`, {} is not known until apply, so {} plans `{merged}` without it.",
                unknown_tag(default_tags),
                exposed.version()
            ))
            .explained(context.wording().source(&route.steps))
            .with_help("Keep only known values in `default_tags`, and set the others in the `tags` of each resource.");
        let premise = [&trail, &in_block, &has_tags, &subject.visit.premise].into_iter().collect();
        let prediction = Prediction {
            forecast,
            caption: format!("`{merged}` is planned without this tag"),
            visit: provider.visit,
            steps: route.steps.clone(),
            quirk: Some(exposed),
            ..subject.prediction(Outcome::InconsistentPlan, Severity::Error, default_tags.site, &premise)
        };
        context.predict(prediction, || {
            let mut fixes = fixes_at_source(context, &context.create, &trail, Marks::UNKNOWN, &route.steps);
            fixes.extend(replace_with_local(context, &provider, defaults, &tags.name, merged));
            fixes
        });
    }
}
