//! Describes known provider problems: what happens, and what to do about it.

use foreplan_analysis::Exposure;
use foreplan_schemas::faults::{self, Fault};
use foreplan_schemas::quirks::{Mechanism, Quirk};

use crate::markdown;
use crate::schema::BlockSchema;

const USE_KNOWN_VALUE: &str = "Use a value that is known at plan time, or apply its source first with `-target`.";
const INCONSISTENT_PLAN: &str = "the apply fails with \"Provider produced inconsistent final plan\"";

/// Describes the problems that affect setting the argument at this dotted path.
pub fn on_argument(schema: &BlockSchema, path: &str) -> Vec<String> {
    let has = |name: &str| schema.kind.shape.field_at(name).is_some();
    let quirks = paragraphs(schema, |mechanism| {
        Some(match mechanism {
            Mechanism::CollapsingSet { argument, block } if argument == path => format!(
                "If several elements contain a value that is not known until apply, the provider plans them as one \
                 element, and {INCONSISTENT_PLAN}. Use `{block}` blocks instead."
            ),
            Mechanism::EarlyTagMerge { argument, merged, .. } if argument == path && has(merged) => format!(
                "If the provider has `default_tags` and a tag here is not known until apply, `{merged}` is planned \
                 incorrectly, and {INCONSISTENT_PLAN}. Upgrade the provider, or use tags that are known at plan time."
            ),
            Mechanism::LateReplacement { argument } if argument == path => format!(
                "A new value replaces the resource. If that value is not known until apply, the provider plans an \
                 update instead, and {INCONSISTENT_PLAN}. Add the source of the value to `replace_triggered_by`."
            ),
            Mechanism::DerivedFromUnknown { attribute, arguments } if arguments.iter().any(|it| it == path) => format!(
                "If this value is not known until apply during an update, the provider plans `{attribute}` as if the \
                 value were empty, and {INCONSISTENT_PLAN}. {USE_KNOWN_VALUE}"
            ),
            Mechanism::DroppedChange { argument, .. } if argument == path => format!(
                "If this changes from unset or empty to a value that is not known until apply, the provider leaves \
                 the change out of the plan. The apply then fails, or a second apply is needed. {USE_KNOWN_VALUE}"
            ),
            Mechanism::UnknownInSetBlock { block } if block == path => format!(
                "If a value in this block is not known until apply during an update, the provider plans the block's \
                 unset arguments incorrectly, and {INCONSISTENT_PLAN}. {USE_KNOWN_VALUE}"
            ),
            Mechanism::Stale { attribute, inputs, .. } if inputs.iter().any(|it| it == path) => format!(
                "Changing this also changes `{attribute}`, but the plan keeps the old value of `{attribute}`. Avoid \
                 using `{attribute}` in other resources, because they would be planned with the old value."
            ),
            Mechanism::WritesFile { argument, .. } if argument == path => {
                "This file is written during apply, so functions such as `file` read its old content during the plan. \
                 Use the attributes of this resource instead of reading the file."
                    .into()
            }
            _ => return None,
        })
    });
    if quirks.is_empty() { found_by_testing(schema, path) } else { quirks }
}

/// Describes the problems that automated testing of the provider found for an argument.
fn found_by_testing(schema: &BlockSchema, path: &str) -> Vec<String> {
    let resource = schema.resource.as_ref().filter(|resource| resource.is_managed());
    let all =
        schema.provider.schema.zip(resource).map(|(provider, resource)| faults::of(provider.source(), &resource.kind));
    let applies =
        |fault: &&Fault| fault.argument == path && schema.provider.exposure(&fault.versions) >= Exposure::Assumed;
    let paragraph = |fault: &Fault| {
        let effect = match (fault.symptom, &fault.attribute) {
            (faults::Symptom::Dropped, _) => "leaves the change out of the plan, so a second apply is needed".into(),
            (_, Some(attribute)) => format!("plans the wrong value for `{attribute}`, and {INCONSISTENT_PLAN}"),
            (_, None) => format!("plans an update where a replacement is needed, and {INCONSISTENT_PLAN}"),
        };
        let text = format!(
            "If this value is not known until apply and it {}, the provider {effect}. {USE_KNOWN_VALUE}",
            fault.occasions()
        );
        format!("**Known provider problem**: {}", markdown::prose(&text))
    };
    all.into_iter().flatten().filter(applies).map(paragraph).collect()
}

/// Describes the problems that affect reading an attribute.
pub fn on_attribute(schema: &BlockSchema, name: &str) -> Vec<String> {
    paragraphs(schema, |mechanism| {
        Some(match mechanism {
            Mechanism::Stale { attribute, inputs, .. } if attribute == name => format!(
                "Changing `{}` changes this attribute, but the plan keeps its old value. A resource that uses it needs \
                 a second apply, or the apply fails. Derive the value from the argument instead.",
                inputs.join("` or `")
            ),
            Mechanism::SameAs { attribute, argument } if attribute == name => format!(
                "After apply, this attribute equals `{argument}`. Use `{argument}` instead, because it is known \
                 earlier."
            ),
            Mechanism::Mirror { attribute, argument } if attribute == name => format!(
                "This attribute is a copy of `{argument}`. Whenever `{argument}` changes, the copy is not known until \
                 apply. Use `{argument}` if you need the value at plan time."
            ),
            Mechanism::Recomputed { attribute, .. } if attribute == name => {
                "An in-place update can give this attribute a new value that is not known until apply. Avoid using it \
                 in `count`, in `for_each` keys, or in arguments that force replacement."
                    .into()
            }
            Mechanism::ChangedByOther { attribute, by, instead, .. } if attribute == name => format!(
                "A resource of type `{by}` can change this attribute, but the plan keeps its old value. {}",
                match instead {
                    Some(instead) => format!("Use `{instead}` of that resource instead."),
                    None => "Apply a second time to get the new value.".into(),
                }
            ),
            _ => return None,
        })
    })
}

fn paragraphs(schema: &BlockSchema, describe: impl Fn(&Mechanism) -> Option<String>) -> Vec<String> {
    let paragraph = |quirk: &&Quirk| {
        let text =
            describe(&quirk.mechanism).filter(|_| schema.provider.exposure(&quirk.versions) >= Exposure::Assumed)?;
        // These work as the provider intends, so they are not called problems.
        let is_intended = matches!(
            quirk.mechanism,
            Mechanism::SameAs { .. }
                | Mechanism::Mirror { .. }
                | Mechanism::Recomputed { .. }
                | Mechanism::WritesFile { .. }
        );
        let title = if is_intended { "Note" } else { "Known provider problem" };
        let is_conditional = !quirk.when.is_empty() || !quirk.unless.is_empty();
        let condition = if is_conditional { " (depends on the resource's other arguments)" } else { "" };
        let report = quirk.report.as_ref().map(|url| format!(" [Bug report]({url})")).unwrap_or_default();
        Some(format!("**{title}**{condition}: {}{report}", markdown::prose(&text)))
    };
    let mut paragraphs: Vec<String> = schema.kind.quirks.iter().filter_map(paragraph).collect();
    paragraphs.dedup();
    paragraphs
}
