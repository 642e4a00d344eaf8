use foreplan_analysis::{Declaration, Module, ProviderChoice, Providers, ResourceName};
use foreplan_schemas::Mode;
use foreplan_schemas::conventions::is_common_argument;

use crate::context::{Mistake, SchemaConfidence};
use crate::finding::Message;
use crate::fix::Draft;
use crate::rules::Rule;
use crate::wording::{closest, did_you_mean};

pub static RULE: Rule = Rule {
    id: "unknown-resource-type",
    summary: "The provider has no resource or data source of this type",
    page: r#"## What it does
Checks for `resource`, `data` and `ephemeral` blocks whose type does not exist in the provider version that you use. If
another version has the type, the message says which.

The severity depends on [which provider version is checked](../provider-data.md#which-version-is-checked).

## Why it is bad
Terraform fails with "Invalid resource type" or "Invalid data source" before it creates a plan.

## Example
```terraform
resource "aws_rds_instance" "main" {} # the type is `aws_db_instance`
```

## Fix safety
The fix replaces the type with the most similar one, in the block and in every reference to it. It is unsafe, because
you may have meant another type.
"#,
    check: |context| super::MISTAKES.report(context),
};

const MIN_DISTINCTIVE_ARGUMENTS: usize = 3;

pub(super) fn search(module: &Module, providers: &Providers, mistakes: &mut Vec<Mistake>) {
    for (index, (name, declaration)) in module.resources.iter().enumerate() {
        let choice = providers.of_resource(module, index).filter(|it| it.installed_type(name).is_none());
        let Some(confidence) = choice.and_then(|choice| SchemaConfidence::of_installed(choice)) else { continue };
        let names = |mode: Mode| -> Vec<&str> {
            match (confidence.choice.added, confidence.releases) {
                (None, Some(releases)) => releases.history.names(mode, releases.upper).collect(),
                (added, _) => {
                    added.or(confidence.choice.schema).into_iter().flat_map(|schema| schema.names(mode)).collect()
                }
            }
        };
        let noun = |mode| match mode {
            Mode::Managed => "resource type",
            Mode::Data => "data source",
            Mode::Ephemeral => "ephemeral resource",
        };
        let elsewhere = confidence.releases.and_then(|it| {
            confidence.in_other_versions("has", |release| it.history.has(name.mode, &name.kind, &[], release))
        });
        let other_mode = Mode::ALL.into_iter().find(|mode| names(*mode).contains(&name.kind.as_str()));
        let suggests = elsewhere.is_none() && other_mode.is_none() && mistakes.len() < super::MAX_SUGGESTIONS;
        let near = suggests.then(|| closest(&name.kind, names(name.mode).into_iter())).flatten();
        // A new data source is often named like an old one with an `s`, and lists what that one reads.
        let evidence = near
            .filter(|near| name.mode != Mode::Data || near.trim_end_matches('s') != name.kind.trim_end_matches('s'));
        let is_meant = near.is_some_and(|near| has_arguments_of(confidence.choice, (name.mode, near), declaration));
        let Some(severity) = confidence.of_absence(&name.kind, evidence, is_meant || elsewhere.is_some()) else {
            continue;
        };
        let near = if is_meant { near } else { confidence.suggestion(&name.kind, near) };

        let in_other_mode =
            other_mode.map(|mode| format!("The provider does have the {} `{}`.", noun(mode), name.kind));
        let message =
            Message::new(format!("There is no {} `{}` in {}.", noun(name.mode), name.kind, confidence.provider()))
                .explained(elsewhere.or(in_other_mode).unwrap_or_default())
                .with_help(did_you_mean(near))
                .assuming(confidence.assumption());
        let (block, label) = (declaration.block(), declaration.block().node.labels[0].span);
        let fix = near.and_then(|near| {
            let mut draft = Draft::default();
            draft.replace(block.source, label, format!("\"{near}\""));
            for mention in module.mentions().iter().filter(|it| it.target == foreplan_analysis::Target::Resource(index))
            {
                let place = module.location_of(mention);
                draft.replace(&place.source, place.span, place.text().replacen(name.kind.as_str(), near, 1));
            }
            draft.finish(format!("Replace with `{near}`"), false)
        });
        mistakes.push(Mistake::new(RULE.id, block.location_of(label), message).at_most(severity).with(fix));
    }
}

/// Whether a block sets only arguments of another type, and enough of them to show that this type was meant.
fn has_arguments_of(choice: &ProviderChoice, (mode, kind): (Mode, &str), declaration: &Declaration) -> bool {
    let names = || declaration.own_arguments().map(|argument| argument.node.name.text.as_str());
    choice.installed_type(&ResourceName { mode, kind: kind.into(), name: Default::default() }).is_some_and(|other| {
        names().all(|name| other.shape.field(name).is_some())
            && names().filter(|name| !is_common_argument(name)).count() >= MIN_DISTINCTIVE_ARGUMENTS
    })
}
