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
    summary: "The keys of `for_each` are not known until apply",
    page: r#"## What it does
Reports a `for_each` over a collection that is not known during the first plan, or over a set with an unknown element. A
map with known keys and unknown values is accepted. It checks resources, data sources, actions and module calls. The
message names the step that made the keys unknown, such as `try`, `toset`, a type constraint or `depends_on`.

## Why it is bad
The plan fails with "Invalid for_each argument". This happens only while the resource that supplies the value does not
exist yet. The plan of an existing environment can therefore succeed, while the first plan of a new environment fails.

## Example
```terraform
resource "aws_efs_mount_target" "data" {
  for_each  = toset(aws_subnet.private[*].id)
  subnet_id = each.value
}
```
Use keys that are known from the configuration, and keep the unknown values as the values of a map:
`{ for index, id in aws_subnet.private[*].id : index => id }`.

## Fix safety
Using list positions as keys is unsafe, because it changes the instance keys. An instance whose old key can be
determined from the configuration gets a `moved` block. Any other existing instance is destroyed and created again. The
fixes that change the order of the apply, or the values that an expression accepts, are also unsafe.
"#,
    check: |context| {
        let help = "Use a map whose keys are known during the plan. Its values may be unknown.";
        unknown_instances::check(context, Repeat::ForEach, help, fixes)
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
        (None, _) => "changes the instance keys",
        (_, 0) => "replaces existing instances",
        _ => "replaces existing instances that get no `moved` block",
    }
}

/// The known elements of the list, each with its position. A `moved` block applies to every instance of its module,
/// so in a module that is called more than once only literal elements count.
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

/// Adds a `moved` block for each old key that is known, and returns their number.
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

/// Static keys instead of a set of ids.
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
    draft.finish(
        format!("Use list positions as the keys of `{}` ({})", failing.address, consequence(failing, moved)),
        false,
    )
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
            "Use the keys of the original collection as the keys of `{}` ({})",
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
    draft.finish("Iterate over the object's keys, which are known from its type", true)
}
