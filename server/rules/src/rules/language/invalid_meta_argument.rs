use foreplan_analysis::{At, Cause, Declaration, Location, Module, Repeat, Target, Versions};
use foreplan_schemas::Mode;
use foreplan_syntax::{Access, Attribute, Expr, ExprKind, grammar};
use foreplan_value::Type;

use crate::context::{Context, Mistake, PerModule};
use crate::finding::{Fix, Message};
use crate::fix::names::rewrite;
use crate::fix::{inline, operand};
use crate::rules::Rule;

pub static RULE: Rule = Rule {
    id: "invalid-meta-argument",
    summary: "`count`, `for_each`, `depends_on` or `lifecycle` has an invalid value",
    page: r#"## What it does
Checks for meta-arguments that Terraform rejects:

- A `count` that is not a whole number of zero or more.
- A `for_each` that is not a map or a set of strings.
- A block that has both `count` and `for_each`.
- A `dynamic` block whose `for_each` is not a collection.
- A `depends_on`, `ignore_changes` or `replace_triggered_by` that is not a literal list of the right kind of names.
- A `depends_on` that names a part of an object, such as an attribute, or a resource inside a module.
- A `lifecycle` argument in a block that does not support it.
- A `version` on a module with a local source.

## Why it is bad
Terraform fails with an error such as "Invalid count argument", "Invalid for_each argument" or "Invalid expression".

## Example
```terraform
resource "terraform_data" "user" {
  for_each = ["ana", "ben"]
}
```

## Fix safety
The fixes convert a list with `toset`, or convert a bool to 1 or 0. They are unsafe, because Terraform then creates the
instances.
"#,
    check,
};

static MISTAKES: PerModule = PerModule::new(search);

fn check(context: &Context) {
    MISTAKES.report(context);
    for met in &context.failures() {
        let (Cause::Repetition { by, found, ty }, Some(expr)) = (&met.failure.cause, met.expr()) else { continue };
        let wanted = match by {
            Some(Repeat::Count) => "`count` must be a whole number of zero or more",
            Some(Repeat::ForEach) => "`for_each` must be a map or a set of strings",
            Some(Repeat::Enabled) => "`enabled` must be a bool",
            None => "The `for_each` of a `dynamic` block must be a collection",
        };
        let fixes = |_: &[Location]| -> Vec<Fix> {
            let fix = match (by, ty) {
                (Some(Repeat::ForEach), Some(Type::List(_) | Type::Tuple(_))) => {
                    Some((format!("toset({})", inline(expr)), "Convert the list to a set with `toset`"))
                }
                (Some(Repeat::Count), Some(Type::Bool)) => {
                    Some((format!("{} ? 1 : 0", operand(expr)), "Convert the bool to 1 or 0"))
                }
                _ => None,
            };
            fix.and_then(|(text, title)| rewrite(&expr.location_of(expr.span), text, title)).into_iter().collect()
        };
        context.reject(met.rejection(format!("{wanted}, but it is {found}.")), fixes);
    }
}

fn search(module: &Module, _: &Versions) -> Vec<Mistake> {
    let mut mistakes = Vec::new();
    let mut refuse = |place: Location, message: Message| mistakes.push(Mistake::new(RULE.id, place, message));
    let is_native = |declaration: &&Declaration| !declaration.block().source.is_json() && !declaration.is_overridden();
    for declaration in
        module.resources.values().chain(module.calls.values()).chain(module.outputs.values()).filter(is_native)
    {
        if let Some((_, for_each)) = declaration.attribute("count").zip(declaration.attribute("for_each")) {
            refuse(
                name_of(for_each),
                Message::new("`count` and `for_each` cannot be used in the same block.")
                    .with_help("Remove one of them."),
            );
        }
    }
    for declaration in module.resources.values().chain(module.calls.values()).chain(module.outputs.values()) {
        let depends_on = declaration.block().attribute("depends_on");
        for item in items(depends_on, &mut refuse) {
            if let Some(message) = invalid_dependency(module, item) {
                refuse(item.location_of(item.span), message);
            }
        }
    }
    for (name, declaration) in module.resources.iter().filter(|(_, declaration)| is_native(declaration)) {
        if name.mode != Mode::Managed {
            check_unmanaged_lifecycle(declaration, &mut refuse);
            continue;
        }
        let ignored = declaration
            .lifecycle("ignore_changes")
            .filter(|it| !matches!(&it.value.kind, ExprKind::Variable(word) | ExprKind::String(word) if word == "all"));
        for item in items(ignored, &mut refuse).into_iter().filter(|item| item.as_str().is_none()) {
            if !is_static(&item)
                || module.reference(item).is_some_and(|it| matches!(it.target, Target::Variable(_) | Target::Local(_)))
            {
                refuse(
                    item.location_of(item.span),
                    "`ignore_changes` accepts only the names of this resource's own arguments.".into(),
                );
            }
        }
        for item in items(declaration.lifecycle("replace_triggered_by"), &mut refuse) {
            let is_resource =
                |target| matches!(target, Target::Resource(index) if module.resources.keys()[index].is_managed());
            if foreplan_analysis::references_in(module, item).iter().any(|reference| !is_resource(reference.target)) {
                refuse(
                    item.location_of(item.span),
                    Message::new("`replace_triggered_by` can refer only to managed resources.")
                        .with_help("Store the value in a `terraform_data` resource, and refer to that resource."),
                );
            }
        }
    }
    for call in module.call_blocks().filter(|call| is_native(&call.declaration())) {
        if let Some(version) = call
            .attribute("version")
            .filter(|it| it.value.as_str().is_some() && foreplan_analysis::local_folder(module, &call).is_some())
        {
            refuse(
                name_of(version),
                Message::new("`version` cannot be set for a module with a local source.")
                    .with_help("Remove the argument."),
            );
        }
        check_unmanaged_lifecycle(&call, &mut refuse);
    }
    mistakes
}

