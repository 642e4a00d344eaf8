//! Reads the simplest expressions directly from their tokens. They make up most of a file, and a call of hcl-rs costs
//! several times as much.

use crate::lexer::{Kind, Token};
use crate::lower::node;
use crate::tree::*;

/// A literal, an empty collection, names with dots between, or a call with one of these as its only argument.
pub fn expression(source: &str, tokens: &[Token]) -> Option<Expr> {
    match tokens {
        [name, open, inside @ .., close]
            if (name.kind, open.kind, close.kind) == (Kind::Name, Kind::OpenParen, Kind::CloseParen) =>
        {
            let arguments = [term(source, inside)?].into();
            let is_keyword = matches!(name.text(source), "null" | "true" | "false");
            let call = Box::new(Call { name: name.word(source), arguments, expands_last: false });
            (!is_keyword).then(|| node(Span { end: close.span.end, ..name.span }, ExprKind::Call(call)))
        }
        _ => term(source, tokens),
    }
}

fn term(source: &str, tokens: &[Token]) -> Option<Expr> {
    let (first, rest) = tokens.split_first()?;
    let span = Span { end: tokens.last()?.span.end, ..first.span };
    let kind = match (first.kind, first.text(source), rest) {
        (Kind::Name, "null", []) => ExprKind::Null,
        (Kind::Name, text @ ("true" | "false"), []) => ExprKind::Bool(text == "true"),
        (Kind::Name, "null" | "true" | "false", _) => return None,
        (Kind::Name, text, []) => ExprKind::Variable(text.into()),
        (Kind::Name, text, _) => {
            let (steps, []) = rest.as_chunks::<2>() else { return None };
            let is_step = |[dot, name]: &[Token; 2]| (dot.kind, name.kind) == (Kind::Dot, Kind::Name);
            steps.iter().all(is_step).then_some(())?;
            let accesses = steps.iter().map(|[_, name]| Access::Attribute(name.word(source))).collect();
            let source = node(first.span, ExprKind::Variable(text.into()));
            ExprKind::Traversal(Box::new(Traversal { source, accesses }))
        }
        (Kind::Number, digits, []) => ExprKind::Number(digits.into()),
        (Kind::OpenBracket, _, [close]) if close.kind == Kind::CloseBracket => ExprKind::Tuple([].into()),
        (Kind::OpenBrace, _, [close]) if close.kind == Kind::CloseBrace => ExprKind::Object([].into()),
        (Kind::String, text, []) if !text.bytes().any(|byte| matches!(byte, b'\\' | b'{')) => {
            ExprKind::String(text[1..text.len() - 1].into())
        }
        _ => return None,
    };
    Some(node(span, kind))
}
