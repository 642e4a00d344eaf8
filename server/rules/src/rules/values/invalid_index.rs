use foreplan_analysis::Cause;
use foreplan_syntax::{Access, ExprKind, Name};
use foreplan_value::{ErrorKind, Marks, Type, Value};

use super::accesses::{FailedAccess, is_reported_by_schema_check};
use super::unknown_attribute::names_in;
use crate::context::{Context, PlanFailure, Rejection};
use crate::finding::Message;
use crate::fix::names::respell;
use crate::rules::{Rule, schema};
use crate::wording::{closest, did_you_mean, listed};

pub static RULE: Rule = Rule {
    id: "invalid-index",
    summary: "An index or a key does not exist in its collection",
    page: r#"## What it does
Checks for:

- An index past the end of a list.
- A key that is missing from a map.
- An instance key that a resource or a module does not have.
- An index into a set.
- A `for` expression that produces the same key twice.

## Why it is bad
Terraform fails with "Invalid index" or "Duplicate object key". Nothing is reported if `try`, `can` or an unselected
branch of a conditional hides the error, or if the collection cannot be determined from the configuration.

## Example
```terraform
locals {
  zones = ["eu-west-1a", "eu-west-1b"]
  third = local.zones[2]
}
```

## Fix safety
The fix replaces the key with the most similar one. It is unsafe, because you may have meant another key.
"#,
    check,
};

const MAX_KEYS_LISTED: usize = 5;

fn check(context: &Context) {
    schema::MISTAKES.report(context);
    for met in &context.failures() {
        let Cause::Expression(error) = &met.failure.cause else { continue };
        match error.kind() {
            ErrorKind::Index { collection, key, position } if !is_reported_by_schema_check(context, met) => {
                report(context, met, collection, key, *position);
            }
            ErrorKind::DuplicateKey => {
                let message = Message::new("This `for` expression produces the same key twice.")
                    .with_help("Make the keys unique, or add `...` after the value to group the values by key.");
                context.reject(met.rejection(message), |_| Vec::new());
            }
            _ => {}
        }
    }
}

fn report(context: &Context, met: &PlanFailure, collection: &Value, key: &Value, position: Option<usize>) {
    let access = position.and_then(|position| FailedAccess::at(met, position));
    let subject = FailedAccess::subject(access.as_ref(), "The collection");
    let missing = access.as_ref().map(|access| access.missing_member(met, key));
    let block = access
        .and_then(|it| it.target.filter(|_| !it.has_key))
        .and_then(|target| met.node.module.declaration_of(target));
    let noun = if block.is_some_and(|block| block.repeated_over().is_some()) { "instance" } else { "element" };
    let is_shown = !key.marks().intersects(Marks::HIDDEN)
        && (key.as_number().is_some() || key.as_str().is_some_and(|it| it.len() <= 60));
    let (index, keyed) = match is_shown {
        true => (format!("index `{key}`"), format!("the key `{key}`")),
        false => ("this index".into(), "this key".into()),
    };
    let names = names_in(collection);
    let near = key.as_str().filter(|_| is_shown).and_then(|key| closest(key, names.iter().map(Name::as_str)));
    let message: Message = match (collection.ty(), collection.as_sequence().map(|it| it.items().len())) {
        _ if collection.is_null() => format!("{subject} is null, so it cannot be indexed.").into(),
        _ if key.is_null() => format!("{subject} cannot be indexed with null.").into(),
        (Type::Set(_), _) => Message::new(format!("{subject} is a set, so it cannot be indexed."))
            .with_help(schema::references::SET_HELP),
        (ty @ (Type::Bool | Type::Number | Type::String), _) => {
            format!("{subject} is {}, so it cannot be indexed.", ty.noun()).into()
        }
        (Type::Map(_) | Type::Object(_), _) if matches!(key.ty(), Type::Bool | Type::Number | Type::String) => {
            let keys: Vec<&str> = names.iter().map(Name::as_str).collect();
            let is_listed = (1..=MAX_KEYS_LISTED).contains(&keys.len()) && keys.iter().all(|key| key.len() <= 60);
            let listing = if is_listed && is_shown { format!("It has only {}.", listed(&keys)) } else { String::new() };
            Message::new(format!("{subject} has no {noun} with {keyed}."))
                .explained(listing)
                .with_help(did_you_mean(near))
        }
        (Type::Map(_) | Type::Object(_), _) => {
            format!("{subject} must be indexed with a string, not {}.", key.ty().noun()).into()
        }
        (_, Some(0)) => format!("{subject} has no {noun}s, so {index} does not exist.").into(),
        (_, Some(length)) if key.as_number().is_some() && !collection.trail.has(Marks::HIDDEN) => {
            let plural = if length == 1 { "" } else { "s" };
            format!("{subject} has {length} {noun}{plural}, so {index} does not exist.").into()
        }
        _ => format!("{subject} is a list, and {index} does not exist in it.").into(),
    };
    let literal = met.expr().zip(position).and_then(|(expr, position)| {
        let ExprKind::Traversal(traversal) = &expr.node.kind else { return None };
        match traversal.accesses.get(position)? {
            Access::Index(key, _) if key.as_str().is_some() => Some(expr.location_of(key.span)),
            _ => None,
        }
    });
    let fix = literal.zip(near).and_then(|(literal, near)| respell(&literal, near));
    context.reject(
        Rejection { stays: fix.is_some(), missing: missing.filter(|_| fix.is_none()), ..met.rejection(message) },
        |_| fix.into_iter().collect(),
    );
}
