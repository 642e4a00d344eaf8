use foreplan_analysis::{At, Location};
use foreplan_syntax::grammar::RESOURCE;
use foreplan_syntax::{Attribute, ExprKind, Span};
use foreplan_value::Type;

use super::body::SchemaBody;
use super::instances::{ArgumentPresence, CheckedInstance, presence_at};
use crate::context::Mistake;
use crate::finding::Message;
use crate::fix::Draft;
use crate::fix::names::{respell, rewrite};
use crate::rules::Rule;
use crate::wording::{closest, did_you_mean};

pub static RULE: Rule = Rule {
    id: "unknown-argument",
    summary: "A resource sets an argument or a block that its type does not support",
    page: r#"## What it does
Checks the arguments and nested blocks of resources, data sources and providers for:

- A name that is not in the provider's schema. If another version of the provider has it, the message says which.
- An attribute that is read-only.
- An argument that is written as a block, or a block that is written as an argument.

The severity depends on [which provider version is checked](../provider-data.md#which-version-is-checked).

## Why it is bad
Terraform fails with "Unsupported argument" or "Unsupported block type" before it creates a plan.

## Example
```terraform
resource "aws_vpc" "main" {
  cidr_blok = "10.0.0.0/16"
}
```

## Fix safety
The fixes replace the name with the most similar one or with its successor, convert between blocks and an argument,
or remove a read-only attribute. They are unsafe, because the corrected configuration then takes effect.
"#,
    check: |context| {
        super::MISTAKES.report(context);
        CheckedInstance::for_each(context, read_only);
    },
};

const READ_ONLY_HELP: &str = "Remove the argument. The provider sets its value.";

pub(super) fn search(body: &SchemaBody, mistakes: &mut Vec<Mistake>) {
    let misused = |place: Location, problem: &str, help: &str| {
        let (name, provider) = (place.text().trim_matches('"'), body.confidence.provider());
        let message = Message::new(format!("`{name}` of `{}` is {problem} in {provider}.", body.name()))
            .with_help(help)
            .assuming(body.confidence.assumption());
        Mistake::new(RULE.id, place, message).at_most(body.confidence.severity)
    };
    for attribute in &body.attributes {
        let (name, place) = (&attribute.name.text, attribute.location_of(attribute.name.span));
        let mistake = match body.shape.field(name) {
            None => lacking(body, "argument", name, place, mistakes.len()),
            // Terraform accepts a null here.
            Some(field) if !field.is_settable() && is_literal(*attribute) => {
                let mut draft = Draft::default();
                draft.remove(attribute.source, attribute.span);
                Some(misused(place, "read-only", READ_ONLY_HELP).with(draft.finish(format!("Remove `{name}`"), false)))
            }
            Some(field) if field.is_block() && !attribute.source.is_json() => {
                let sign =
                    attribute.location_of(Span { start: attribute.name.span.end, end: attribute.value.span.start });
                let fix = matches!(attribute.value.kind, ExprKind::Object(_))
                    .then(|| rewrite(&sign, " ", "Convert the argument to a block"));
                Some(
                    misused(place, "a block, not an argument,", "Write it as a nested block, without `=`.")
                        .with(fix.flatten()),
                )
            }
            Some(_) => None,
        };
        mistakes.extend(mistake);
    }
    let is_between_releases = body.confidence.releases.is_some_and(|releases| releases.each().count() > 1);
    // In JSON, only the schema distinguishes a block from an object.
    for block in body.blocks.iter().filter(|block| !block.source.is_json()) {
        let (name, is_dynamic) = (block.generated_kind(), block.kind.text == "dynamic");
        let place = block.location_of(block.labels.first().filter(|_| is_dynamic).unwrap_or(&block.kind).span);
        let mistake = match body.shape.field(name) {
            None if is_dynamic && block.labels.is_empty() => None,
            None => lacking(body, "block", name, place, mistakes.len())
                .map(|it| Mistake { location: block.location_of(block.header()), ..it }),
            // Its shape differs between the releases around the version in use.
            Some(field) if *field.ty() == Type::Dynamic && is_between_releases => None,
            Some(field) if field.inner().is_none() => {
                let fix = super::blocks_to_argument::fix(body, field);
                let mistake = misused(place, "an argument, not a block,", "Assign it a value with `=`.");
                Some(Mistake { location: block.location_of(block.header()), ..mistake }.with(fix))
            }
            Some(_) => None,
        };
        mistakes.extend(mistake);
    }
}

fn is_literal(attribute: At<Attribute>) -> bool {
    match &attribute.value.kind {
        ExprKind::Bool(_) | ExprKind::Number(_) | ExprKind::String(_) | ExprKind::Tuple(_) | ExprKind::Object(_) => {
            true
        }
        ExprKind::Template(parts) => parts.len() > 1,
        _ => false,
    }
}

/// Reports read-only attributes that are set by an expression which must be evaluated first.
pub(super) fn read_only(instance: &CheckedInstance) {
    for argument in instance
        .config
        .arguments
        .iter()
        .filter(|it| instance.kind.shape.field(&it.name).is_some_and(|field| !field.is_settable()))
    {
        let place = instance.value_of(argument);
        let is_computed = |place: &Location| {
            place
                .source
                .attribute_at(place.span.start)
                .is_some_and(|node| !is_literal(At { source: &place.source, node }))
        };
        // The provider refuses an unknown here too.
        let unknown =
            argument.value.is_unknown().then(|| ArgumentPresence::Set(argument.site, argument.value.trail.clone()));
        if let ArgumentPresence::Set(_, trail) =
            unknown.filter(|_| instance.is_planned()).unwrap_or_else(|| presence_at(instance.config, &argument.name))
        {
            let summary =
                format!("`{}` of `{}` is read-only in {}.", argument.name, instance.name.kind, instance.provider());
            let message = Message::new(summary).with_help(READ_ONLY_HELP);
            instance.reject(place.filter(is_computed), "", message, &trail, |_| Vec::new());
        }
    }
}

fn lacking(body: &SchemaBody, noun: &str, name: &str, place: Location, so_far: usize) -> Option<Mistake> {
    let elsewhere = body.confidence.in_other_versions("has", |release| body.is_in(name, release));
    let free = body.shape.fields.iter().filter(|field| field.is_settable()).map(|field| field.name.as_str());
    // A name that resembles `connection` is more likely an argument of another version of the provider.
    let meta = RESOURCE.entries.iter().filter(|it| it.is_suggested && it.name != "connection");
    let meta = meta.map(|it| it.name).filter(|_| body.path.is_empty());
    let candidates = free.chain(meta).filter(|name| noun == "block" || !body.is_written(name));
    let near = (so_far < super::MAX_SUGGESTIONS).then(|| closest(name, candidates)).flatten();
    let severity = body.confidence.of_absence(name, near, elsewhere.is_some())?;
    // A name that another version has is not misspelled.
    let near = body.confidence.suggestion(name, near).filter(|_| elsewhere.is_none());
    let successor = elsewhere.as_ref().and_then(|_| body.successor_of(name));
    let fix =
        near.or(successor.as_deref()).and_then(|meant| respell(&place, meant)).or_else(|| body.replacement_of(name));
    let message = Message::new(format!("`{}` has no {noun} `{name}` in {}.", body.name(), body.confidence.provider()))
        .explained(elsewhere.unwrap_or_default())
        .with_help(successor.map_or_else(|| did_you_mean(near), |name| format!("It is now called `{name}`.")))
        .assuming(body.confidence.assumption());
    Some(Mistake::new(RULE.id, place, message).at_most(severity).with(fix))
}
