use foreplan_analysis::{At, Cause, Location, Shape, Target};
use foreplan_syntax::{Access, Expr, ExprKind, Name, Span};
use foreplan_value::{ErrorKind, Marks, Type, Value};

use super::accesses::{FailedAccess, is_reported_by_schema_check};
use crate::context::{Context, PlanFailure, Rejection, SchemaConfidence};
use crate::finding::{Fix, Message, Severity};
use crate::fix::names::{respell, rewrite};
use crate::rules::Rule;
use crate::rules::language::about_downloaded_copy;
use crate::rules::schema::{self, references};
use crate::wording::{closest, did_you_mean, is_misspelling};

pub static RULE: Rule = Rule {
    id: "unknown-attribute",
    summary: "An expression reads an attribute or a module output that does not exist",
    page: r#"## What it does
Checks for:

- An attribute that a resource or an object does not have.
- An output that a module does not declare.
- An output that is read from the state of another root module, which does not declare it.
- An attribute or an output that is read without an instance key from a block with `count` or `for_each`.
- A name in `ignore_changes` that the resource does not have.

## Why it is bad
Terraform fails with "Unsupported attribute" or "Missing resource instance key".

Nothing is reported if `try` or `can` hides the error. They cannot hide it if the attribute is read directly from a
resource whose schema does not have it.

Terraform does not fail in a branch that is not selected, a loop over an empty collection, or an `each.value` of a block
without instances. In those places the rule gives a warning if the `type` of a variable does not have the attribute, or
if a module does not have the output, because other inputs can make the plan fail. There is no warning for the type
`any`, or if the condition first tests whether the attribute exists.

## Example
```terraform
resource "random_password" "db" {
  length = 24
}

locals {
  password = random_password.db.results
}
```

## Fix safety
The fixes replace the name with the most similar one, or add an instance key. Both are unsafe, because they guess what
you meant.
"#,
    check,
};

fn check(context: &Context) {
    schema::MISTAKES.report(context);
    super::declared_types::MISTAKES.report(context);
    for met in &context.failures() {
        if let Cause::Expression(error) = &met.failure.cause
            && let ErrorKind::Attribute { holder, name, position } = error.kind()
            && !holder.is_null()
            && !is_member_of_built_in(met, *position)
            && !is_reported_by_schema_check(context, met)
        {
            report(context, met, holder, name, position.and_then(|position| FailedAccess::at(met, position)));
        }
    }
}

/// Whether it is an attribute of `each` or `count`, which `undeclared-reference` reports even in unevaluated code.
fn is_member_of_built_in(met: &PlanFailure, position: Option<usize>) -> bool {
    position == Some(0) && ["each.", "count."].iter().any(|start| met.location.text().starts_with(start))
}

fn report(context: &Context, met: &PlanFailure, holder: &Value, name: &Name, access: Option<FailedAccess>) {
    let (module, Some(expr)) = (&met.node.module, met.expr()) else { return };
    let repeated = |target: Target| module.declaration_of(target)?.repeated_over();
    let subject = FailedAccess::subject(access.as_ref(), "A value in this expression");
    if let Some(access) = access.as_ref().filter(|access| !access.has_key)
        && let Some(by) = access.target.and_then(repeated)
    {
        let message = references::missing_instance_key(&subject, &by.name.text, name);
        let keys: Vec<Name> = names_in(holder);
        let fixes =
            |_: &[Location]| references::with_key(module, &access.holder, by, keys.first()).into_iter().collect();
        return context.reject(Rejection { stays: true, ..met.rejection(message) }, fixes);
    }
    if let Some(reference) = module.reference(expr)
        && let [Access::Splat(_, splat), ..] = reference.accesses
        && repeated(reference.target).is_some_and(|by| by.name.text == "for_each")
        && access.is_none()
    {
        let whole = expr.location_of(Span { start: expr.span.start, end: splat.start });
        let message = Message::new(format!("`[*]` cannot list the instances of `{}`.", whole.text()))
            .explained("It uses `for_each`, so its instances form a map and not a list.")
            .with_help(format!("Write `values({})[*]` instead.", whole.text()));
        let fixes = |_: &[Location]| {
            rewrite(&whole, format!("values({})", whole.text()), "Get the instances with `values`")
                .into_iter()
                .collect()
        };
        return context.reject(Rejection { stays: true, ..met.rejection(message) }, fixes);
    }

    let ty = holder.ty();
    if !matches!(ty, Type::Object(_) | Type::Map(_)) {
        return context.reject(met.rejection(not_an_object(&subject, &ty, name)), |_| Vec::new());
    }
    let names = names_in(holder);
    let near = closest(name, names.iter().map(Name::as_str));
    let is_call = matches!(access.as_ref().and_then(|it| it.target), Some(Target::Call(_)));
    let mut state_outputs = module.state_readers().flat_map(|index| module.state_outputs_read(index));
    let is_state = holder.trail.has(Marks::OTHER_STATE)
        && state_outputs.any(|(_, place)| place.source.id == expr.source.id && Some(place.span) == word_in(expr, name));
    let noun = if is_call || is_state {
        "output"
    } else if matches!(ty, Type::Map(_)) {
        "key"
    } else {
        "attribute"
    };
    let subject = if is_state { "This state" } else { &subject };
    let is_filtered = is_state && access.as_ref().is_some_and(|it| it.holder.text().ends_with("nonsensitive_values"));
    let message =
        Message::new(format!("{subject} has no {}{noun} `{name}`.", if is_filtered { "non-sensitive " } else { "" }))
            .with_help(did_you_mean(near));
    let Some((severity, message)) = qualified(context, met, &ty, access.as_ref(), (name, near), message) else {
        return;
    };
    let rejection = met.rejection(message).at_most(severity);
    let word = word_in(expr, name).map(|span| expr.location_of(span));
    let fixes =
        |_: &[Location]| -> Vec<Fix> { word.iter().zip(near).filter_map(|(word, near)| respell(word, near)).collect() };
    let missing = access.filter(|_| !is_misspelling(name, near)).map(|access| access.missing_member(met, name));
    context.reject(Rejection { stays: is_call || is_state || near.is_some(), missing, ..rejection }, fixes);
}

