//! The conditions and collections that decide whether Terraform evaluates an expression.

use foreplan_analysis::{Binder, Module, Surroundings, Target};
use foreplan_syntax::{BinaryOperator, Expr, ExprKind, TemplatePart};
use rustc_hash::FxHashSet;

pub struct Guards<'a> {
    deciding: Vec<&'a Expr>,
    is_in_branch: bool,
    innermost_loop: Option<Binder<'a>>,
    is_repeated: bool,
}

impl<'a> Guards<'a> {
    /// None inside `try` or `can`, where a failure is intended.
    pub fn of(module: &'a Module, expr: &'a Expr, around: &Surroundings<'a>) -> Option<Guards<'a>> {
        let mut path = Vec::new();
        find_ancestors(&around.attribute?.value, expr, &mut path);
        let mut deciding = Vec::new();
        for outer in path {
            match &outer.kind {
                ExprKind::Call(call) if matches!(call.function_name(), "try" | "can") => return None,
                ExprKind::Conditional(parts) => deciding.push(&parts[0]),
                ExprKind::Binary(BinaryOperator::And | BinaryOperator::Or, operands) => deciding.extend(&**operands),
                ExprKind::Template(parts) => conditions_in(parts, &mut deciding),
                _ => {}
            }
        }
        // A condition does not guard its own parts.
        deciding.retain(|condition| !find_ancestors(condition, expr, &mut Vec::new()));
        let is_in_branch = !deciding.is_empty();
        for binder in &around.binders {
            deciding.extend(binder.collection());
            deciding.extend(if let Binder::Loop(_, filter) = binder { *filter } else { None });
        }
        let top = around.blocks.first()?;
        let enabled = top.body.blocks_of("lifecycle").find_map(|it| it.body.attribute("enabled"));
        let repetition = ["count", "for_each"].iter().find_map(|name| module.argument_of(top, name)).or(enabled);
        let repetition = repetition.filter(|it| top.kind.text != "locals" && !it.span.contains(expr.span));
        deciding.extend(repetition.map(|it| &it.value));
        let innermost_loop = around.binders.last().copied();
        Some(Guards { deciding, is_in_branch, innermost_loop, is_repeated: repetition.is_some() })
    }

    /// Whether a guard, or a local value that it reads, names an attribute in a string or contains one of the tests.
    /// The expression is then written for values of another type, and is never evaluated.
    pub fn test_for(&self, module: &'a Module, attribute: &str, tests: &FxHashSet<*const Expr>) -> bool {
        let (mut pending, mut visited, mut is_tested) = (self.deciding.clone(), FxHashSet::default(), false);
        while let Some(guard) = pending.pop() {
            guard.walk(&mut |expr| {
                is_tested |= tests.contains(&std::ptr::from_ref(expr));
                match &expr.kind {
                    ExprKind::Call(call) if matches!(call.function_name(), "contains" | "lookup") => {
                        is_tested |= call.arguments.get(1).and_then(Expr::as_str).is_some_and(|it| it == attribute);
                    }
                    ExprKind::Traversal(traversal) => {
                        if let ExprKind::Variable(root) = &traversal.source.kind
                            && let Some((Target::Local(index), _)) = module.target_in(root, &traversal.accesses)
                            && visited.insert(index)
                        {
                            pending.push(&module.locals[index].attribute().node.value);
                        }
                    }
                    _ => {}
                }
            });
        }
        is_tested
    }

    /// A sentence that says when a mistake in the expression takes effect.
    pub fn effect(&self) -> &'static str {
        match self.innermost_loop {
            _ if self.is_in_branch => "The plan fails for anyone whose inputs select this branch.",
            Some(Binder::Loop(..)) => "The plan fails as soon as the `for` expression processes an element.",
            Some(Binder::Dynamic(_)) => "The plan fails as soon as the `dynamic` block has an element.",
            None if self.is_repeated => "The plan fails as soon as this block has an instance.",
            None => "The plan fails as soon as Terraform evaluates this expression.",
        }
    }
}

/// Collects the expressions that enclose `wanted`, the innermost first. Returns whether it is in `outer` at all.
fn find_ancestors<'a>(outer: &'a Expr, wanted: &Expr, path: &mut Vec<&'a Expr>) -> bool {
    let mut is_inside = false;
    outer.for_each_child(&mut |child| is_inside = is_inside || find_ancestors(child, wanted, path));
    path.extend(is_inside.then_some(outer));
    is_inside || std::ptr::eq(outer, wanted)
}

/// The conditions of all the `if` directives of a template.
fn conditions_in<'a>(parts: &'a [TemplatePart], conditions: &mut Vec<&'a Expr>) {
    for part in parts {
        match part {
            TemplatePart::If(directive) => {
                conditions.push(&directive.condition);
                conditions_in(&directive.then, conditions);
                conditions_in(&directive.otherwise, conditions);
            }
            TemplatePart::For(directive) => conditions_in(&directive.body, conditions),
            TemplatePart::Text(_) | TemplatePart::Interpolation(_) => {}
        }
    }
}
