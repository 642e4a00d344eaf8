//! Fixes that change a module's variables, so that its instances no longer depend on an unknown value.

use foreplan_analysis::{At, Declaration, Module, Target};
use foreplan_syntax::{BinaryOperator, Expr, ExprKind};
use foreplan_value::{Type, Value};
use rustc_hash::FxHashSet;

use super::deferral::declare_variable;
use super::references::uses_of_each_key;
use super::{Draft, free_name, operand};
use crate::context::Library;
use crate::finding::Fix;

/// A comparison of a variable with null or with the empty string.
#[derive(Clone, Copy)]
struct EmptinessTest<'a> {
    whole: At<'a, Expr>,
    variable: &'a Expr,
    nothing: &'a Expr,
    is_for_presence: bool,
}

fn tests_in<'a>(module: &Module, variable: usize, expr: At<'a, Expr>) -> Vec<EmptinessTest<'a>> {
    let mut tests = Vec::new();
    expr.node.walk(&mut |node| {
        let ExprKind::Binary(operator @ (BinaryOperator::Equal | BinaryOperator::NotEqual), sides) = &node.kind else {
            return;
        };
        for [side, other] in [[&sides[0], &sides[1]], [&sides[1], &sides[0]]] {
            let is_nothing = matches!(other.kind, ExprKind::Null) || other.as_str().is_some_and(|text| text.is_empty());
            if is_nothing && is_variable(module, variable, expr.with(side)) {
                let is_for_presence = *operator == BinaryOperator::NotEqual;
                tests.push(EmptinessTest { whole: expr.with(node), variable: side, nothing: other, is_for_presence });
            }
        }
    });
    tests
}

fn is_variable(module: &Module, variable: usize, expr: At<Expr>) -> bool {
    module.reference(expr).is_some_and(|it| it.target == Target::Variable(variable) && it.accesses.is_empty())
}

fn blocks(module: &Module) -> impl Iterator<Item = &Declaration> {
    module.resources.values().chain(module.calls.values())
}

fn repetition(block: &Declaration) -> Option<At<'_, Expr>> {
    block.repeated_over().or_else(|| block.lifecycle("enabled")).map(At::expr)
}

/// Whether a block is created when the variable is set. None if its own `count` does not show that.
fn is_made_with(module: &Module, variable: usize, block: &Declaration) -> Option<bool> {
    let count = repetition(block)?;
    let ExprKind::Conditional(parts) = &count.node.without_parentheses().kind else { return None };
    let is_none = matches!(count.with(&parts[1]).text(), "0" | "[]" | "{}" | "toset([])");
    Some(tests_in(module, variable, count.with(&parts[0])).first()?.is_for_presence != is_none)
}

/// Adds a bool variable that replaces a test for null, and falls back to the test while it is unset. `call` passes a
/// value that will not be null, and gets the new argument.
pub fn flag(module: &Module, variable: usize, block: &Declaration, call: Option<&Declaration>) -> Option<Fix> {
    let (name, header) = (&module.variables.keys()[variable], block.block());
    let noun = match (header.label(0)?, header.label(1)) {
        (kind, Some(name)) if ["default", "main", "this"].contains(&name.as_str()) => kind.split_once('_')?.1,
        (name, None) | (_, Some(name)) => name.as_str(),
    };
    let flag = free_name(&format!("create_{}", noun.replace('-', "_")), |name| module.variables.contains_key(name));
    let with_value = is_made_with(module, variable, block).unwrap_or(true);

    let mut draft = Draft::default();
    let locals = module.locals.values().map(|local| local.attribute().expr());
    let tests = blocks(module).filter_map(repetition).chain(locals).flat_map(|expr| tests_in(module, variable, expr));
    let tests: Vec<EmptinessTest> = tests.collect();
    for test in Some(&tests).filter(|tests| !tests.is_empty())? {
        let (operator, nothing) = (if with_value { "!=" } else { "==" }, test.whole.with(test.nothing).text());
        let not = if test.is_for_presence == with_value { "" } else { "!" };
        draft.replace_expr(test.whole, format!("{not}coalesce(var.{flag}, var.{name} {operator} {nothing})"));
    }
    let labels: Vec<&str> = header.labels.iter().map(|label| label.text.as_str()).collect();
    let description = format!("Whether to create {}. Set it if {name} is known only after apply.", labels.join("."));
    let body = format!("description = {}\ntype = bool\ndefault = null", Value::string(description));
    declare_variable(&mut draft, module, &format!("variable \"{flag}\" {{\n{body}\n}}"));
    let Some(call) = call else {
        return draft.finish(format!("Add `var.{flag}`, so that callers can skip the check of `var.{name}`"), true);
    };
    draft.add_argument(call.block(), &format!("{flag} = {with_value}"));
    draft.finish(format!("Add `var.{flag}` to replace the check of `var.{name}`, and set it to `{with_value}`"), false)
}

