//! Finds the syntax at an offset in a parsed file.

use foreplan_analysis::Surroundings;
use foreplan_syntax::{Access, Attribute, Body, Expr, ExprKind, Name, Word};

use crate::document::touches;

/// What the cursor is on.
pub enum Spot<'a> {
    /// The kind or a label of the innermost block.
    Header(&'a Word),
    AttributeName(&'a Attribute),
    /// The innermost expression.
    Expression(&'a Expr),
}

pub fn spot(file: &Body, offset: u32) -> Option<(Spot<'_>, Surroundings<'_>)> {
    let (mut around, mut body) = (Surroundings::default(), file);
    // In JSON several blocks share a header, and so the start of their spans.
    let holds = |block: &&foreplan_syntax::Block| touches(block.braces, offset) || header_word(block, offset).is_some();
    while let Some(block) = body.blocks.iter().find(holds) {
        around.enter(block);
        if let Some(word) = header_word(block, offset) {
            return Some((Spot::Header(word), around));
        }
        body = &block.body;
    }
    let attribute = body.attributes.iter().find(|attribute| touches(attribute.span, offset))?;
    if touches(attribute.name.span, offset) {
        around.attribute = Some(attribute);
        return Some((Spot::AttributeName(attribute), around));
    }
    let mut found = None;
    Surroundings::walk(file, &mut |expr, around| {
        if touches(expr.span, offset) {
            found = Some((Spot::Expression(expr), around.clone()));
        }
    });
    found
}

fn header_word(block: &foreplan_syntax::Block, offset: u32) -> Option<&Word> {
    block.labels.iter().chain([&block.kind]).find(|word| touches(word.span, offset))
}

/// Splits an expression into its start and the accesses that follow.
pub fn split(expr: &Expr) -> (&Expr, &[Access]) {
    match &expr.kind {
        ExprKind::Traversal(traversal) => (&traversal.source, &traversal.accesses),
        _ => (expr, &[]),
    }
}

/// The name that a reference starts with, and the accesses that follow.
pub fn named(expr: &Expr) -> Option<(&Name, &[Access])> {
    match split(expr) {
        (Expr { kind: ExprKind::Variable(root), .. }, accesses) => Some((root, accesses)),
        _ => None,
    }
}

/// The name in `.name` or `["name"]`.
pub fn name_in(access: &Access) -> Option<Word> {
    match access {
        Access::Attribute(word) => Some(word.clone()),
        Access::Index(key, _) => Some(Word { text: key.as_str()?.clone(), span: key.without_parentheses().span }),
        Access::Splat(..) => None,
    }
}

/// Whether an expression consists only of literals.
pub fn is_literal(expr: &Expr) -> bool {
    let mut is_literal = true;
    expr.walk(&mut |inner| {
        use ExprKind::*;
        is_literal &= matches!(inner.kind, Null | Bool(_) | Number(_) | String(_) | Tuple(_) | Object(_) | Broken);
    });
    is_literal
}

pub fn renders_template(function: &str) -> bool {
    matches!(function, "templatefile" | "templatestring")
}
