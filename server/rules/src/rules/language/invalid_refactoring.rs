use foreplan_analysis::{Address, At, Declaration, Each, Instance, Key, ModuleNode, MovedBlock};
use foreplan_syntax::{Block, Expr};
use foreplan_value::Marks;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::context::Context;
use crate::finding::{Finding, Message, Note, Severity};
use crate::rules::Rule;

pub static RULE: Rule = Rule {
    id: "invalid-refactoring",
    summary: "A `moved`, `removed` or `import` block contradicts the configuration",
    page: r#"## What it does
Checks `moved`, `removed` and `import` blocks for:

- A `from` address that is still declared.
- A move between a resource and a module.
- Two moves from the same address, or to the same address, also if one of them is in a called module.
- Moves that form a cycle.
- An import target that is not declared, is imported twice, or has the wrong kind of instance key.

An import target that is not declared is only a warning, because `terraform plan -generate-config-out` can generate the
resource.

## Why it is bad
Terraform fails with an error such as "Moved object still exists", "Ambiguous move statements" or "Configuration for
import target does not exist".

## Example
```terraform
resource "random_pet" "old" {}
resource "random_pet" "server" {}

moved {
  from = random_pet.old
  to   = random_pet.server
}
```
"#,
    check,
};

fn refuse(context: &Context, expr: At<Expr>, message: impl Into<Message>) {
    report(context, Severity::Error, expr, message.into(), None);
}

/// Reports with both the block and the contradicting declaration in the trail, because Terraform may point at either.
fn report(context: &Context, severity: Severity, expr: At<Expr>, message: Message, declared: Option<&Declaration>) {
    let note =
        |block: At<Block>, message: &str| Note { message: message.into(), location: block.location_of(block.header()) };
    let own = expr.source.block_around(expr.id).map(|block| note(expr.with(block), "in this block"));
    let trail = declared.map(|it| note(it.block(), "it is declared here")).into_iter().chain(own).collect();
    context.add(Finding {
        trail,
        ..Finding::plain("", severity, context.root.folder().into(), expr.location_of(expr.span), message)
    });
}

fn check(context: &Context) {
    for node in context.modules() {
        moves(context, node);
    }
    let is_sure = |premise: &foreplan_value::Trail| !premise.has(Marks::ASSUMED);
    for visit in context
        .create
        .visits
        .iter()
        .filter(|it| is_sure(&it.premise) && it.instance.node.is_owned() && !it.module().may_declare_more())
    {
        for ((from, written), (to, _)) in visit.module().moved_blocks().filter_map(|block| block.from().zip(block.to()))
        {
            if from != to && exists(visit.instance, &from, moves_instance(&from, &to)) {
                let message = Message::new(format!("`{from}` cannot be moved, because it is still declared."))
                    .with_help("Remove the old declaration, or correct `from`.");
                report(context, Severity::Error, written, message, declaration(&visit.instance.node, &from).flatten());
            }
        }
        for block in visit.module().moved_blocks() {
            conflicts_with_called_modules(context, visit.instance, block);
        }
    }
    if !context.root.tree.module.may_declare_more() {
        imports(context, &context.root.tree);
    }
}

fn moves(context: &Context, node: &ModuleNode) {
    let (mut targets, mut sources) =
        (FxHashMap::<Address, Address>::default(), FxHashMap::<Address, Address>::default());
    for block in node.module.moved_blocks() {
        let ends = ["from", "to"].into_iter().filter_map(|name| block.declaration().attribute(name)).map(At::expr);
        for end in ends.filter(|end| !end.source.is_json()) {
            if end.as_str().is_some() || Address::written_as(&end).is_none_or(|it| it.has_computed_key()) {
                refuse(
                    context,
                    end,
                    Message::new("This must be the address of a resource or a module.")
                        .explained("An address cannot be in quotes or have a computed key."),
                );
            }
        }
        let Some((from, written)) = block.from() else { continue };
        let Some((to, written_to)) = block.to() else {
            removal(context, node, block);
            continue;
        };
        if from == to {
            refuse(context, written_to, format!("`{from}` is moved to the address that it already has."));
        } else if from.resource.is_some() != to.resource.is_some() {
            refuse(
                context,
                written_to,
                Message::new(format!("`{from}` cannot be moved to `{to}`."))
                    .explained("`from` and `to` must both be resources, or both be modules."),
            );
        } else if let Some(other) = targets.insert(from.clone(), to.clone()).filter(|other| *other != to) {
            refuse(context, written, two_targets(&from, &other));
        } else if let Some(other) = sources.insert(to.clone(), from.clone()).filter(|other| *other != from) {
            refuse(context, written_to, two_sources(&to, &other));
        } else if std::iter::successors(Some(&to), |at| targets.get(*at)).take(targets.len() + 1).any(|at| *at == from)
        {
            refuse(context, written_to, format!("The `moved` blocks form a cycle that leads back to `{from}`."));
        }
    }
}

fn two_targets(from: &Address, other: &Address) -> Message {
    Message::new(format!("`{from}` is moved to two different addresses."))
        .explained(format!("Another block moves it to `{other}`."))
}

fn two_sources(to: &Address, other: &Address) -> Message {
    Message::new(format!("Two different objects are moved to `{to}`."))
        .explained(format!("Another block moves `{other}` there."))
}

/// Whether a move is of one instance, and not of a whole block.
fn moves_instance(from: &Address, to: &Address) -> bool {
    *from.key() != Key::None || *to.key() != Key::None
}

