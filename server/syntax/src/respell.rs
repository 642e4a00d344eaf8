//! What `terraform fmt` rewrites besides white space: the spellings of Terraform 0.11.

use crate::lexer::{Kind, Lexer, Token};
use crate::tree::{Body, Span};

/// All that `terraform fmt` does to a file. None if it has a syntax error.
pub fn format_file(text: &str) -> Option<String> {
    let mut changes = Vec::new();
    in_body(text, &crate::parse_valid(text)?, None, &mut changes);
    changes.sort_by_key(|(span, _)| *span);
    let (mut respelled, mut copied) = (String::with_capacity(text.len()), 0);
    for (span, new) in changes {
        respelled.extend([&text[copied..span.start as usize], &new]);
        copied = span.end as usize;
    }
    Some(crate::format(&(respelled + &text[copied..])))
}

/// `path` is the kind of the block that holds the body, or empty if that is a nested one.
fn in_body(text: &str, body: &Body, path: Option<&str>, changes: &mut Vec<(Span, String)>) {
    for attribute in &body.attributes {
        let span = attribute.value.span;
        let is_type = path == Some("variable") && attribute.name.text == "type";
        let new = if is_type { modern_type(&text[span.range()]).map(String::from) } else { unwrapped(text, span) };
        changes.extend(new.map(|new| (span, new)));
    }
    for block in &body.blocks {
        let bare = block.labels.iter().filter(|label| !text[label.span.range()].starts_with('"'));
        changes.extend(bare.map(|label| (label.span, format!("\"{}\"", label.text))));
        in_body(text, &block.body, Some(if path.is_none() { &block.kind.text } else { "" }), changes);
    }
}

fn modern_type(written: &str) -> Option<&'static str> {
    Some(match written {
        "list" => "list(any)",
        "map" => "map(any)",
        "set" => "set(any)",
        "\"string\"" => "string",
        "\"list\"" => "list(string)",
        "\"map\"" => "map(string)",
        _ => return None,
    })
}

/// The expression in a string that holds one interpolation and nothing else.
fn unwrapped(text: &str, span: Span) -> Option<String> {
    text[span.range()].strip_prefix("\"${")?;
    let tokens: Vec<Token> = Lexer::new(&text[..span.end as usize], span.start as usize).collect();
    let [_, _, inside @ .., close, quote] = &tokens[..] else { return None };
    let mut depth = 0isize;
    let stays_inside = inside.iter().all(|token| {
        depth += isize::from(token.kind.closer().is_some()) - isize::from(token.kind.is_closer());
        depth >= 0
    });
    if !stays_inside || (close.kind, quote.kind) != (Kind::CloseSequence, Kind::CloseQuote) {
        return None;
    }
    let is_code = |token: &Token| token.kind != Kind::Newline;
    let inside = &inside[inside.iter().position(is_code)?..=inside.iter().rposition(is_code)?];
    let (first, last) = (inside.first()?, inside.last()?);
    let written = &text[first.span.start as usize..last.span.end as usize];
    let is_enclosed = (first.kind, last.kind) == (Kind::OpenParen, Kind::CloseParen);
    let new = if inside.iter().all(is_code) || is_enclosed { written.to_owned() } else { format!("({written})") };
    // A comment or a line break may have needed the braces around it.
    crate::parse_valid(&format!("a = {new}\n")).map(|_| new)
}