/// Wraps a string variable in an object, which is known not to be null even if its content is unknown.
pub fn wrap_in_object(library: &Library, variable: usize) -> Option<Fix> {
    let module = library.module;
    let (name, declaration) = module.variables.get_index(variable)?;
    let ty = declaration.attribute("type").filter(|_| module.variable_type(name) == Type::String)?.expr();
    declaration.attribute("default").is_none_or(|it| matches!(it.value.kind, ExprKind::Null)).then_some(())?;
    let attribute = name.rsplit('_').next().filter(|last| ["arn", "id"].contains(last)).unwrap_or("value");

    let mut draft = Draft::default();
    draft.replace_expr(ty, format!("object({{ {attribute} = string }})"));
    for reference in module.references_to(Target::Variable(variable)) {
        match test_around(module, variable, reference.expr) {
            Some(test) => matches!(test.nothing.kind, ExprKind::Null).then_some(())?,
            None => {
                let holds_it = |block: &&Declaration| {
                    block.block().source.id == reference.expr.source.id
                        && block.block().span.contains(reference.expr.span)
                };
                let is_given = blocks(module).find(holds_it).and_then(|block| is_made_with(module, variable, block));
                let text = match is_given {
                    Some(true) => format!("var.{name}.{attribute}"),
                    _ => format!("one(var.{name}[*].{attribute})"),
                };
                draft.replace_expr(reference.expr, text);
            }
        }
    }
    for (caller, argument) in library.arguments(name).filter(|(_, it)| !matches!(it.kind, ExprKind::Null)) {
        // Any other value may be null, and must then stay null.
        let is_text = matches!(argument.kind, ExprKind::String(_));
        let is_output =
            caller.reference(argument).is_some_and(|it| matches!(it.target, Target::Resource(_) | Target::Call(_)));
        (is_text || is_output)
            .then(|| draft.replace_expr(argument, format!("{{ {attribute} = {} }}", operand(argument))))?;
    }
    draft.finish(
        format!("Change `var.{name}` to an object with the attribute `{attribute}` (external callers must be updated)"),
        false,
    )
}

fn test_around<'a>(module: &Module, variable: usize, reference: At<'a, Expr>) -> Option<EmptinessTest<'a>> {
    let attribute = reference.with(&reference.source.attribute_at(reference.span.start)?.value);
    tests_in(module, variable, attribute).into_iter().find(|test| test.variable.span == reference.span)
}

/// Changes a list variable to a map, so that the caller names the instances and only the map's values are unknown.
pub fn take_a_map(library: &Library, variable: usize) -> Option<Fix> {
    let module = library.module;
    let (name, declaration) = module.variables.get_index(variable)?;
    let is_of_strings = [Type::list(Type::String), Type::set(Type::String)].contains(&module.variable_type(name));
    let mut draft = Draft::default();
    draft.replace_expr(declaration.attribute("type").filter(|_| is_of_strings)?.expr(), "map(string)");

    let mut repeated = Vec::new();
    for block in blocks(module) {
        let Some(for_each) = block.attribute("for_each").map(At::expr) else { continue };
        let results = match &for_each.node.without_parentheses().kind {
            ExprKind::Conditional(parts) => parts[1..].iter().map(|result| for_each.with(result)).collect(),
            _ => vec![for_each],
        };
        let is_ours = |result: &At<Expr>| is_variable(module, variable, without_toset(*result));
        for result in results.iter().filter(|_| results.iter().any(is_ours)) {
            let is_empty = without_toset(*result).text() == "[]";
            let text = is_ours(result).then(|| format!("var.{name}")).or(is_empty.then(|| "{}".into()))?;
            draft.replace_expr(*result, text);
            repeated.push((result.source.id, result.span));
            uses_of_each_key(block).into_iter().for_each(|key| draft.replace_expr(key, "each.value"));
        }
    }
    for reference in Some(module.references_to(Target::Variable(variable))).filter(|_| !repeated.is_empty())? {
        let expr = reference.expr;
        let is_done = repeated.iter().any(|(file, span)| *file == expr.source.id && span.contains(expr.span));
        if !is_done && test_around(module, variable, expr).is_none() {
            let rest = expr.text().strip_prefix(&format!("var.{name}"))?;
            draft.replace_expr(expr, format!("values(var.{name}){rest}"));
        }
    }
    let default = declaration.attribute("default").map(|default| (module, default.expr()));
    for (holder, list) in library.arguments(name).chain(default).filter(|(_, it)| !matches!(it.kind, ExprKind::Null)) {
        draft.replace_expr(list, as_map(holder, without_toset(list)));
    }
    let title =
        format!("Change `var.{name}` to a map whose keys name the instances (external callers must be updated)");
    draft.finish(title, false)
}

fn without_toset(expr: At<Expr>) -> At<Expr> {
    match &expr.node.kind {
        ExprKind::Call(call) if call.name.text == "toset" && call.arguments.len() == 1 => expr.with(&call.arguments[0]),
        _ => expr,
    }
}

/// A constant stays its own key, so that its instance keeps its address.
fn as_map(module: &Module, list: At<Expr>) -> String {
    let ExprKind::Tuple(items) = &list.node.kind else {
        return format!("{{ for index, value in {} : index => value }}", operand(list));
    };
    let mut taken: FxHashSet<String> = FxHashSet::default();
    let entry = |item: &Expr| {
        let item = list.with(item);
        let object = module.reference(item).map(|it| module.object_name(it.target));
        let key = free_name(object.as_ref().map_or("member", |it| it.name()), |key| taken.contains(key));
        taken.insert(key.clone());
        format!("{} = {}\n", if item.as_str().is_some() { item.text() } else { &key }, operand(item))
    };
    if items.is_empty() { "{}".into() } else { format!("{{\n{}}}", items.iter().map(entry).collect::<String>()) }
}
