use foreplan_analysis::{At, Declaration, Repeat, Target, static_path};
use foreplan_syntax::{Expr, ExprKind};
use foreplan_value::{Event, Loss, Step, Type};

use super::unknown_instances::{self, Failing};
use crate::context::Context;
use crate::fix::{Draft, operand};
use crate::{Fix, Rule};

pub static RULE: Rule = Rule {
    id: "unknown-for-each",
    summary: "The keys of `for_each` are known only after apply",
    page: r#"## What it does
Reports a `for_each`, on a resource, a data source or a module call, over a collection that a plan from empty state
cannot know, or over a set with an unknown member. Unknown values of a map are fine. The message names the step that
lost the shape, such as `try`, `toset`, a type constraint or `depends_on`.

## Why it is bad
Plan stops with "Invalid for_each argument". It does so only while the origin of the value is yet to be created, so the
plan of an existing environment can be green while the next fresh one fails.

## Example
```terraform
resource "aws_efs_mount_target" "data" {
  for_each  = toset(aws_subnet.private[*].id)
  subnet_id = each.value
}
```
Use keys that the configuration gives, and keep the late values as values:
`{ for index, id in aws_subnet.private[*].id : index => id }`.

## Fix safety
Keying by position changes the instance keys, so instances that exist already are destroyed and created again unless
you add `moved` blocks. It is unsafe, like the fixes that change the order of the apply or what an expression accepts.
"#,
    check: |context| {
        unknown_instances::check(context, Repeat::ForEach, "Invalid for_each argument", "the keys of `for_each`", fixes)
    },
};

fn fixes(_: &Context, failing: &Failing, steps: &[&Step]) -> Vec<Fix> {
    [key_by_position(failing, steps), rekey_loop(failing), keys_of_object(failing)].into_iter().flatten().collect()
}

const RENAMES: &str = "which changes the instance keys";

/// Static keys in place of a set of ids.
fn key_by_position(failing: &Failing, steps: &[&Step]) -> Option<Fix> {
    let for_each = failing.declaration.attribute("for_each")?.expr();
    let module = failing.visit.module();
    let mut draft = Draft::default();
    let list = match &for_each.node.without_parentheses().kind {
        ExprKind::Call(call) if call.name.text == "toset" => for_each.with(call.arguments.first()?),
        _ => {
            // A variable of a set type can be made a list if nothing else needs it to be a set.
            let target @ Target::Variable(index) = module.reference(for_each)?.target else { return None };
            let ty = module.variables[index].attribute("type")?.expr();
            let is_the_loss = steps.iter().any(|step| matches!(step.event, Event::Lost(Loss::SetType { .. })));
            let element =
                ty.text().strip_prefix("set").filter(|_| is_the_loss && module.references_to(target).len() == 1)?;
            draft.replace_expr(ty, format!("list{element}"));
            for_each
        }
    };
    draft.replace_expr(for_each, format!("{{ for index, value in {} : index => value }}", operand(list)));
    uses_of_each_key(failing.declaration).into_iter().for_each(|key| draft.replace_expr(key, "each.value"));
    draft.finish(format!("Key the instances of {} by position, {RENAMES}", failing.address), false)
}

/// Keys a `for` by the key or position of what it loops over.
fn rekey_loop(failing: &Failing) -> Option<Fix> {
    let for_each =
        failing.declaration.attribute("for_each").filter(|_| uses_of_each_key(failing.declaration).is_empty())?.expr();
    let ExprKind::For(found) = &for_each.node.without_parentheses().kind else { return None };
    let mut draft = Draft::default();
    let name = found
        .head
        .key_name
        .as_ref()
        .map_or(if found.head.value_name.text == "key" { "index" } else { "key" }, |name| &name.text);
    if found.head.key_name.is_none() {
        draft.insert(for_each.source, found.head.value_name.span.start, format!("{name}, "));
    }
    draft.replace_expr(for_each.with(found.key.as_ref().filter(|_| !found.groups)?), name);
    draft.finish(
        format!("Key the instances of {} as the collection in the loop is keyed, {RENAMES}", failing.address),
        false,
    )
}

/// The type of an unknown object lists its keys.
fn keys_of_object(failing: &Failing) -> Option<Fix> {
    let for_each = failing
        .declaration
        .attribute("for_each")
        .filter(|_| matches!(failing.repetition.value.ty(), Type::Object(_)))?
        .expr();
    let object = operand(for_each);
    let mut draft = Draft::default();
    draft.replace_expr(for_each, format!("{{ for key in keys({object}) : key => {object}[key] }}"));
    draft.finish("Repeat over the keys, which the object's type gives", true)
}

fn uses_of_each_key(declaration: &Declaration) -> Vec<At<'_, Expr>> {
    let block = declaration.block();
    let mut uses = Vec::new();
    block.node.body.walk_expressions(&mut |expr| {
        if matches!(expr.kind, ExprKind::Traversal(_)) && static_path(expr).is_some_and(|path| path == ["each", "key"])
        {
            uses.push(block.with(expr));
        }
    });
    uses
}
