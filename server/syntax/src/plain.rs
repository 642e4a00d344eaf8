//! Reads simple arguments directly from their tokens. They make up most of a file, and hcl-rs is slowest on them.

use crate::lexer::{Kind, Token};
use crate::lower::node;
use crate::tree::*;

/// The argument at the start of a line, if its value is one literal or names with dots between, and how many tokens
/// it takes.
pub fn attribute(source: &str, line: &[Token]) -> Option<(Attribute, usize)> {
    let [name, equals, rest @ ..] = line else { return None };
    if (name.kind, equals.kind) != (Kind::Name, Kind::Equals) {
        return None;
    }
    let is_plain = |token: &&Token| matches!(token.kind, Kind::Name | Kind::Dot | Kind::String | Kind::Number);
    let (tokens, after) = rest.split_at(rest.iter().take_while(is_plain).count());
    if after.iter().find(|token| token.kind != Kind::Comment).is_some_and(|next| next.kind != Kind::Newline) {
        return None;
    }
    let value = value(source, tokens)?;
    let span = Span { end: value.span.end, ..name.span };
    Some((Attribute { id: NodeId::default(), span, name: name.word(source), value }, 2 + tokens.len()))
}

fn value(source: &str, tokens: &[Token]) -> Option<Expr> {
    let (first, rest) = tokens.split_first()?;
    let kind = match (first.kind, first.text(source)) {
        (Kind::Name, "null") => ExprKind::Null,
        (Kind::Name, text @ ("true" | "false")) => ExprKind::Bool(text == "true"),
        (Kind::Name, text) => ExprKind::Variable(text.into()),
        (Kind::Number, digits) => ExprKind::Number(digits.into()),
        (Kind::String, text) if !text.bytes().any(|byte| matches!(byte, b'\\' | b'{')) => {
            ExprKind::String(text[1..text.len() - 1].into())
        }
        _ => return None,
    };
    let start = node(first.span, kind);
    let Some(last) = rest.last() else { return Some(start) };
    let (steps, []) = rest.as_chunks::<2>() else { return None };
    let is_step = |[dot, name]: &[Token; 2]| (dot.kind, name.kind) == (Kind::Dot, Kind::Name);
    (matches!(start.kind, ExprKind::Variable(_)) && steps.iter().all(is_step)).then(|| {
        let accesses = steps.iter().map(|[_, name]| Access::Attribute(name.word(source))).collect();
        let traversal = Box::new(Traversal { source: start, accesses });
        node(Span { end: last.span.end, ..first.span }, ExprKind::Traversal(traversal))
    })
}