/// The message for an attribute that is read from a value that is neither an object nor a map.
pub(super) fn not_an_object(subject: &str, ty: &Type, name: &str) -> Message {
    let is_list = matches!(ty, Type::List(_) | Type::Tuple(_));
    let advice = if is_list { "Select one element with an index, or all elements with `[*]`." } else { "" };
    Message::new(format!("{subject} is {}, so it has no attribute `{name}`.", ty.noun())).with_help(advice)
}

/// The keys or attribute names of a value. It is empty for a hidden value.
pub(super) fn names_in(holder: &Value) -> Vec<Name> {
    match (holder.as_mapping(), holder.ty()) {
        _ if holder.trail.has(Marks::HIDDEN) => Vec::new(),
        (Some(mapping), _) => mapping.entries().iter().map(|(name, _)| name.clone()).collect(),
        (None, Type::Object(attributes)) => attributes.iter().map(|(name, _)| name.clone()).collect(),
        _ => Vec::new(),
    }
}

fn word_in(expr: At<Expr>, name: &Name) -> Option<Span> {
    fn find(accesses: &[Access], name: &Name) -> Option<Span> {
        accesses.iter().rev().find_map(|access| match access {
            Access::Attribute(word) => (word.text == *name).then_some(word.span),
            Access::Splat(each, _) => find(each, name),
            Access::Index(..) => None,
        })
    }
    if let ExprKind::Traversal(traversal) = &expr.kind { find(&traversal.accesses, name) } else { None }
}

/// The severity of a missing attribute, and the message with what it assumes about the version of a provider or of a
/// downloaded module. None if too little is known about the version in use.
fn qualified(
    context: &Context,
    met: &PlanFailure,
    ty: &Type,
    access: Option<&FailedAccess>,
    (name, near): (&str, Option<&str>),
    message: Message,
) -> Option<(Severity, Message)> {
    if let Some(Target::Call(index)) = access.and_then(|access| access.target) {
        let callee = met.node.children[index].as_ref().ok().filter(|callee| !callee.module.may_declare_more())?;
        return Some(if callee.is_owned() {
            (Severity::Error, message)
        } else {
            (Severity::Warning, about_downloaded_copy(message, met.node.packages[index].is_some()))
        });
    }
    let Type::Object(attributes) = ty else { return Some((Severity::Error, message)) };
    let is_outputs_of =
        |node: &&foreplan_analysis::ModuleNode| node.module.outputs.keys().eq(attributes.iter().map(|it| &it.0));
    if context.root.tree.all().iter().any(|node| node.module.may_declare_more() && is_outputs_of(node)) {
        return None;
    }
    let mut plans = context.create.blocks().map(|(_, plan)| plan).filter(|plan| !plan.instances.is_empty());
    let Some(plan) = plans.find(|plan| plan.shape().is_some_and(|shape| has_layout(shape, attributes, 3))) else {
        return Some((Severity::Error, message));
    };
    let choice = plan.provider.as_deref()?;
    let confidence = SchemaConfidence::of_installed(choice)?;
    Some((confidence.of_absence(name, near, false)?, message.assuming(confidence.assumption())))
}

fn has_layout(shape: &Shape, attributes: &[(Name, Type)], depth: usize) -> bool {
    shape.fields.iter().map(|field| &field.name).eq(attributes.iter().map(|(name, _)| name))
        || depth > 0
            && shape
                .fields
                .iter()
                .filter_map(|field| field.inner())
                .any(|inner| has_layout(inner, attributes, depth - 1))
}