/// Compares a move with the moves of each module instance that one of its addresses leads into.
fn conflicts_with_called_modules(context: &Context, caller: &Instance, block: MovedBlock) {
    let Some(((from, written_from), (to, written_to))) = block.from().zip(block.to()) else { return };
    for (address, written, is_from) in [(&from, written_from, true), (&to, written_to, false)] {
        let mut instance = caller;
        for (position, (name, key)) in address.calls.iter().enumerate() {
            let Some(Some(child)) = certain_call_instance(instance, name, key) else { break };
            instance = child;
            let from_caller =
                |inner: Address| Address { calls: [&address.calls[..=position], &inner.calls].concat(), ..inner };
            for other in child.node.module.moved_blocks() {
                let Some(((other_from, _), (other_to, _))) = other.from().zip(other.to()) else { continue };
                let (other_from, other_to) = (from_caller(other_from), from_caller(other_to));
                let message = match (other_from == from, other_to == to) {
                    _ if moves_instance(&from, &to) != moves_instance(&other_from, &other_to) => continue,
                    (true, false) if is_from => two_targets(&from, &other_to),
                    (false, true) if !is_from => two_sources(&to, &other_from),
                    _ => continue,
                };
                // A downloaded copy may be out of date, and the user cannot edit it.
                match child.node.is_owned() {
                    true => report(context, Severity::Error, written, message, Some(other.declaration())),
                    false => report(context, Severity::Warning, written, message, None),
                }
            }
        }
    }
}

fn removal(context: &Context, node: &ModuleNode, block: MovedBlock) {
    let Some((from, written)) = block.from().filter(|_| block.block().kind.text == "removed") else { return };
    if from != from.without_keys() {
        let message = Message::new("A `removed` block must refer to a whole resource or module.");
        refuse(context, written, message.with_help("Remove the instance key."));
    } else if let Some(declared) = declaration(node, &from).flatten() {
        report(
            context,
            Severity::Error,
            written,
            Message::new(format!("`{from}` cannot be removed, because it is still declared."))
                .with_help("Delete either its declaration or the `removed` block."),
            Some(declared),
        );
    }
}

/// The declaration at an address. The outer option is None if a module on the way cannot be inspected.
fn declaration<'a>(mut node: &'a ModuleNode, address: &Address) -> Option<Option<&'a Declaration>> {
    for (position, (name, _)) in address.calls.iter().enumerate() {
        let Some((index, _, call)) = node.module.calls.get_full(name) else { return Some(None) };
        if address.resource.is_none() && position + 1 == address.calls.len() {
            return Some(Some(call));
        }
        node =
            node.children[index].as_ref().ok().filter(|child| child.is_owned() && !child.module.may_declare_more())?;
    }
    Some(node.module.resources.get(&address.resource.as_ref()?.0))
}

/// Whether the plan certainly contains an address. A whole block exists even if it has no instances.
fn exists(mut instance: &Instance, address: &Address, is_of_instance: bool) -> bool {
    for (position, (name, key)) in address.calls.iter().enumerate() {
        if !instance.node.module.calls.contains_key(name) {
            return false;
        }
        let found = certain_call_instance(instance, name, key);
        if address.resource.is_none() && position + 1 == address.calls.len() {
            return !is_of_instance || found.is_some();
        }
        let Some(child) = found.flatten().filter(|child| child.node.is_owned()) else {
            return false;
        };
        instance = child;
    }
    let Some((name, key)) = &address.resource else { return false };
    let plan = instance.node.module.resources.get_index_of(name).and_then(|index| instance.resource(index));
    plan.is_some_and(|plan| !is_of_instance || plan.instances.iter().any(|it| is_certain(&it.each, key)))
}

fn is_certain(each: &Each, key: &Key) -> bool {
    each.key == *key && *key != Key::Opaque && !each.premise.has(Marks::ASSUMED | Marks::BY_DEFAULT)
}

/// An instance of a module call that the plan certainly contains. The inner option is None if its module is not
/// available.
fn certain_call_instance<'a>(caller: &'a Instance, name: &str, key: &Key) -> Option<Option<&'a Instance>> {
    let index = caller.node.module.calls.get_index_of(name)?;
    let call = caller.calls().find(|call| call.index == index)?;
    Some(call.instances.iter().find(|it| is_certain(&it.each, key))?.module.as_deref())
}

fn imports(context: &Context, root: &ModuleNode) {
    let mut seen = FxHashSet::default();
    for block in root.module.import_blocks() {
        let Some((to, written)) = block.to().zip(block.declaration().attribute("to").map(At::expr)) else { continue };
        let by = |it: &Declaration| it.repeated_over().map(|by| by.name.text.clone());
        let is_single = block.attribute("for_each").is_none();
        match (declaration(root, &to).map(|declared| declared.map(by)), to.key()) {
            _ if to.resource.as_ref().is_none_or(|(name, _)| !name.is_managed()) => {
                refuse(context, written, format!("`{to}` cannot be imported, because it is not a managed resource."));
            }
            (Some(None), _) => {
                let message = Message::new(format!("The import target `{}` is not declared.", to.without_keys()))
                    .with_help("Declare the resource, or run the plan with `-generate-config-out` to generate it.");
                report(context, Severity::Warning, written, message, None);
            }
            (Some(Some(Some(by))), Key::None) if is_single => refuse(
                context,
                written,
                format!("The import target `{to}` needs an instance key, because it uses `{by}`."),
            ),
            (Some(Some(None)), Key::Index(_) | Key::Name(_)) if is_single => {
                refuse(
                    context,
                    written,
                    Message::new(format!("The import target `{}` cannot have an instance key.", to.without_keys()))
                        .explained("The resource uses neither `count` nor `for_each`."),
                );
            }
            _ if is_single && !to.has_computed_key() && !seen.insert(to.clone()) => {
                refuse(context, written, format!("`{to}` is already imported by another `import` block."));
            }
            _ => {}
        }
    }
}
