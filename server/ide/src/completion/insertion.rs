//! Fits a completion to the text around the cursor.

use foreplan_syntax::{Span, TokenKind};

use super::{Completion, CompletionKind};
use crate::typing::{Typing, is_name_part};

/// Adjusts an item that replaces `typed`, the text just before the cursor.
pub(super) fn adjust(item: &mut Completion, typing: &Typing, typed: Span) {
    let rest = &typing.source.text[typed.end as usize..];
    let is_called = rest.trim_start_matches(is_name_part).starts_with('(');
    let is_function = item.kind == CompletionKind::Function;
    let remainder = item.label.strip_prefix(typing.source.slice(typed)).filter(|remainder| rest.starts_with(remainder));
    let old_text = match typing.innermost() {
        Some(TokenKind::OpenQuote) => rest_of_string(rest, is_path(item)),
        // A new call is often typed in front of the value that becomes its argument.
        _ if is_function && !is_called => 0,
        _ if item.label.contains('.') => rest_of_reference(rest),
        _ => rest.len() - rest.trim_start_matches(is_name_part).len(),
    };
    item.overwritten = old_text.max(remainder.map_or(0, str::len)) as u32;
    if is_function && is_called {
        (item.snippet, item.plain_text, item.opens_call) = (None, None, false);
    }
    // In VS Code, Enter starts a new line if a plain item is typed in full, but always accepts a snippet.
    if item.snippet.is_none() && typing.open.iter().any(|index| typing.tokens[*index].kind == TokenKind::OpenQuote) {
        let text = item.plain_text.as_ref().unwrap_or(&item.label);
        item.snippet = Some(text.replace('\\', "\\\\").replace('$', "\\$"));
    }
}

/// Whether an item inside a string is a file or a folder.
fn is_path(item: &Completion) -> bool {
    matches!(item.kind, CompletionKind::Attribute | CompletionKind::Module)
}

/// The length of the rest of a word in a string, or of one part of a path. The closing quote may be missing.
fn rest_of_string(rest: &str, is_path: bool) -> usize {
    let is_end = |next: char| next.is_whitespace() || "\"\\$%,)]}".contains(next) || is_path && next == '/';
    rest.find(is_end).unwrap_or(rest.len())
}

/// The length of the rest of a reference such as `aws_subnet.private[0].id`.
fn rest_of_reference(rest: &str) -> usize {
    let mut depth = 0usize;
    let is_end = |next: char| {
        match next {
            '\r' | '\n' => return true,
            '[' => depth += 1,
            ']' if depth > 0 => depth -= 1,
            _ => return depth == 0 && !is_name_part(next) && next != '.',
        }
        false
    };
    rest.find(is_end).unwrap_or(rest.len())
}
