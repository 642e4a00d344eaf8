//! Rewrites an expression, keeping every byte offset, so that hcl-rs reads it as Terraform does.
//!
//! | in the source | for hcl-rs | because hcl-rs |
//! | --- | --- | --- |
//! | comments, and line breaks that mean nothing | spaces | refuses some of them |
//! | `{ a = 1 }` | `[ a , 1 ]` | refuses duplicate keys, and is quadratic in their number |
//! | a heredoc, a template, or a string | a blank `[ ]` | misplaces its end, errs in escapes and indentation, and is slow |
//! | a number | zeros | refuses those beyond a float's range |
//!
//! Lowering reads objects, templates and numbers back from the source.

use std::ops::Range;

use crate::explain;
use crate::lexer::{Kind, Token};
use crate::{Span, SyntaxError};

/// How deep blocks, brackets and templates may nest. It is also the limit of hcl-rs.
pub const MAX_NESTING: usize = 64;

pub struct Preprocessed {
    pub text: String,
    /// The offset in the source at which `text` starts.
    pub base: usize,
    /// Where each blanked template starts in the source, and its tokens. In source order.
    pub templates: Vec<(u32, Range<usize>)>,
}

#[derive(Clone, Copy, PartialEq)]
enum TextContext {
    /// Anywhere that line breaks mean nothing.
    Free,
    /// `conditions` counts each `?` that still awaits its `:`.
    Object { place: TokenPosition, conditions: usize },
}

#[derive(Clone, Copy, PartialEq)]
pub enum TokenPosition {
    BeforeItem,
    Key,
    BeforeValue,
    Value,
}

/// `tokens` must not be empty, and must have passed [`check_tokens`].
pub fn preprocess(source: &str, tokens: &[Token]) -> Result<Preprocessed, SyntaxError> {
    let base = tokens[0].span.start as usize;
    let mut bytes = vec![b' '; tokens[tokens.len() - 1].span.end as usize - base];
    let mut templates = Vec::new();
    let mut context = TextContext::Free;
    let mut enclosing = Vec::new();
    let mut index = 0;
    while let Some(&token) = tokens.get(index) {
        let mut respelled = context.separator(source, tokens, index)?;
        let mut span = token.span;
        let is_template = crate::lower::is_template(token);
        if is_template {
            let last = index + crate::lexer::matching(&tokens[index..]).unwrap_or(0);
            templates.push((span.start, index..last + 1));
            span.end = tokens[last].span.end;
            index = last;
        } else if token.kind.closer().is_some() {
            enclosing.push(context);
            context = TextContext::inside(source, &tokens[index..]);
            respelled = matches!(context, TextContext::Object { .. }).then_some(b'[');
        } else if token.kind.is_closer() {
            context = enclosing.pop().unwrap_or(TextContext::Free);
        }
        let target = &mut bytes[span.start as usize - base..span.end as usize - base];
        match (respelled, token.kind) {
            (Some(byte), _) => target[0] = byte,
            (None, Kind::Newline | Kind::Comment) => {}
            (None, Kind::Number) if index == 0 || tokens[index - 1].kind != Kind::Dot => target.fill(b'0'),
            _ if is_template => (target[0], target[target.len() - 1]) = (b'[', b']'),
            _ => target.copy_from_slice(token.text(source).as_bytes()),
        }
        index += 1;
    }
    // Whole tokens were copied, so no character is split.
    Ok(Preprocessed { text: String::from_utf8(bytes).unwrap_or_default(), base, templates })
}

impl TextContext {
    /// The context within the bracket `tokens[0]`.
    fn inside(source: &str, tokens: &[Token]) -> TextContext {
        let first = tokens[1..].iter().find(|token| !token.kind.is_trivia());
        match tokens[0].kind {
            Kind::OpenBrace if first.is_none_or(|token| token.text(source) != "for") => {
                TextContext::Object { place: TokenPosition::BeforeItem, conditions: 0 }
            }
            _ => TextContext::Free,
        }
    }

    /// Steps over `tokens[index]`, and gives the byte to write in its place if it separates or ends items.
    fn separator(&mut self, source: &str, tokens: &[Token], index: usize) -> Result<Option<u8>, SyntaxError> {
        let token = tokens[index];
        let (place, conditions) = match self {
            TextContext::Free => return Ok(None),
            TextContext::Object { place, conditions } => (place, conditions),
        };
        let (next, byte) = match (token.kind, *place) {
            (Kind::Comment, _) | (Kind::Newline, TokenPosition::BeforeItem) => return Ok(None),
            (Kind::Question, _) => {
                *conditions += 1;
                return Ok(None);
            }
            (Kind::Colon, _) if *conditions > 0 => {
                *conditions -= 1;
                return Ok(None);
            }
            (Kind::Equals | Kind::Colon, TokenPosition::Key) => (TokenPosition::BeforeValue, Some(b',')),
            (Kind::Newline | Kind::Comma, TokenPosition::Value) => (TokenPosition::BeforeItem, Some(b',')),
            (Kind::CloseBrace, TokenPosition::BeforeItem | TokenPosition::Value) => {
                (TokenPosition::BeforeItem, Some(b']'))
            }
            (Kind::Newline | Kind::Comma | Kind::CloseBrace | Kind::Equals | Kind::Colon, _) => {
                return Err(explain::object_item(source, &tokens[..=index], *place));
            }
            (_, TokenPosition::BeforeItem | TokenPosition::Key) => (TokenPosition::Key, None),
            (_, TokenPosition::BeforeValue | TokenPosition::Value) => (TokenPosition::Value, None),
        };
        *place = next;
        Ok(byte)
    }
}

/// Checks that each token is valid, and that brackets pair up and do not nest too deeply.
pub fn check_tokens(source: &str, tokens: &[Token]) -> Result<(), SyntaxError> {
    let (mut open, mut too_deep): (Vec<Token>, Option<Span>) = (Vec::new(), None);
    for &token in tokens {
        match token.kind {
            Kind::Invalid | Kind::UnclosedComment => return Err(explain::unexpected(source, token)),
            kind if kind.closer().is_some() => {
                too_deep = too_deep.or((open.len() == MAX_NESTING).then_some(token.span));
                open.push(token);
            }
            kind if kind.is_closer() || kind == Kind::UnclosedQuote => match open.pop() {
                Some(opener) if opener.kind.closer() == Some(kind) => {}
                Some(opener) => return Err(explain::unclosed(source, opener)),
                None => return Err(explain::unexpected(source, token)),
            },
            _ => {}
        }
    }
    let unclosed = open.pop().map(|opener| explain::unclosed(source, opener));
    unclosed.or_else(|| too_deep.map(explain::too_deep)).map_or(Ok(()), Err)
}

impl Preprocessed {
    pub fn span(&self, range: Option<Range<usize>>) -> Span {
        let range = range.unwrap_or_default();
        Span::new(self.base + range.start, self.base + range.end)
    }
}
