use foreplan_analysis::{Config, Field, FieldKind, Location, Shape};
use foreplan_schemas::validation::Constraint;
use foreplan_value::{Trail, Value};

use super::body::SchemaBody;
use super::instances::{ArgumentPresence, CheckedInstance, last_name, presence_at};
use crate::context::{Context, Mistake};
use crate::finding::Message;
use crate::fix::Draft;
use crate::fix::names::value_for;
use crate::rules::Rule;
use crate::wording::{closest, listed};

pub static RULE: Rule = Rule {
    id: "missing-argument",
    summary: "A resource is missing a required argument or block",
    page: r#"## What it does
Checks for resources, data sources, providers and nested blocks that omit a required argument or block, or set a
required argument to null. It also applies the provider's own validation, which can require one of several arguments, or
require one argument when another is set.

The severity depends on [which provider version is checked](../provider-data.md#which-version-is-checked).

## Why it is bad
Terraform fails with "Missing required argument" or "Insufficient blocks" before it creates a plan.

## Example
```terraform
resource "aws_subnet" "app" {
  cidr_block = "10.0.1.0/24" # and no `vpc_id`
}
```

## Fix safety
The fixes add the missing arguments and blocks. An argument gets the variable of the same name, or an empty value. The
fixes are unsafe, because you must review or fill in the values.
"#,
    check,
};

fn check(context: &Context) {
    super::MISTAKES.report(context);
    CheckedInstance::for_each(context, in_instance);
}

pub(super) fn in_instance(instance: &CheckedInstance) {
    nulls(instance, instance.config, &instance.kind.shape, &Trail::EMPTY, None);
    members(instance);
    instance.constraints.relations.iter().for_each(|constraint| relation(instance, constraint));
}

pub(super) fn search(body: &SchemaBody, unknown: &[&Mistake]) -> Option<Mistake> {
    let is_misspelt =
        |name: &str| unknown.iter().any(|it| closest(it.location.text(), std::iter::once(name)).is_some());
    let is_missing = |field: &&Field| field.is_required() && !body.is_written(&field.name) && !is_misspelt(&field.name);
    let missing: Vec<&Field> = body.shape.fields.iter().filter(is_missing).collect();
    // A provider may take these from the environment, or ask for them.
    if missing.is_empty() || body.resource.is_none() && missing.iter().all(|field| !field.is_block()) {
        return None;
    }
    let names: Vec<&str> = missing.iter().map(|field| field.name.as_str()).collect();
    let summary =
        format!("`{}` is missing {}, which {} requires.", body.name(), listed(&names), body.confidence.provider());
    let message = Message::new(summary).assuming(body.confidence.assumption());
    let with_variables = |declares: bool| {
        let mut draft = Draft::default();
        for field in &missing {
            let is_new = declares && !body.module.variables.contains_key(&field.name);
            match field.inner().filter(|_| field.is_block()) {
                Some(inner) => draft.append_to(body.block, &empty_block(body, &field.name, inner), true),
                None if is_new => {
                    draft.add_argument(body.block, &format!("{0} = var.{0}", field.name));
                    let declaration = format!("variable \"{}\" {{\ntype = {}\n}}", field.name, field.ty());
                    crate::fix::deferral::declare_variable(&mut draft, body.module, &declaration);
                }
                None => draft.add_argument(
                    body.block,
                    &format!("{} = {}", field.name, value_for(body.module, &field.name, field.ty())),
                ),
            }
        }
        draft.finish(
            format!(
                "Add {} {}",
                listed(&names),
                if declares { "(declares a variable for each value)" } else { "(review the values)" }
            ),
            false,
        )
    };
    let mut fixes: Vec<_> = [false, true].into_iter().filter_map(with_variables).collect();
    fixes.dedup_by(|second, first| second.edits == first.edits);
    Some(Mistake::new(RULE.id, body.header.clone(), message).at_most(body.confidence.severity).with(fixes))
}

fn empty_block(body: &SchemaBody, name: &str, shape: &Shape) -> String {
    let line = |field: &Field| match field.inner().filter(|_| field.is_block()) {
        Some(inner) => empty_block(body, &field.name, inner) + "\n",
        None => format!("{} = {}\n", field.name, value_for(body.module, &field.name, field.ty())),
    };
    match shape.fields.iter().filter(|field| field.is_required()).map(line).collect::<String>() {
        lines if lines.is_empty() => format!("{name} {{}}"),
        lines => format!("{name} {{\n{lines}}}"),
    }
}

/// Reports required arguments that are null, and required blocks of which too few are generated.
fn nulls(instance: &CheckedInstance, config: &Config, shape: &Shape, premise: &Trail, top: Option<&str>) {
    for argument in config.arguments.iter().filter(|argument| argument.value.is_null()) {
        if shape.field(&argument.name).is_some_and(Field::is_required) {
            let message =
                Message::new(format!("`{}` is null, but {} requires a value.", argument.name, instance.provider()));
            let trail = premise.join(&argument.value.trail);
            instance
                .reject(instance.value_of(argument), top.unwrap_or(&argument.name), message, &trail, |_| Vec::new());
        }
    }
    for (index, block) in config.blocks.iter().enumerate() {
        let Some(field) = shape.field(&block.name) else { continue };
        if let FieldKind::Block(schema) = field.kind
            && config.blocks[..index].iter().all(|earlier| earlier.name != block.name)
            && let Some((count, trail)) = super::instances::block_count(config, &block.name)
            && count < schema.min_items as usize
        {
            let place: Option<Location> = instance.name_at(block.site);
            let (least, name, provider) = (schema.min_items, &block.name, instance.provider());
            let blocks =
                if count == 1 { format!("is 1 `{name}` block") } else { format!("are {count} `{name}` blocks") };
            let message = Message::new(format!("There {blocks} here, but {provider} requires at least {least}."));
            instance.reject(place, "", message, &premise.join(&trail), |_| Vec::new());
        }
        for (body, own) in &block.bodies {
            field.inner().inspect(|inner| nulls(instance, body, inner, &premise.join(own), top.or(Some(&block.name))));
        }
    }
}

/// Reports the required members that are missing from an attribute that is written as blocks, such as `ingress`.
///
/// Only the provider checks them, so a `dynamic` block that generates nothing is valid without them.
fn members(instance: &CheckedInstance) {
    let mut required = instance.confidence.choice.required_members(instance.name);
    let scope_of = |path: &'static str| path.rsplit_once('.').map_or("", |(scope, _)| scope);
    required.sort_by_key(|path| scope_of(path));
    for paths in required.chunk_by(|left, right| scope_of(left) == scope_of(right)) {
        let scope = scope_of(paths[0]);
        let field = instance.kind.shape.field_at(scope).filter(|field| !field.is_block());
        let Some(shape) = field.and_then(Field::inner) else { continue };
        let report = |place: Option<Location>, premise: &Trail, why_unset: &dyn Fn(&str) -> Option<Trail>| {
            let members = paths.iter().map(|path| last_name(path)).filter(|name| shape.field(name).is_some());
            let unset = members.filter_map(|name| Some((name, why_unset(name)?)));
            let (names, trails): (Vec<&str>, Vec<Trail>) = unset.unzip();
            if !names.is_empty() {
                let (block, provider) = (last_name(scope), instance.provider());
                let message = Message::new(format!("`{block}` must set {} in {provider}.", listed(&names)));
                instance.reject(place, scope, message, &premise.join(&trails.into_iter().collect()), |_| Vec::new());
            }
        };
        instance.in_scope(scope, &mut |config, header, premise| {
            // A misspelt argument is most likely the one that is missing, and it has its own finding.
            let unknown = || config.arguments.iter().filter(|it| shape.field(&it.name).is_none());
            report(header, premise, &|name| match presence_at(config, name) {
                _ if unknown().any(|it| closest(&it.name, std::iter::once(name)).is_some()) => None,
                ArgumentPresence::Unset(trail) => Some(trail),
                _ => None,
            });
        });
        // The attribute can also be set to a list of objects.
        for (argument, premise) in instance.config.arguments_at(scope) {
            for object in argument.value.items().unwrap_or_default() {
                let premise = premise.join(&argument.value.trail).join(&object.trail);
                let why_null = |name: &str| Some(object.get(name).filter(Value::is_null)?.trail.clone());
                report(instance.value_of(argument), &premise, &why_null);
            }
        }
    }
}

fn relation(instance: &CheckedInstance, constraint: &Constraint) {
    match constraint {
        Constraint::AtLeastOneOf { scope, paths } => instance.in_scope(scope, &mut |config, header, premise| {
            let unset = |path: &foreplan_syntax::Name| match presence_at(config, last_name(path)) {
                ArgumentPresence::Unset(trail) => Some(trail),
                _ => None,
            };
            if let Some(trail) = paths.iter().map(unset).collect::<Option<Trail>>() {
                let names: Vec<&str> = paths.iter().map(|path| last_name(path)).collect();
                let wanted = if let [only] = names[..] {
                    format!("`{only}`")
                } else {
                    format!("at least one of {}", listed(&names))
                };
                let owner = if scope.is_empty() { instance.name.kind.as_str() } else { last_name(scope) };
                let message = Message::new(format!("`{owner}` must set {wanted} in {}.", instance.provider()));
                instance.reject(header, scope, message, &premise.join(&trail), |_| Vec::new());
            }
        }),
        Constraint::RequiredWith { path, other } => {
            let (scope, names) = super::instances::shared_scope(&[path.clone(), other.clone()]);
            instance.in_scope(&scope, &mut |config, _, premise| {
                if let (ArgumentPresence::Set(site, set), ArgumentPresence::Unset(unset)) =
                    (presence_at(config, &names[0]), presence_at(config, &names[1]))
                {
                    let message = Message::new(format!(
                        "`{}` must also be set when `{}` is set, in {}.",
                        names[1],
                        names[0],
                        instance.provider()
                    ));
                    instance.reject(instance.name_at(site), &scope, message, &premise.join(&set).join(&unset), |_| {
                        Vec::new()
                    });
                }
            });
        }
        _ => {}
    }
}
