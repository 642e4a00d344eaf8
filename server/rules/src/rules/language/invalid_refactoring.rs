use foreplan_analysis::{Address, At, Declaration, Each, Instance, Key, ModuleNode, MovedBlock};
use foreplan_syntax::{Block, Expr};
use foreplan_value::Marks;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::context::Context;
use crate::finding::{Finding, Note, Severity};
use crate::rules::Rule;

pub static RULE: Rule = Rule {
    id: "invalid-refactoring",
    summary: "A `moved`, `removed` or `import` block contradicts the configuration",
    page: r#"## What it does
Reports a `moved` or `removed` block whose old address is still declared, a move between a resource and a module, two
moves from or to one address, moves that go in a circle, and an `import` whose target is not declared, is named twice, or
has the wrong kind of instance key.

An undeclared target is a warning, since `plan -generate-config-out` writes the resource for it.

## Why it is bad
Terraform stops with "Moved object still exists", "Ambiguous move statements", "Configuration for import target does not
exist" or the like.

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

fn refuse(context: &Context, expr: At<Expr>, message: String) {
    report(context, Severity::Error, expr, message, None);
}

/// Terraform names the block, or the declaration that contradicts it.
fn report(context: &Context, severity: Severity, expr: At<Expr>, message: String, declared: Option<&Declaration>) {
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
            let is_of_instance = *from.key() != Key::None || *to.key() != Key::None;
            if from != to && exists(visit.instance, &from, is_of_instance) {
                let message = format!("`{from}` is still declared, so nothing can have moved from it.");
                report(context, Severity::Error, written, message, declaration(&visit.instance.node, &from).flatten());
            }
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
                    "This must be the address of a resource or a module, with no quotes and no computed key.".into(),
                );
            }
        }
        let Some((from, written)) = block.from() else { continue };
        let Some((to, written_to)) = block.to() else {
            removal(context, node, block);
            continue;
        };
        if from == to {
            refuse(context, written_to, "This moves an object to where it is.".into());
        } else if from.resource.is_some() != to.resource.is_some() {
            refuse(
                context,
                written_to,
                "A move is between two resources or two modules, and not from one to the other.".into(),
            );
        } else if let Some(other) = targets.insert(from.clone(), to.clone()).filter(|other| *other != to) {
            refuse(context, written, format!("Another block moves `{from}` to `{other}`."));
        } else if let Some(other) = sources.insert(to.clone(), from.clone()).filter(|other| *other != from) {
            refuse(context, written_to, format!("Another block moves `{other}` to `{to}`."));
        } else if std::iter::successors(Some(&to), |at| targets.get(*at)).take(targets.len() + 1).any(|at| *at == from)
        {
            refuse(context, written_to, format!("The moves from `{from}` lead back to it."));
        }
    }
}

fn removal(context: &Context, node: &ModuleNode, block: MovedBlock) {
    let Some((from, written)) = block.from().filter(|_| block.block().kind.text == "removed") else { return };
    if from != from.without_keys() {
        refuse(context, written, "`removed` takes a whole resource or module, with no instance key.".into());
    } else if let Some(declared) = declaration(node, &from).flatten() {
        report(
            context,
            Severity::Error,
            written,
            format!("`{from}` is still declared, so it is not removed."),
            Some(declared),
        );
    }
}

/// The outer option is none where a module on the way cannot be seen.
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

/// Whether the plan is sure to have it. A whole block exists even with no instance.
fn exists(mut instance: &Instance, address: &Address, is_of_instance: bool) -> bool {
    let is_it = |each: &Each, key: &Key| {
        each.key == *key && *key != Key::Opaque && !each.premise.has(Marks::ASSUMED | Marks::BY_DEFAULT)
    };
    for (position, (name, key)) in address.calls.iter().enumerate() {
        let index = instance.node.module.calls.get_index_of(name);
        let Some(call) = instance.calls().find(|call| Some(call.index) == index) else { return false };
        let found = call.instances.iter().find(|it| is_it(&it.each, key));
        if address.resource.is_none() && position + 1 == address.calls.len() {
            return !is_of_instance || found.is_some();
        }
        let Some(child) = found.and_then(|it| it.module.as_deref()).filter(|child| child.node.is_owned()) else {
            return false;
        };
        instance = child;
    }
    let Some((name, key)) = &address.resource else { return false };
    let plan = instance.node.module.resources.get_index_of(name).and_then(|index| instance.resource(index));
    plan.is_some_and(|plan| !is_of_instance || plan.instances.iter().any(|it| is_it(&it.each, key)))
}

fn imports(context: &Context, root: &ModuleNode) {
    let mut seen = FxHashSet::default();
    for block in root.module.import_blocks() {
        let Some((to, written)) = block.to().zip(block.declaration().attribute("to").map(At::expr)) else { continue };
        let by = |it: &Declaration| it.repeated_over().map(|by| by.name.text.clone());
        let is_single = block.attribute("for_each").is_none();
        match (declaration(root, &to).map(|declared| declared.map(by)), to.key()) {
            _ if to.resource.as_ref().is_none_or(|(name, _)| !name.is_managed()) => {
                refuse(context, written, "Only a managed resource can be imported.".into());
            }
            (Some(None), _) => {
                let message = format!(
                    "`{}` is not declared, so the plan fails unless it is run with `-generate-config-out`.",
                    to.without_keys()
                );
                report(context, Severity::Warning, written, message, None);
            }
            (Some(Some(Some(by))), Key::None) if is_single => {
                refuse(context, written, format!("`{to}` has `{by}`, so it needs an instance key."))
            }
            (Some(Some(None)), Key::Index(_) | Key::Name(_)) if is_single => {
                refuse(
                    context,
                    written,
                    format!("`{}` has neither `count` nor `for_each`, so it takes no instance key.", to.without_keys()),
                );
            }
            _ if is_single && !to.has_computed_key() && !seen.insert(to.clone()) => {
                refuse(context, written, format!("Another block imports `{to}` too."));
            }
            _ => {}
        }
    }
}
