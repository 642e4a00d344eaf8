//! The places where a module looks a selector up in a table, or compares it with something.

use foreplan_syntax::{Access, BinaryOperator, Block, Expr, ExprKind, Span};
use rustc_hash::FxHashSet;

use super::selector::{Evidence, Selector};
use crate::module::mentions_workspace;
use crate::{At, Holder, Module, Target, references_in};

pub(super) struct Use<'a> {
    /// It is computed from the selector.
    pub key: At<'a, Expr>,
    /// What it is looked up in, or compared with.
    pub other: At<'a, Expr>,
    pub kind: UseKind,
    pub evidence: Evidence,
}

#[derive(Clone, Copy)]
pub(super) enum UseKind {
    /// A key of a table. With a number, `other` is a traversal, and that many of its accesses lead to the table.
    Key(Option<usize>),
    Equal,
    /// A member of a list.
    Member,
}

pub(super) struct SelectorUses<'a> {
    module: &'a Module,
    selector: &'a Selector,
    /// The variable, and the locals that are computed from the selector.
    dependents: FxHashSet<Target>,
    seen: FxHashSet<(&'a str, &'a str, bool)>,
    pub all: Vec<Use<'a>>,
    /// The expressions for the texts that are removed from the selector, as by `trimprefix`.
    pub affixes: Vec<At<'a, Expr>>,
}

impl<'a> SelectorUses<'a> {
    pub fn of(module: &'a Module, selector: &'a Selector) -> Self {
        let (dependents, seen) = (dependents_of(module, selector), FxHashSet::default());
        let mut uses = SelectorUses { module, selector, dependents, seen, all: Vec::new(), affixes: Vec::new() };
        for source in &module.sources {
            for node in &source.tree.body.blocks {
                let is_own = matches!(selector, Selector::Variable(name) if node.label(0) == Some(name));
                match node.kind.text.as_str() {
                    "variable" if is_own => uses.in_block(At { source, node }, Evidence::Validation),
                    "variable" | "check" => {}
                    _ => uses.in_block(At { source, node }, Evidence::Table),
                }
            }
        }
        uses
    }

    /// `evidence` is the strongest that a use in the block can give.
    fn in_block(&mut self, block: At<'a, Block>, evidence: Evidence) {
        let is_repetition = |name: &str| ["count", "for_each"].contains(&name);
        // A block that may have no instance need not be evaluated in every environment.
        let is_optional = block.kind.text != "locals" && block.attributes().any(|it| is_repetition(&it.name.text));
        let inner = if is_optional { Evidence::Comparison } else { evidence };
        for attribute in block.attributes() {
            self.in_expression(attribute.expr(), if is_repetition(&attribute.name.text) { evidence } else { inner });
        }
        block.blocks().for_each(|nested| self.in_block(nested, inner));
    }

    fn in_expression(&mut self, whole: At<'a, Expr>, evidence: Evidence) {
        let mut optional: Vec<Span> = Vec::new();
        whole.node.walk(&mut |expr| {
            let is_optional = || optional.iter().any(|span| span.contains(expr.span));
            let of_lookup = if is_optional() { Evidence::Comparison } else { evidence };
            let of_test = if evidence == Evidence::Validation { of_lookup } else { Evidence::Comparison };
            let mut add = |key, other, kind, evidence| {
                self.add(Use { key: whole.with(key), other: whole.with(other), kind, evidence })
            };
            match &expr.kind {
                ExprKind::Traversal(traversal) => {
                    for (index, access) in traversal.accesses.iter().enumerate() {
                        let Access::Index(key, _) = access else { continue };
                        add(key, expr, UseKind::Key(Some(index)), of_lookup);
                    }
                }
                ExprKind::Binary(operator @ (BinaryOperator::Equal | BinaryOperator::NotEqual), operands) => {
                    let evidence = if *operator == BinaryOperator::Equal { of_test } else { Evidence::Comparison };
                    add(&operands[0], &operands[1], UseKind::Equal, evidence);
                    add(&operands[1], &operands[0], UseKind::Equal, evidence);
                }
                ExprKind::Call(call) => match (call.function_name(), &*call.arguments) {
                    ("lookup", [table, key]) => add(key, table, UseKind::Key(None), of_lookup),
                    ("lookup", [table, key, _]) => add(key, table, UseKind::Key(None), Evidence::Comparison),
                    ("contains", [list, key]) => add(key, list, UseKind::Member, of_test),
                    ("try" | "can", _) => optional.push(expr.span),
                    ("trimprefix" | "trimsuffix" | "replace" | "substr", [text, affix, ..]) => {
                        self.add_affix(whole.with(text), whole.with(affix))
                    }
                    _ => {}
                },
                ExprKind::Conditional(parts) => optional.extend([parts[1].span, parts[2].span]),
                ExprKind::For(parts) => optional.extend(parts.key.iter().chain([&parts.value]).map(|it| it.span)),
                ExprKind::Unary(..) if evidence == Evidence::Validation => optional.push(expr.span),
                _ => {}
            }
        });
    }

    fn add(&mut self, used: Use<'a>) {
        if used.key.as_str().is_some() || !self.depends_on_selector(used.key) {
            return;
        }
        let source = used.key.source;
        let other = match used.kind {
            UseKind::Key(Some(_)) => source.slice(Span { start: used.other.span.start, end: used.key.span.start }),
            _ => source.slice(used.other.span),
        };
        if self.seen.insert((source.slice(used.key.span), other, used.evidence == Evidence::Comparison)) {
            self.all.push(used);
        }
    }

    /// `substr` names its prefix as `length(PREFIX)`.
    fn add_affix(&mut self, text: At<'a, Expr>, affix: At<'a, Expr>) {
        if self.depends_on_selector(text) {
            self.affixes.push(match &affix.node.kind {
                ExprKind::Call(call) if let ("length", [inner]) = (call.function_name(), &*call.arguments) => {
                    affix.with(inner)
                }
                _ => affix,
            });
        }
    }

    fn depends_on_selector(&self, expr: At<Expr>) -> bool {
        *self.selector == Selector::Workspace && mentions_workspace(expr.text())
            || references_in(self.module, expr).iter().any(|reference| self.dependents.contains(&reference.target))
    }
}

fn dependents_of(module: &Module, selector: &Selector) -> FxHashSet<Target> {
    let mut dependents: FxHashSet<Target> = match selector {
        Selector::Variable(name) => module.variables.get_index_of(name).map(Target::Variable).into_iter().collect(),
        Selector::Workspace => {
            let reads_it = |index: &usize| mentions_workspace(module.locals[*index].attribute().expr().text());
            (0..module.locals.len()).filter(reads_it).map(Target::Local).collect()
        }
    };
    let mut count = 0;
    while std::mem::replace(&mut count, dependents.len()) < dependents.len() {
        for mention in module.mentions() {
            if let Some(Holder::Object(local @ Target::Local(_))) = mention.holder
                && dependents.contains(&mention.target)
            {
                dependents.insert(local);
            }
        }
    }
    dependents
}
