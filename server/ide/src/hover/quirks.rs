//! Quirks in words.

use foreplan_analysis::Exposure;
use foreplan_schemas::faults::{self, Fault};
use foreplan_schemas::quirks::{Mechanism, Quirk};

use crate::markdown;
use crate::schema::Schema;

/// For where the argument at this dotted path is set.
pub fn on_argument(schema: &Schema, path: &str) -> Vec<String> {
    let has = |name: &str| schema.kind.shape.field_at(name).is_some();
    let quirks = sections(schema, |mechanism| {
        Some(match mechanism {
            Mechanism::CollapsingSet { argument, block } if argument == path => {
                format!(
                    "elements that hold an unknown are planned as one, and the apply stops. `{block}` blocks are safe."
                )
            }
            Mechanism::EarlyTagMerge { argument, merged, .. } if argument == path && has(merged) => {
                format!("with `default_tags`, an unknown here makes `{merged}` wrong in the plan, and the apply stops.")
            }
            Mechanism::LateReplacement { argument } if argument == path => {
                "a new value replaces the resource, but an unknown one is planned as an update.".into()
            }
            Mechanism::DerivedFromUnknown { attribute, arguments } if arguments.iter().any(|it| it == path) => {
                format!("on an update, `{attribute}` is planned as if an unknown here were empty.")
            }
            Mechanism::DroppedChange { argument, .. } if argument == path => {
                "the plan mishandles a change from absent or empty to unknown.".into()
            }
            Mechanism::UnknownInSetBlock { block } if block == path => {
                "on an update, an unknown in this block makes its unset fields flip, and the apply stops.".into()
            }
            Mechanism::Stale { attribute, inputs, .. } if inputs.iter().any(|it| it == path) => {
                format!("a change here changes `{attribute}`, but the plan keeps its old value.")
            }
            Mechanism::WritesFile { argument, .. } if argument == path => {
                "this file is written during apply, so a file function reads its old content in the plan.".into()
            }
            _ => return None,
        })
    });
    if quirks.is_empty() { swept(schema, path) } else { quirks }
}

fn swept(schema: &Schema, path: &str) -> Vec<String> {
    let resource = schema.resource.as_ref().filter(|resource| resource.is_managed());
    let all =
        schema.provider.schema.zip(resource).map(|(provider, resource)| faults::of(provider.source(), &resource.kind));
    let holds =
        |fault: &&Fault| fault.argument == path && schema.provider.exposure(&fault.versions) >= Exposure::Assumed;
    let section = |fault: &Fault| {
        let words = format!("if this is unknown while it {}: {}.", fault.occasions(), fault.effect());
        format!("**Quirk**: {}", markdown::prose(&words))
    };
    all.into_iter().flatten().filter(holds).map(section).collect()
}

/// For where the attribute is read.
pub fn on_attribute(schema: &Schema, name: &str) -> Vec<String> {
    sections(schema, |mechanism| {
        Some(match mechanism {
            Mechanism::Stale { attribute, inputs, .. } if attribute == name => {
                format!("a change of `{}` changes it, but the plan keeps its old value.", inputs.join("` or `"))
            }
            Mechanism::SameAs { attribute, argument } if attribute == name => {
                format!("once applied it equals `{argument}`, which the plan knows sooner.")
            }
            Mechanism::Mirror { attribute, argument } if attribute == name => {
                format!("it copies `{argument}`, and is unknown whenever that changes.")
            }
            Mechanism::Recomputed { attribute, .. } if attribute == name => {
                "an update in place can give it a new value, known only after apply.".into()
            }
            Mechanism::ChangedByOther { attribute, by, .. } if attribute == name => {
                format!("a `{by}` changes it, but the plan keeps its old value.")
            }
            _ => return None,
        })
    })
}

fn sections(schema: &Schema, words: impl Fn(&Mechanism) -> Option<String>) -> Vec<String> {
    let section = |quirk: &&Quirk| {
        let words =
            words(&quirk.mechanism).filter(|_| schema.provider.exposure(&quirk.versions) >= Exposure::Assumed)?;
        let guard = if quirk.when.is_empty() && quirk.unless.is_empty() { "" } else { ", with some arguments" };
        let report = quirk.report.as_ref().map(|url| format!(" [Report]({url})")).unwrap_or_default();
        Some(format!("**Quirk**{guard}: {}{report}", markdown::prose(&words)))
    };
    let mut sections: Vec<String> = schema.kind.quirks.iter().filter_map(section).collect();
    sections.dedup();
    sections
}
