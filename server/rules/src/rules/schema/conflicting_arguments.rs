use foreplan_analysis::{Config, Field, FieldKind, Shape};
use foreplan_schemas::Nesting;
use foreplan_schemas::validation::{Check, Constraint};
use foreplan_value::Trail;

use super::body::SchemaBody;
use super::instances::{ArgumentPresence, CheckedInstance, block_count, last_name, presence_at, shared_scope};
use crate::context::{Context, Mistake};
use crate::finding::{Message, Note};
use crate::rules::Rule;

pub static RULE: Rule = Rule {
    id: "conflicting-arguments",
    summary: "A resource sets arguments that conflict, or has too many blocks of one type",
    page: r#"## What it does
Checks for two arguments or blocks that the provider does not allow together, and for more nested blocks of one type
than the provider allows. An argument counts as set unless it is null, so `false` and `""` count as set.

The severity depends on [which provider version is checked](../provider-data.md#which-version-is-checked).

## Why it is bad
Terraform fails with "Conflicting configuration arguments", "Invalid combination of arguments" or "Too many blocks".

## Example
```terraform
resource "aws_cloudwatch_log_group" "app" {
  name        = "app"
  name_prefix = "app-"
}
```
"#,
    check,
};

fn check(context: &Context) {
    super::MISTAKES.report(context);
    CheckedInstance::for_each(context, in_instance);
}

pub(super) fn in_instance(instance: &CheckedInstance) {
    repeated_blocks(instance, instance.config, &instance.kind.shape, &Trail::EMPTY);
    for constraint in &instance.constraints.relations {
        match constraint {
            Constraint::AtMostOneOf(paths) => conflict(instance, paths),
            Constraint::Length { path, any_of } => excess_blocks(instance, path, any_of),
            _ => {}
        }
    }
}

/// Reports more blocks than the provider's validation allows. The schema does not show that limit.
fn excess_blocks(instance: &CheckedInstance, path: &str, any_of: &[Check]) {
    let &[Check::AtMost(most)] = any_of else { return };
    let (scope, name, most) = (path.rsplit_once('.').map_or("", |(scope, _)| scope), last_name(path), most as usize);
    if !instance.writes(path.split('.').next().unwrap_or(path)) {
        return;
    }
    instance.in_scope(scope, &mut |config, _, premise| {
        if let Some((count, trail)) = block_count(config, name).filter(|(count, _)| *count > most) {
            let last = config.blocks_of(name).filter(|block| !block.bodies.is_empty()).last();
            let (place, message) =
                (last.and_then(|it| instance.name_at(it.site)), too_many(name, most, count, &instance.provider()));
            instance.reject(place, path, message, &premise.join(&trail), |_| Vec::new());
        }
    });
}

fn most_blocks(field: &Field) -> Option<usize> {
    let FieldKind::Block(block) = field.kind else { return None };
    if matches!(block.nesting, Nesting::Single | Nesting::Group) {
        Some(1)
    } else {
        Some(block.max_items as usize).filter(|most| *most > 0)
    }
}

fn too_many(name: &str, most: usize, count: usize, provider: &str) -> Message {
    Message::new(format!("There are {count} `{name}` blocks here, but {provider} allows at most {most}."))
}

pub(super) fn search(body: &SchemaBody, mistakes: &mut Vec<Mistake>) {
    for (index, block) in body.blocks.iter().enumerate().skip(1) {
        let Some(most) = body.shape.field(&block.kind.text).and_then(most_blocks) else { continue };
        let count = |blocks: &[foreplan_analysis::At<foreplan_syntax::Block>]| {
            blocks.iter().filter(|it| it.kind.text == block.kind.text).count()
        };
        if count(&body.blocks[..index]) == most {
            let message = too_many(&block.kind.text, most, count(&body.blocks), &body.confidence.provider())
                .assuming(body.confidence.assumption());
            mistakes.push(
                Mistake::new(RULE.id, block.location_of(block.header()), message).at_most(body.confidence.severity),
            );
        }
    }
}

/// Reports `dynamic` blocks that generate too many blocks.
fn repeated_blocks(instance: &CheckedInstance, config: &Config, shape: &Shape, premise: &Trail) {
    for block in &config.blocks {
        let Some(field) = shape.field(&block.name) else { continue };
        if let Some((collection, most)) = block.repeated_over.as_ref().zip(most_blocks(field))
            && !block.bodies.is_empty()
            && let Some((count, trail)) = block_count(config, &block.name).filter(|(count, _)| *count > most)
        {
            let message = too_many(&block.name, most, count, &instance.provider());
            instance.reject(instance.value_of(collection), "", message, &premise.join(&trail), |_| Vec::new());
        }
        for (body, own) in block.bodies.iter().filter(|(body, _)| !body.blocks.is_empty()) {
            field.inner().inspect(|inner| repeated_blocks(instance, body, inner, &premise.join(own)));
        }
    }
}

fn conflict(instance: &CheckedInstance, paths: &[foreplan_syntax::Name]) {
    let is_written = |path: &&foreplan_syntax::Name| instance.writes(path.split('.').next().unwrap_or(path));
    if paths.iter().filter(is_written).count() < 2 {
        return;
    }
    let (scope, names) = shared_scope(paths);
    instance.in_scope(&scope, &mut |config, _, premise| {
        let set = |name: &'_ String| match presence_at(config, name) {
            ArgumentPresence::Set(site, trail) => Some((instance.name_at(site)?, name.clone(), trail)),
            _ => None,
        };
        let mut set: Vec<_> = names.iter().filter_map(set).collect();
        set.sort_by(|left, right| left.0.cmp(&right.0));
        if let [(earlier, first, first_trail), (later, second, second_trail), ..] = &set[..] {
            let summary = format!("`{second}` cannot be set together with `{first}` in {}.", instance.provider());
            let message = Message::new(summary).with_help("Remove one of them, or set it to `null`.");
            let trail = premise.join(first_trail).join(second_trail);
            let Some(mut rejection) = instance.rejection(later.clone(), &scope, message, &trail) else { return };
            rejection.notes.push(Note { message: format!("`{first}` is set here"), location: earlier.clone() });
            instance.report(rejection, |_| Vec::new());
        }
    });
}
