//! Finds the syntax at an offset in a parsed file.

use foreplan_analysis::Surroundings;
pub use foreplan_analysis::{name_in, named, renders_template, split};
use foreplan_syntax::{Access, Attribute, Body, Expr, ExprKind, Word};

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

/// The attribute names in some accesses, without indices and splats: `a` and `b` for `.a[0].b`.
pub fn attribute_names(accesses: &[Access]) -> Vec<&str> {
    let names = accesses.iter().map(|access| match access {
        Access::Attribute(word) => vec![word.text.as_str()],
        Access::Splat(each, _) => attribute_names(each),
        Access::Index(..) => Vec::new(),
    });
    names.flatten().collect()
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