/// Why Terraform rejects an item of `depends_on`.
fn invalid_dependency(module: &Module, item: At<Expr>) -> Option<Message> {
    // JSON and Terraform 0.11 write the reference in a string.
    let unquoted = match item.as_str() {
        Some(text) => Some(foreplan_syntax::parse_expression(text).ok()?),
        None => None,
    };
    let expr = unquoted.as_ref().unwrap_or(item.node);
    if !is_static(expr) {
        return Some("`depends_on` accepts only direct references, without computed parts.".into());
    }
    let reference = module.reference(At { source: item.source, node: expr })?;
    let past_key = match reference.accesses {
        [Access::Index(..), rest @ ..] => rest,
        all => all,
    };
    let name = module.name_of(reference.target);
    match reference.target {
        Target::Resource(_) if !past_key.is_empty() => Some(
            Message::new("`depends_on` must refer to a whole resource, not to one of its attributes.")
                .with_help("Remove the attribute from the reference."),
        ),
        // Terraform accepts the name of an output.
        Target::Call(_) if past_key.len() > 1 => Some(
            Message::new("`depends_on` must refer to a whole module, not to something inside it.")
                .with_help(format!("Refer to `{name}` instead.")),
        ),
        Target::Variable(_) | Target::Local(_) if !reference.accesses.is_empty() => Some(
            Message::new("`depends_on` must refer to a whole value, not to a part of it.")
                .with_help(format!("Refer to `{name}` instead.")),
        ),
        _ => None,
    }
}

fn check_unmanaged_lifecycle(declaration: &Declaration, refuse: &mut dyn FnMut(Location, Message)) {
    for attribute in declaration.lifecycle_blocks().flat_map(At::attributes) {
        let allowed = grammar::entries_at(&[&declaration.block().kind.text, "lifecycle"]);
        if !allowed.iter().any(|entry| !entry.is_block() && entry.name == attribute.name.text) {
            refuse(
                name_of(attribute),
                format!("`{}` can be used only in a `resource` block.", attribute.name.text).into(),
            );
        }
    }
}

fn name_of(attribute: At<Attribute>) -> Location {
    attribute.location_of(attribute.name.span)
}

/// The items of a list that Terraform reads without evaluating it, and that must therefore be a literal.
fn items<'a>(list: Option<At<'a, Attribute>>, refuse: &mut dyn FnMut(Location, Message)) -> Vec<At<'a, Expr>> {
    let Some(list) = list else { return Vec::new() };
    let ExprKind::Tuple(items) = &list.node.value.kind else {
        refuse(
            name_of(list),
            format!("`{}` must be a literal list in square brackets, not a computed value.", list.name.text).into(),
        );
        return Vec::new();
    };
    items.iter().map(|item| list.with(item)).collect()
}

fn is_static(expr: &Expr) -> bool {
    let is_literal = |access: &Access| match access {
        Access::Attribute(_) => true,
        Access::Index(key, _) => matches!(key.kind, ExprKind::String(_) | ExprKind::Number(_)),
        Access::Splat(..) => false,
    };
    match &expr.kind {
        ExprKind::Variable(_) => true,
        ExprKind::Traversal(traversal) => is_static(&traversal.source) && traversal.accesses.iter().all(is_literal),
        _ => false,
    }
}
