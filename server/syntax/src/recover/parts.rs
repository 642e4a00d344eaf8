//! Keeps the valid items of an object, a list or a call in which one item is incomplete.

use crate::lexer::{Kind, Token};
use crate::lower::{SourceText, node};
use crate::tree::*;

/// Recovers from `tokens` that are balanced but do not parse. None if the error is not confined to some items.
pub fn salvage(text: &str, tokens: &[Token]) -> Option<Expr> {
    let (name, bracketed) = match tokens {
        [name, rest @ ..] if name.kind == Kind::Name => (Some(name), rest),
        _ => (None, tokens),
    };
    let [open, inside @ .., close] = bracketed else { return None };
    let is_loop = trimmed(inside).first().is_some_and(|first| first.text(text) == "for");
    if is_loop || open.kind.closer() != Some(close.kind) || depths(inside).any(|depth| depth < 0) {
        return None;
    }
    let ends_item = |kind| kind == Kind::Comma || (kind == Kind::Newline && open.kind == Kind::OpenBrace);
    let items = split(inside, ends_item).into_iter().map(trimmed).filter(|item| !item.is_empty());
    let kind = match (name, open.kind) {
        (None, Kind::OpenBrace) => ExprKind::Object(items.map(|item| entry(text, item)).collect()),
        (None, Kind::OpenBracket) => ExprKind::Tuple(items.map(|item| part(text, item)).collect()),
        (Some(name), Kind::OpenParen) => {
            let arguments = items.map(|item| part(text, item)).collect();
            ExprKind::Call(Box::new(Call { name: name.word(text), arguments, expands_last: false }))
        }
        _ => return None,
    };
    let (whole, mut has_fault) = (node(span_of(tokens), kind), false);
    whole.walk(&mut |expr| has_fault |= matches!(expr.kind, ExprKind::Broken));
    has_fault.then_some(whole)
}

fn entry(text: &str, tokens: &[Token]) -> ObjectItem {
    let whole = span_of(tokens);
    let nothing = || node(Span { start: whole.end, ..whole }, ExprKind::Broken);
    let key = split(tokens, |kind| matches!(kind, Kind::Equals | Kind::Colon))[0];
    let Some(value) = tokens.get(key.len() + 1..).filter(|_| !key.is_empty()) else {
        return ObjectItem { key: node(whole, ExprKind::Broken), value: nothing() };
    };
    let key = match key {
        [name] if name.kind == Kind::Name => node(name.span, ExprKind::String(name.text(text).into())),
        _ => part(text, key),
    };
    ObjectItem { key, value: if value.is_empty() { nothing() } else { part(text, value) } }
}

fn part(text: &str, tokens: &[Token]) -> Expr {
    let span = span_of(tokens);
    let parsed = SourceText::new(text).expression(tokens, span).ok();
    parsed.or_else(|| salvage(text, tokens)).unwrap_or_else(|| node(span, ExprKind::Broken))
}

/// How many brackets are open after each token.
fn depths(tokens: &[Token]) -> impl Iterator<Item = isize> {
    tokens.iter().scan(0, |depth, token| {
        *depth += isize::from(token.kind.closer().is_some()) - isize::from(token.kind.is_closer());
        Some(*depth)
    })
}

/// Splits at the separators that are outside all brackets. The result is never empty.
fn split(tokens: &[Token], is_separator: impl Fn(Kind) -> bool) -> Vec<&[Token]> {
    let (mut parts, mut start) = (Vec::new(), 0);
    for (index, depth) in depths(tokens).enumerate() {
        if depth == 0 && is_separator(tokens[index].kind) {
            parts.push(&tokens[start..index]);
            start = index + 1;
        }
    }
    parts.push(&tokens[start..]);
    parts
}

fn trimmed(tokens: &[Token]) -> &[Token] {
    let is_code = |token: &Token| !token.kind.is_trivia();
    let ends = tokens.iter().position(is_code).zip(tokens.iter().rposition(is_code));
    ends.map_or(&[], |(first, last)| &tokens[first..=last])
}

fn span_of(tokens: &[Token]) -> Span {
    let ends = tokens.first().zip(tokens.last());
    ends.map(|(first, last)| Span { start: first.span.start, end: last.span.end }).unwrap_or_default()
}
