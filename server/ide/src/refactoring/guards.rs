//! Determines whether an expression relies on its context to keep it from failing.
//!
//! Terraform evaluates every local, but it skips the body of a block without instances and ignores the errors of a
//! branch that is not taken. So an expression that is guarded in such a way may become a local only if it cannot fail.

use foreplan_analysis::{At, Module, ObjectName, Surroundings, Target};
use foreplan_schemas::conventions::is_identifier;
use foreplan_syntax::{Access, BinaryOperator, Block, Expr, ExprKind, Span, TemplatePart, UnaryOperator};
use foreplan_value::Type;

use super::enclosing;
use crate::cursor::{is_literal, named};

/// How many expressions one check visits. This also ends a cycle of locals.
const BUDGET: usize = 256;

/// Names what may keep Terraform from reporting an error at a span, as the subject of a sentence.
pub(super) fn guard_of(module: &Module, around: &Surroundings, span: Span) -> Option<&'static str> {
    let in_expression = enclosing(around, span).into_iter().rev().find_map(|outer| guard_in(outer, span));
    in_expression.or_else(|| guard_in_blocks(module, around, span))
}

fn guard_in(outer: &Expr, span: Span) -> Option<&'static str> {
    match &outer.kind {
        ExprKind::Call(call) if matches!(call.function_name(), "try" | "can") => Some("`try` or `can`"),
        ExprKind::Conditional(parts) if !parts[0].span.contains(span) => Some("The condition"),
        // Either side can decide the result, and then an error on the other side is ignored.
        ExprKind::Binary(BinaryOperator::And | BinaryOperator::Or, _) => Some("The other operand"),
        ExprKind::For(parts) if !parts.head.collection.span.contains(span) => Some("The loop"),
        ExprKind::Template(parts) => {
            let is_always_evaluated = |part: &TemplatePart| match part {
                TemplatePart::Text(_) => false,
                TemplatePart::Interpolation(value) => value.span.contains(span),
                TemplatePart::If(directive) => directive.condition.span.contains(span),
                TemplatePart::For(directive) => directive.head.collection.span.contains(span),
            };
            (!parts.iter().any(is_always_evaluated)).then_some("The template directive")
        }
        ExprKind::Traversal(traversal) if !traversal.source.span.contains(span) => {
            traversal.accesses.iter().any(|access| matches!(access, Access::Splat(..))).then_some("The splat")
        }
        _ => None,
    }
}

fn guard_in_blocks(module: &Module, around: &Surroundings, span: Span) -> Option<&'static str> {
    let is_repeated = |block: &&Block| {
        let lifecycle = block.body.blocks_of("lifecycle").filter_map(|it| it.body.attribute("enabled"));
        let mut settings =
            ["count", "for_each"].into_iter().filter_map(|name| block.body.attribute(name)).chain(lifecycle);
        block.kind.text != "locals" && settings.any(|setting| !setting.span.contains(span))
    };
    let top = around.blocks.first()?;
    let declared = ObjectName::of(top).is_some();
    let is_same_object =
        |other: &&Block| declared && !std::ptr::eq(*other, *top) && ObjectName::of(other) == ObjectName::of(top);
    let is_local_overridden = || {
        let local = around.attribute.filter(|_| top.kind.text == "locals");
        local.is_some_and(|it| {
            module.locals.get(&it.name.text).is_none_or(|local| !std::ptr::eq(local.attribute().node, it))
        })
    };
    if around.blocks.iter().any(is_repeated) {
        Some("`count` or `for_each`")
    } else if module.sources.iter().flat_map(|it| &it.tree.body.blocks).any(|it| is_same_object(&it))
        || is_local_overridden()
    {
        Some("An override file")
    } else if top.kind.text == "provider" || around.attribute.is_some_and(|it| it.name.text == "error_message") {
        // A provider that nothing uses is not configured, and a message matters only if its condition fails.
        Some("The enclosing block")
    } else {
        None
    }
}

/// Whether an expression has a value for all inputs of the declared types. False if that is uncertain.
pub(super) fn cannot_fail(module: &Module, expr: At<Expr>) -> bool {
    Inspector { module, budget: BUDGET }.cannot_fail(expr)
}

struct Inspector<'a> {
    module: &'a Module,
    budget: usize,
}

