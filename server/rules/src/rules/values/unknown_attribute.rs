use foreplan_analysis::{At, Cause, Location, Shape, Target};
use foreplan_syntax::{Access, Expr, ExprKind, Name, Span};
use foreplan_value::{ErrorKind, Marks, Type, Value};

use super::accesses::{FailedAccess, is_seen_in_schema};
use crate::context::{Context, Met, Rejection, SchemaConfidence};
use crate::finding::{Fix, Severity};
use crate::fix::names::{respell, rewrite};
use crate::rules::Rule;
use crate::rules::schema::{self, references};
use crate::wording::{closest, meant};

pub static RULE: Rule = Rule {
    id: "unknown-attribute",
    summary: "An expression reads an attribute or a module output that is not there",
    page: r#"## What it does
Reports an attribute that a resource or an object does not have, an output that a module does not declare, and either of
them read from a block with `count` or `for_each` without an instance key. It also checks the names in `ignore_changes`.

## Why it is bad
Terraform stops with "Unsupported attribute" or "Missing resource instance key". `try`, `can` and a branch that is not
taken hide the mistake, and so Foreplan is silent there too. They do not hide an attribute that is read straight from a
resource whose schema lacks it.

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
The fixes take the nearest name, or add an instance key. Both are guesses, and so unsafe.
"#,
    check,
};

fn check(context: &Context) {
    schema::MISTAKES.report(context);
    for met in &context.failures() {
        if let Cause::Expression(error) = &met.failure.cause
            && let ErrorKind::Attribute { holder, name, position } = error.kind()
            && !holder.is_null()
            && !is_member_of_built_in(met, *position)
            && !is_seen_in_schema(context, met)
        {
            report(context, met, holder, name, position.and_then(|position| FailedAccess::at(met, position)));
        }
    }
}

/// The rule on undeclared references has those, also where nothing is evaluated.
fn is_member_of_built_in(met: &Met, position: Option<usize>) -> bool {
    position == Some(0) && ["each.", "count."].iter().any(|start| met.location.text().starts_with(start))
}

fn report(context: &Context, met: &Met, holder: &Value, name: &Name, access: Option<FailedAccess>) {
    let (module, Some(expr)) = (&met.node.module, met.expr()) else { return };
    let repeated = |target: Target| module.declaration_of(target)?.repeated_over();
    let subject = FailedAccess::subject(access.as_ref(), "A member of this");
    if let Some(access) = access.as_ref().filter(|access| !access.has_key)
        && let Some(by) = access.target.and_then(repeated)
    {
        let message = format!("{subject} has `{}`, so `{name}` needs an instance key before it.", by.name.text);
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
        let message =
            format!("`{}` has `for_each`, so it is a map, and a splat does not reach its instances.", whole.text());
        let fixes = |_: &[Location]| {
            rewrite(&whole, format!("values({})", whole.text()), "Take the instances with `values`")
                .into_iter()
                .collect()
        };
        return context.reject(Rejection { stays: true, ..met.rejection(message) }, fixes);
    }

    let ty = holder.ty();
    if !matches!(ty, Type::Object(_) | Type::Map(_)) {
        let advice = if matches!(ty, Type::List(_) | Type::Tuple(_)) {
            " Take a member with an index, or all with `[*]`."
        } else {
            ""
        };
        return context.reject(
            met.rejection(format!("{subject} is {}, so it has no attribute `{name}`.{advice}", ty.noun())),
            |_| Vec::new(),
        );
    }
    let names = names_in(holder);
    let near = closest(name, names.iter().map(Name::as_str));
    let is_call = matches!(access.as_ref().and_then(|it| it.target), Some(Target::Call(_)));
    let noun = if is_call {
        "output"
    } else if matches!(ty, Type::Map(_)) {
        "key"
    } else {
        "attribute"
    };
    let Some((severity, caveat)) = confidence(context, met, &ty, access.as_ref(), (name, near.is_some())) else {
        return;
    };
    let rejection =
        met.rejection(format!("{subject} has no {noun} `{name}`.{}{caveat}", meant(near))).at_most(severity);
    let word = word_in(expr, name).map(|span| expr.location_of(span));
    let fixes =
        |_: &[Location]| -> Vec<Fix> { word.iter().zip(near).filter_map(|(word, near)| respell(word, near)).collect() };
    context.reject(Rejection { stays: is_call || near.is_some(), ..rejection }, fixes);
}

/// Those of a sensitive value are not told.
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

/// An object that a provider or an installed module shapes may have other attributes in the version in use. None if
/// nothing can be said of that version.
fn confidence(
    context: &Context,
    met: &Met,
    ty: &Type,
    access: Option<&FailedAccess>,
    (name, has_near): (&str, bool),
) -> Option<(Severity, String)> {
    if let Some(Target::Call(index)) = access.and_then(|access| access.target) {
        let callee = met.node.children[index].as_ref().ok().filter(|callee| !callee.module.is_damaged())?;
        let stale = crate::wording::going_by_copy(met.node.packages[index].is_some());
        return Some(if callee.is_owned() {
            (Severity::Error, String::new())
        } else {
            (Severity::Warning, stale.into())
        });
    }
    let Type::Object(attributes) = ty else { return Some((Severity::Error, String::new())) };
    let is_outputs_of =
        |node: &&foreplan_analysis::ModuleNode| node.module.outputs.keys().eq(attributes.iter().map(|it| &it.0));
    if context.root.tree.all().iter().any(|node| node.module.is_damaged() && is_outputs_of(node)) {
        return None;
    }
    let mut plans = context.create.blocks().map(|(_, plan)| plan).filter(|plan| !plan.instances.is_empty());
    let Some(plan) = plans.find(|plan| plan.shape().is_some_and(|shape| has_layout(shape, attributes, 3))) else {
        return Some((Severity::Error, String::new()));
    };
    let choice = plan.provider.as_deref()?;
    let confidence = SchemaConfidence::of_installed(choice)?;
    Some((confidence.of_absence(name, has_near)?, confidence.caveat()))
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
