use foreplan_analysis::Cause;
use foreplan_syntax::{Access, ExprKind, Name};
use foreplan_value::{ErrorKind, Marks, Type, Value};

use super::accesses::{FailedAccess, is_seen_in_schema};
use super::unknown_attribute::names_in;
use crate::context::{Context, Met, Rejection};
use crate::fix::names::respell;
use crate::rules::{Rule, schema};
use crate::wording::{closest, meant};

pub static RULE: Rule = Rule {
    id: "invalid-index",
    summary: "An index or a key names no member of its collection",
    page: r#"## What it does
Reports an index past the end of a list, a key that a map lacks, an instance that a block does not have, an index into a
set, and a `for` expression that makes one key twice.

## Why it is bad
Terraform stops with "Invalid index" or "Duplicate object key". Foreplan is silent where `try`, `can` or a branch that
is not taken hides the mistake, and where the files do not tell the collection.

## Example
```terraform
locals {
  zones = ["eu-west-1a", "eu-west-1b"]
  third = local.zones[2]
}
```

## Fix safety
The fix takes the nearest key. That is a guess, and so unsafe.
"#,
    check,
};

fn check(context: &Context) {
    schema::MISTAKES.report(context);
    for met in &context.failures() {
        let Cause::Expression(error) = &met.failure.cause else { continue };
        match error.kind() {
            ErrorKind::Index { collection, key, position } if !is_seen_in_schema(context, met) => {
                report(context, met, collection, key, *position);
            }
            ErrorKind::DuplicateKey => {
                let message = "Two members of this `for` have the same key. Make the keys distinct, or group the values with `...`.";
                context.reject(met.rejection(message.into()), |_| Vec::new());
            }
            _ => {}
        }
    }
}

fn report(context: &Context, met: &Met, collection: &Value, key: &Value, position: Option<usize>) {
    let access = position.and_then(|position| FailedAccess::at(met, position));
    let subject = FailedAccess::subject(access.as_ref(), "The collection");
    let block = access
        .and_then(|it| it.target.filter(|_| !it.has_key))
        .and_then(|target| met.node.module.declaration_of(target));
    let noun = if block.is_some_and(|block| block.repeated_over().is_some()) { "instance" } else { "member" };
    let is_shown = !key.marks().intersects(Marks::HIDDEN)
        && (key.as_number().is_some() || key.as_str().is_some_and(|it| it.len() <= 60));
    let shown = if is_shown { format!(" `{key}`") } else { String::from(" of that value") };
    let names = names_in(collection);
    let near = key.as_str().filter(|_| is_shown).and_then(|key| closest(key, names.iter().map(Name::as_str)));
    let message = match (collection.ty(), collection.as_sequence().map(|it| it.items().len())) {
        _ if collection.is_null() => format!("{subject} is null, so it cannot be indexed."),
        _ if key.is_null() => format!("The index into {} is null.", subject.replace("The ", "the ")),
        (Type::Set(_), _) => {
            format!("{subject} is a set, which has no order to index by. Use `one`, `tolist` or a `for`.")
        }
        (ty @ (Type::Bool | Type::Number | Type::String), _) => {
            format!("{subject} is {}, which cannot be indexed.", ty.noun())
        }
        (Type::Map(_) | Type::Object(_), _) if matches!(key.ty(), Type::Bool | Type::Number | Type::String) => {
            format!("{subject} has no {noun} with the key{shown}.{}", meant(near))
        }
        (Type::Map(_) | Type::Object(_), _) => format!("{subject} takes a string as its key, not {}.", key.ty().noun()),
        (_, Some(0)) => format!("{subject} has no {noun}s, so there is no index{shown}."),
        (_, Some(length)) if key.as_number().is_some() && !collection.trail.has(Marks::HIDDEN) => {
            format!("{subject} has {length} {noun}{}, so there is no index{shown}.", if length == 1 { "" } else { "s" })
        }
        _ => format!("{subject} is a list, and has no index{shown}."),
    };
    let literal = met.expr().zip(position).and_then(|(expr, position)| {
        let ExprKind::Traversal(traversal) = &expr.node.kind else { return None };
        match traversal.accesses.get(position)? {
            Access::Index(key, _) if key.as_str().is_some() => Some(expr.location_of(key.span)),
            _ => None,
        }
    });
    let fix = literal.zip(near).and_then(|(literal, near)| respell(&literal, near));
    context.reject(Rejection { stays: fix.is_some(), ..met.rejection(message) }, |_| fix.into_iter().collect());
}
