use foreplan_analysis::{Address, At, Declaration, ObjectName, Repeat, Target};
use foreplan_syntax::{Expr, ExprKind, Name};
use foreplan_value::{Event, Loss, Marks, Step, Type, Value};
use rustc_hash::FxHashSet;

use super::unknown_instances::{self, Failing};
use crate::context::Context;
use crate::finding::Fix;
use crate::fix::references::uses_of_each_key;
use crate::fix::{Draft, operand};
use crate::rules::Rule;

pub static RULE: Rule = Rule {
    id: "unknown-for-each",
    summary: "The keys of `for_each` are known only after apply",
    page: r#"## What it does
Reports a `for_each`, on a resource, a data source, an action or a module call, over a collection that a plan from empty
state cannot know, or over a set with an unknown member. Unknown values of a map are fine. The message names the step
that lost the shape, such as `try`, `toset`, a type constraint or `depends_on`.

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
Keying by position changes the instance keys. An instance whose old key is in the files gets a `moved` block, and any
other that exists already is destroyed and created again. It is unsafe, like the fixes that change the order of the apply
or what an expression accepts.
"#,
    check: |context| {
        unknown_instances::check(context, Repeat::ForEach, "Invalid for_each argument", "the keys of `for_each`", fixes)
    },
};

fn fixes(context: &Context, failing: &Failing, steps: &[&Step]) -> Vec<Fix> {
    [key_by_position(context, failing, steps), rekey_loop(failing), keys_of_object(failing)]
        .into_iter()
        .flatten()
        .collect()
}

/// How the state names the block. None for one that it does not keep.
fn state_address(declaration: &Declaration) -> Option<Address> {
    Address::of(&ObjectName::of(declaration.block().node)?)
}

/// What new keys do to the instances that exist, as the end of a title.
fn consequence(failing: &Failing, moved: usize) -> &'static str {
    match (state_address(failing.declaration), moved) {
        (None, _) => "which changes the instance keys",
        (_, 0) => "so that existing instances are destroyed and recreated",
        _ => "so that existing instances are destroyed and recreated, except those that get a `moved` block",
    }
}

/// The members of the list that are in the files, each with its position. A `moved` block holds for every instance of
/// its module, so a module that is called more than once has only those that the list itself spells out.
fn old_keys(context: &Context, failing: &Failing, list: At<Expr>) -> Vec<(Name, usize)> {
    let instance = failing.visit.instance;
    let members: Vec<Option<Name>> = match &list.node.kind {
        _ if context.create.is_only_instance(instance) => {
            let value = context.create.plan.evaluate(context.reader, instance, list.node, list.source.id, &[]);
            let items = value.ok().filter(|it| !matches!(it.ty(), Type::Set(_))).and_then(|it| it.items());
            let key = |item: &Value| item.as_str().filter(|_| !item.trail.has(Marks::HIDDEN)).cloned();
            items.iter().flatten().map(key).collect()
        }
        ExprKind::Tuple(items) => items.iter().map(|item| item.as_str().cloned()).collect(),
        _ => Vec::new(),
    };
    // Terraform refuses a move from a key that is still in use.
    let is_free = |key: &Name| !key.parse().is_ok_and(|position: usize| position < members.len());
    let mut seen = FxHashSet::default();
    let keys = members.iter().enumerate().filter_map(|(position, key)| Some((key.clone()?, position)));
    keys.filter(|(key, _)| is_free(key) && seen.insert(key.clone())).collect()
}

/// Says how many it wrote.
fn record_moves(context: &Context, failing: &Failing, list: At<Expr>, draft: &mut Draft) -> usize {
    let Some(address) = state_address(failing.declaration).filter(|_| context.root.dialect.minor >= 1) else {
        return 0;
    };
    let moved = |(key, position): (Name, usize)| {
        format!("moved {{\nfrom = {address}[{}]\nto = {address}[\"{position}\"]\n}}", Value::string(key))
    };
    let blocks: Vec<String> = old_keys(context, failing, list).into_iter().map(moved).collect();
    if !blocks.is_empty() {
        draft.add_above(failing.declaration.block(), &blocks.join("\n\n"));
    }
    blocks.len()
}

/// Static keys in place of a set of ids.
fn key_by_position(context: &Context, failing: &Failing, steps: &[&Step]) -> Option<Fix> {
    let for_each = failing.declaration.attribute("for_each")?.expr();
    let module = failing.visit.module();
    let mut draft = Draft::default();
    let list = match &for_each.node.without_parentheses().kind {
        ExprKind::Call(call) if call.name.text == "toset" && !call.expands_last => {
            for_each.with(call.arguments.first()?)
        }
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
    let moved = record_moves(context, failing, list, &mut draft);
    draft
        .finish(format!("Key the instances of {} by position, {}", failing.address, consequence(failing, moved)), false)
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
        format!(
            "Key the instances of {} as the collection in the loop is keyed, {}",
            failing.address,
            consequence(failing, 0)
        ),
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
