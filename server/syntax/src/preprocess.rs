//! Rewrites source text, keeping every byte offset, so that hcl-rs reads it as Terraform does.
//!
//! | in the source | for hcl-rs | because hcl-rs |
//! | --- | --- | --- |
//! | comments, a byte order mark, line breaks that mean nothing | spaces | refuses some of them |
//! | `{ a = 1 }` | `[ a , 1 ]` | refuses duplicate keys, and is quadratic in their number |
//! | a heredoc, a template, or a string as a value | a blank `[ ]` | misplaces its end, errs in escapes and indentation, and is slow |
//! | a number | zeros | refuses those beyond a float's range |
//! | a [plain](crate::plain) argument | spaces | is slower at it |
//!
//! Lowering reads objects, templates and numbers back from the source, and puts the plain arguments back in.

use std::ops::Range;

use crate::explain;
use crate::lexer::{Kind, Token};
use crate::{Attribute, Span, SyntaxError};

/// How deep blocks, brackets and templates may nest. It is also the limit of hcl-rs.
pub const MAX_NESTING: usize = 64;

pub struct Preprocessed {
    pub text: String,
    /// The offset in the source at which `text` starts.
    pub base: usize,
    /// Where each blanked template starts in the source, and its tokens. In source order.
    pub templates: Vec<(u32, Range<usize>)>,
    /// In source order.
    pub plain: Vec<Attribute>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum TextContext {
    /// A file or a block, before or after an argument's `=`.
    Body { in_value: bool },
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

/// `tokens` must not be empty.
pub fn preprocess(source: &str, tokens: &[Token], outermost: TextContext) -> Result<Preprocessed, SyntaxError> {
    check_tokens(source, tokens)?;
    let base = tokens[0].span.start as usize;
    let mut bytes = vec![b' '; tokens[tokens.len() - 1].span.end as usize - base];
    let (mut templates, mut plain) = (Vec::new(), Vec::new());
    let mut context = outermost;
    let mut enclosing = Vec::new();
    let mut index = 0;
    while let Some(&token) = tokens.get(index) {
        let is_outside_value = context == (TextContext::Body { in_value: false });
        if is_outside_value
            && tokens[..index].last().is_none_or(|before| before.kind == Kind::Newline)
            && let Some((attribute, length)) = crate::plain::attribute(source, &tokens[index..])
        {
            plain.push(attribute);
            index += length;
            continue;
        }
        let mut respelled = context.separator(source, tokens, index)?;
        let mut span = token.span;
        let is_template = matches!(token.kind, Kind::OpenQuote | Kind::OpenHeredoc)
            || (token.kind == Kind::String && !is_outside_value);
        if is_template {
            let last = index + crate::lexer::matching(&tokens[index..]).unwrap_or(0);
            templates.push((span.start, index..last + 1));
            span.end = tokens[last].span.end;
            index = last;
        } else if token.kind.closer().is_some() {
            enclosing.push(context);
            context = context.inside(source, &tokens[index..]);
            respelled = matches!(context, TextContext::Object { .. }).then_some(b'[');
        } else if token.kind.is_closer() {
            context = enclosing.pop().unwrap_or(outermost);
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
    Ok(Preprocessed { text: String::from_utf8(bytes).unwrap_or_default(), base, templates, plain })
}

impl TextContext {
    /// The context within the bracket `tokens[0]`.
    fn inside(self, source: &str, tokens: &[Token]) -> TextContext {
        let first = tokens[1..].iter().find(|token| !token.kind.is_trivia());
        match tokens[0].kind {
            Kind::OpenBrace if self == (TextContext::Body { in_value: false }) => self,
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
            TextContext::Body { in_value } => {
                *in_value = (*in_value || token.kind == Kind::Equals) && token.kind != Kind::Newline;
                return Ok((token.kind == Kind::Newline).then_some(b'\n'));
            }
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
