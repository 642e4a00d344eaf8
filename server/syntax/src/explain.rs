//! Builds the message for a syntax error, and places it on the token that causes it.

use crate::lexer::{Kind, Token};
use crate::preprocess::TokenPosition;
use crate::{Span, SyntaxError};

pub fn error(span: Span, message: impl Into<String>) -> SyntaxError {
    SyntaxError { span, message: message.into(), is_past_limit: false }
}

pub fn too_deep(span: Span) -> SyntaxError {
    let message = "This code is nested too deeply for Foreplan to read.";
    SyntaxError { is_past_limit: true, ..error(span, message) }
}

pub fn duplicate(name: &str, span: Span) -> SyntaxError {
    error(span, format!("`{name}` is already set in this block."))
}

pub fn unclosed(source: &str, opener: Token) -> SyntaxError {
    let text = opener.text(source).trim_end();
    let span = Span::new(opener.span.start as usize, opener.span.start as usize + text.len());
    let closer = match opener.kind {
        Kind::OpenQuote => return error(span, "This string is not closed with `\"` before the end of the line."),
        Kind::OpenHeredoc => {
            let delimiter = text.trim_start_matches(['<', '-']);
            return error(span, format!("This heredoc is not closed with a line that contains only `{delimiter}`."));
        }
        Kind::OpenBracket => ']',
        Kind::OpenParen => ')',
        _ => '}',
    };
    error(span, format!("This `{text}` is not closed with `{closer}`."))
}

pub fn unexpected(source: &str, token: Token) -> SyntaxError {
    let message = match (token.kind, token.text(source)) {
        (Kind::UnclosedComment, _) => "This comment is not closed with `*/`.".into(),
        (Kind::Invalid, "'" | "`" | "“" | "”" | "‘" | "’") => {
            "Strings must be written in straight double quotes (`\"`).".into()
        }
        (Kind::Invalid, "<<") => {
            "A heredoc must start with `<<` and a name, such as `<<EOT`, and then a new line.".into()
        }
        (Kind::Invalid, ";") => "Arguments must be separated by new lines, not by `;`.".into(),
        (Kind::Invalid, "$") => "`$` is not allowed outside a string, so write the expression without `${ }`.".into(),
        (Kind::Invalid, text @ ("&" | "|")) => format!("The operator must be written `{text}{text}`, not `{text}`."),
        (Kind::Invalid, text) => format!("The character `{}` is not allowed outside a string.", text.escape_debug()),
        (kind, text) if kind.is_closer() => format!("This `{text}` has no matching opening bracket."),
        _ => format!("Unexpected {}.", describe(source, token)),
    };
    error(token.span, message)
}

/// The last of `tokens` cannot come at this place in an object.
pub fn object_item(source: &str, tokens: &[Token], place: TokenPosition) -> SyntaxError {
    let token = tokens[tokens.len() - 1];
    let previous = tokens.iter().rev().skip(1).find(|token| !token.kind.is_trivia()).copied().unwrap_or(token);
    match place {
        TokenPosition::BeforeItem => error(token.span, format!("Expected a key before {}.", describe(source, token))),
        _ if wants_more(source, previous) => incomplete(source, previous),
        TokenPosition::Key => error(previous.span, "Expected `=` and a value after this key."),
        _ => error(token.span, "Expected a comma or a new line between the items of this object."),
    }
}

/// Explains why hcl-rs refused `tokens` at `offset`. It often stops a token or a line past the cause.
pub fn expression(source: &str, tokens: &[Token], offset: usize, reason: &str) -> SyntaxError {
    let tokens: Vec<Token> = tokens.iter().copied().filter(|token| !token.kind.is_trivia()).collect();
    let index = tokens.iter().position(|token| token.span.end as usize > offset).unwrap_or(tokens.len() - 1);
    let token = tokens[index];
    if reason.contains("at most") {
        return too_deep(token.span);
    }
    if token.kind == Kind::String
        && let Err(error) = crate::template::unescape(source, token.span)
    {
        return error;
    }
    let ends_line = |at: usize| source[tokens[at].span.end as usize..tokens[at + 1].span.start as usize].contains('\n');
    let dangles = |&at: &usize| {
        wants_more(source, tokens[at])
            && tokens.get(at + 1).is_none_or(|next| !starts_value(next.kind) || (at < index && ends_line(at)))
    };
    if let Some(at) = (index.saturating_sub(1)..=index).find(dangles) {
        return incomplete(source, tokens[at]);
    }
    let previous = tokens[index.saturating_sub(1)];
    let found = describe(source, token);
    let wanted = [("`:`", "`:`"), ("`=>`", "`=>`"), ("`in`", "`in`")].into_iter().find(|(key, _)| reason.contains(key));
    match wanted {
        Some((_, wanted))
            if offset >= token.span.end as usize - 1 && index + 1 == tokens.len() && !token.kind.is_closer() =>
        {
            error(token.span, format!("Expected {wanted} after {found}."))
        }
        Some((_, wanted)) => error(token.span, format!("Expected {wanted} before {found}.")),
        None if index > 0 && starts_value(token.kind) && !wants_more(source, previous) => {
            let span = if ends_line(index - 1) { previous.span } else { token.span };
            let previous = describe(source, previous);
            error(span, format!("Expected a comma, an operator or a new argument between {previous} and {found}."))
        }
        None if token.kind.is_closer() => error(token.span, format!("Expected a value before {found}.")),
        None => unexpected(source, token),
    }
}

pub fn incomplete(source: &str, token: Token) -> SyntaxError {
    let wanted = if matches!(token.kind, Kind::Dot | Kind::DoubleColon) { "a name" } else { "a value" };
    error(token.span, format!("Expected {wanted} after `{}`.", token.text(source)))
}

fn wants_more(source: &str, token: Token) -> bool {
    use Kind::*;
    let is_splat = token.text(source) == "*" && source[..token.span.start as usize].ends_with(['.', '[']);
    !is_splat && matches!(token.kind, Dot | DoubleColon | Operator | Minus | Bang | Question | Colon | Arrow | Equals)
}

fn starts_value(kind: Kind) -> bool {
    matches!(kind, Kind::Name | Kind::Number | Kind::String | Kind::Minus | Kind::Bang) || kind.closer().is_some()
}

/// Masks the names and numbers that a message quotes from `source`, except those that `may_stay`.
pub fn withhold_words(error: &mut SyntaxError, source: &str, may_stay: impl Fn(&str) -> bool) {
    let is_secret =
        |quoted: &str| quoted.contains(char::is_alphanumeric) && source.contains(quoted) && !may_stay(quoted);
    let parts = error.message.split('`').enumerate();
    let parts: Vec<&str> =
        parts.map(|(index, part)| if index % 2 == 1 && is_secret(part) { "…" } else { part }).collect();
    error.message = parts.join("`");
}

/// Names a token in a message. It never quotes a string, which may contain a secret.
fn describe(source: &str, token: Token) -> String {
    match token.kind {
        Kind::String | Kind::OpenQuote | Kind::CloseQuote | Kind::Text => "a string".into(),
        Kind::OpenHeredoc | Kind::CloseHeredoc => "a heredoc".into(),
        Kind::Newline => "the end of the line".into(),
        _ => format!("`{:.40}`", token.text(source)),
    }
}