impl Inspector<'_> {
    fn spend(&mut self) -> bool {
        self.budget = self.budget.saturating_sub(1);
        self.budget > 0
    }

    fn cannot_fail(&mut self, expr: At<Expr>) -> bool {
        if is_literal(expr.node) || self.is_plain_reference(expr) {
            return true;
        }
        self.spend()
            && match &expr.node.kind {
                ExprKind::Parenthesized(inner) => self.cannot_fail(expr.with(inner)),
                ExprKind::Tuple(items) => items.iter().all(|item| self.cannot_fail(expr.with(item))),
                ExprKind::Object(items) => {
                    items.iter().all(|it| self.is_text(expr.with(&it.key)) && self.cannot_fail(expr.with(&it.value)))
                }
                ExprKind::Unary(UnaryOperator::Negate, number) => matches!(number.kind, ExprKind::Number(_)),
                ExprKind::Binary(BinaryOperator::Equal | BinaryOperator::NotEqual, sides) => {
                    sides.iter().all(|side| self.cannot_fail(expr.with(side)))
                }
                ExprKind::Call(call) if !call.expands_last => match (call.function_name(), &*call.arguments) {
                    ("can", [_]) => true,
                    ("try", [.., last]) | ("jsonencode", [last]) => self.cannot_fail(expr.with(last)),
                    ("merge", maps) => maps.iter().all(|map| self.is_map(expr.with(map))),
                    _ => self.is_text(expr),
                },
                _ => self.is_text(expr),
            }
    }

    /// Whether this is a whole object, or one attribute of a resource or module with exactly one instance.
    fn is_plain_reference(&self, expr: At<Expr>) -> bool {
        let Some(reference) = self.module.reference(expr) else { return false };
        let block =
            self.module.declaration_of(reference.target).filter(|_| !matches!(reference.target, Target::Variable(_)));
        let is_single = block.is_some_and(|it| it.repeated_over().is_none() && it.lifecycle("enabled").is_none());
        reference.accesses.is_empty() || is_single && matches!(reference.accesses, [Access::Attribute(_)])
    }

    /// Whether it cannot fail, and can be put into a string.
    fn is_text(&mut self, expr: At<Expr>) -> bool {
        self.spend()
            && match &expr.node.kind {
                ExprKind::String(_) | ExprKind::Number(_) | ExprKind::Bool(_) => true,
                ExprKind::Parenthesized(inner) => self.is_text(expr.with(inner)),
                ExprKind::Template(parts) => parts.iter().all(|part| match part {
                    TemplatePart::Text(_) => true,
                    TemplatePart::Interpolation(value) => self.is_text(expr.with(value)),
                    TemplatePart::If(_) | TemplatePart::For(_) => false,
                }),
                ExprKind::Call(call) if let ([text], false) = (&*call.arguments, call.expands_last) => {
                    let takes_any_text = ["base64encode", "lower", "md5", "sha256", "title", "trimspace", "upper"];
                    takes_any_text.contains(&call.function_name()) && self.is_text(expr.with(text))
                }
                _ => match self.module.reference(expr).map(|it| (it.target, it.accesses)) {
                    Some((Target::Local(index), [])) => self.is_text(self.module.locals[index].attribute().expr()),
                    Some((Target::Variable(index), [])) => {
                        matches!(self.variable_type(index), Type::Bool | Type::Number | Type::String)
                            && self.is_never_null(index)
                    }
                    Some((Target::Resource(_), [Access::Attribute(word)])) => {
                        is_identifier(&word.text) && self.is_plain_reference(expr)
                    }
                    Some(_) => false,
                    None => named(expr.node)
                        .is_some_and(|(root, rest)| (root == "path" || root == "terraform") && rest.len() == 1),
                },
            }
    }

    /// Whether it cannot fail, and `merge` takes it.
    fn is_map(&mut self, expr: At<Expr>) -> bool {
        self.spend()
            && match (&expr.node.kind, self.module.reference(expr).map(|it| (it.target, it.accesses))) {
                (ExprKind::Object(_), _) => self.cannot_fail(expr),
                (ExprKind::Call(call), _) => call.function_name() == "merge" && self.cannot_fail(expr),
                (_, Some((Target::Local(index), []))) => self.is_map(self.module.locals[index].attribute().expr()),
                (_, Some((Target::Variable(index), []))) => {
                    matches!(self.variable_type(index), Type::Map(_) | Type::Object(_))
                }
                _ => false,
            }
    }

    fn variable_type(&self, index: usize) -> Type {
        self.module.variable_type(&self.module.variables.keys()[index])
    }

    /// Whether a variable is declared not to be null, or nothing in the module allows for a null: neither its default,
    /// nor a comparison with `null`, nor a function that tolerates one.
    fn is_never_null(&self, index: usize) -> bool {
        let declaration = &self.module.variables[index];
        let is = |name: &str, text: &str| declaration.attribute(name).is_some_and(|it| it.expr().text() == text);
        let may_test_for_null = |reference: &foreplan_analysis::Reference| {
            let source = reference.expr.source;
            let text = source.attribute_at(reference.expr.span.start).map_or("", |it| source.slice(it.span));
            ["null", "coalesce(", "compact(", "try(", "can(", "[*]"].iter().any(|sign| text.contains(sign))
        };
        is("nullable", "false")
            || !is("default", "null")
                && !self.module.references_to(Target::Variable(index)).iter().any(may_test_for_null)
    }
}
