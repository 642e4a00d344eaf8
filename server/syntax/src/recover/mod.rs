//! Reads a file that has syntax errors one statement at a time, so that each error loses as little text as possible.
//!
//! Brackets decide where things end. Only a top-level block that they leave unclosed is read a second time, with
//! indentation deciding.

use rustc_hash::FxHashSet;

use crate::explain::{self, error};
use crate::grammar;
use crate::lexer::{Kind, Lexer, Token, bom_length};
use crate::lower::{SourceText, node};
use crate::preprocess::MAX_NESTING;
use crate::tree::*;

mod lines;
mod parts;

/// Each error may cost a scan of the rest of the file, so a limit keeps the whole linear.
const MAX_ERRORS: usize = 100;

pub fn file(text: &str) -> File {
    let mut reader =
        RecoveringParser { text, at: bom_length(text), errors: Vec::new(), trusts_indentation: false, depth: 0 };
    let (body, _) = reader.body(None);
    let mut errors = reader.errors;
    errors.sort_by_key(|error| error.span);
    errors.dedup_by_key(|error| error.span);
    File { body, errors }
}

struct RecoveringParser<'a> {
    text: &'a str,
    at: usize,
    errors: Vec<SyntaxError>,
    trusts_indentation: bool,
    depth: usize,
}

impl<'a> RecoveringParser<'a> {
    fn tokens(&self) -> impl Iterator<Item = Token> + use<'a> {
        Lexer::new(self.text, self.at).filter(|token| token.kind != Kind::Comment)
    }

    /// Reads statements, and says whether a brace closed them. `indent` is that of the block's header.
    fn body(&mut self, indent: Option<usize>) -> (Body, bool) {
        let (mut attributes, mut blocks) = (Vec::new(), Vec::<Block>::new());
        let mut names = FxHashSet::default();
        let (mut damaged, mut closed) = (false, false);
        loop {
            let Some(first) = self.tokens().find(|token| token.kind != Kind::Newline) else { break };
            if self.errors.len() >= MAX_ERRORS {
                let is_past_limit = self.errors.iter().all(|error| error.is_past_limit);
                let too_many = error(first.span, "There are too many syntax errors to read the rest of this file.");
                self.errors.push(SyntaxError { is_past_limit, ..too_many });
                (self.at, damaged, closed) = (self.text.len(), true, true);
                break;
            }
            if indent.is_some_and(|indent| self.is_outside_block(first, indent)) {
                break;
            }
            self.at = first.span.start as usize;
            let second = self.tokens().nth(1);
            match (first.kind, second) {
                (Kind::CloseBrace, _) => {
                    self.at += 1;
                    closed = indent.is_some();
                    if closed {
                        break;
                    }
                    self.errors.push(explain::unexpected(self.text, first));
                    // The brace that seemed to close the last block may be the extra one.
                    blocks.last_mut().into_iter().for_each(|block| block.body.damaged = true);
                }
                (Kind::Name, Some(equals)) if equals.kind == Kind::Equals => {
                    let attribute = self.attribute(first, equals);
                    if names.insert(attribute.name.text.clone()) {
                        attributes.push(attribute);
                    } else {
                        self.errors.push(explain::duplicate(&attribute.name.text, attribute.name.span));
                    }
                }
                _ => match self.block(first) {
                    Ok(block) => blocks.push(block),
                    Err(error) => {
                        self.errors.push(error);
                        self.at = lines::end_by_indentation(self.text, first.span.start as usize);
                        damaged = true;
                    }
                },
            }
        }
        (Body { attributes: attributes.into(), blocks: blocks.into(), damaged }, closed)
    }

    fn is_outside_block(&self, first: Token, header_indent: usize) -> bool {
        let start = first.span.start as usize;
        let Some(indent) = lines::indent_before(self.text, start) else { return false };
        let is_header = || lines::is_header(self.text, start);
        if indent == 0 && grammar::FILE.block(first.text(self.text)).is_some() && is_header() {
            return true;
        }
        self.trusts_indentation
            && match first.kind {
                Kind::CloseBrace => indent < header_indent,
                _ => indent <= header_indent && (header_indent > 0 || is_header()),
            }
    }

    fn attribute(&mut self, name: Token, equals: Token) -> Attribute {
        let (start, after_equals) = (name.span.start as usize, equals.span.end as usize);
        let parse = |tokens: &[Token]| match tokens {
            [] => Err(explain::incomplete(self.text, equals)),
            _ => SourceText::new(self.text).expression(tokens, equals.span),
        };
        let mut tokens = value_tokens(self.text, after_equals);
        let mut value = parse(&tokens);
        let mut end = tokens.last().map_or(after_equals, |token| token.span.end as usize);
        if value.is_err() || self.trusts_indentation {
            let is_balanced = crate::preprocess::check_tokens(self.text, &tokens).is_ok();
            if !is_balanced || lines::overruns(self.text, start, &tokens) {
                end = lines::end_by_indentation(self.text, start).max(after_equals);
                tokens = Lexer::new(&self.text[..end], after_equals).collect();
                value = parse(&tokens);
            } else if value.is_err() {
                // A deleted opening bracket leaves the lines it held behind.
                end = end.max(lines::end_by_indentation(self.text, start));
            }
        }
        self.at = end;
        let value = value.unwrap_or_else(|error| {
            let is_whole = tokens.last().is_some_and(|last| last.span.end as usize == end)
                && !error.is_past_limit
                && crate::preprocess::check_tokens(self.text, &tokens).is_ok();
            self.errors.push(error);
            let start = tokens.first().map_or(end, |token| token.span.start as usize);
            let salvaged = is_whole.then(|| parts::salvage(self.text, &tokens)).flatten();
            salvaged.unwrap_or_else(|| node(Span::new(start, end), ExprKind::Broken))
        });
        let span = Span { start: name.span.start, end: value.span.end };
        Attribute { id: NodeId::default(), span, name: name.word(self.text), value }
    }

    fn block(&mut self, kind: Token) -> Result<Block, SyntaxError> {
        let (labels, open) = self.header(kind)?;
        if self.depth == MAX_NESTING {
            return self.skip_block(kind, labels, open);
        }
        let indent = lines::indent_before(self.text, kind.span.start as usize).unwrap_or(0);
        let errors_before = self.errors.len();
        let (mut body, mut closed) = self.contents(open, indent);
        if !closed && self.depth == 0 {
            self.errors.truncate(errors_before);
            self.trusts_indentation = true;
            (body, closed) = self.contents(open, indent);
            self.trusts_indentation = false;
        }
        if open.start == open.end {
            self.errors
                .push(error(labels.last().map_or(kind.span, |label| label.span), "Expected `{` to open this block."));
        } else if !closed {
            self.errors.push(error(open, format!("This `{}` block is not closed with `}}`.", kind.text(self.text))));
        } else if let Some(next) = self.tokens().next().filter(|next| next.kind == Kind::Name) {
            self.errors.push(error(next.span, "Expected a new line after the block's `}`."));
        }
        let (span, braces) = (Span::new(kind.span.start as usize, self.at), Span::new(open.start as usize, self.at));
        Ok(Block { id: NodeId::default(), span, kind: kind.word(self.text), labels, braces, body })
    }

    /// Keeps the header of a block that is nested too deeply, and goes on after its closing brace.
    fn skip_block(&mut self, kind: Token, labels: Box<[Word]>, open: Span) -> Result<Block, SyntaxError> {
        let mut depth = 0usize;
        let close = Lexer::new(self.text, open.start as usize).find(|token| {
            depth += usize::from(token.kind == Kind::OpenBrace);
            depth = depth.saturating_sub(usize::from(token.kind == Kind::CloseBrace));
            depth == 0
        });
        let end =
            close.filter(|close| close.kind == Kind::CloseBrace).ok_or_else(|| explain::too_deep(kind.span))?.span.end;
        self.errors.push(explain::too_deep(kind.span));
        self.at = end as usize;
        let (span, braces, body) =
            (Span { end, ..kind.span }, Span { end, ..open }, Body { damaged: true, ..Body::default() });
        Ok(Block { id: NodeId::default(), span, kind: kind.word(self.text), labels, braces, body })
    }

    fn contents(&mut self, open: Span, indent: usize) -> (Body, bool) {
        self.at = open.end as usize;
        let starts_inline = self.tokens().next().is_some_and(|token| token.kind != Kind::Newline);
        let errors_before = self.errors.len();
        self.depth += 1;
        let (body, closed) = self.body(Some(indent));
        self.depth -= 1;
        if closed && self.errors.len() == errors_before {
            let last_end = body.attributes.iter().map(|it| it.span.end).chain(body.blocks.iter().map(|it| it.span.end));
            let ends_inline = last_end.max().is_some_and(|end| !self.text[end as usize..self.at].contains('\n'));
            let count = body.attributes.len() + body.blocks.len();
            let is_one_liner = starts_inline && ends_inline && count == 1 && body.blocks.is_empty();
            if count > 0 && starts_inline && !is_one_liner {
                self.errors.push(error(
                    open,
                    "Expected a new line after `{`, because a one-line block can have only one argument.",
                ));
            } else if ends_inline && !starts_inline {
                self.errors.push(error(Span::new(self.at - 1, self.at), "This `}` must be on a line of its own."));
            }
        }
        (body, closed)
    }

    /// The labels and the opening brace, which is empty if it is missing but indented lines follow.
    fn header(&self, kind: Token) -> Result<(Box<[Word]>, Span), SyntaxError> {
        match kind.kind {
            Kind::Name => {}
            Kind::String => return Err(error(kind.span, "The name of an argument or a block must not be in quotes.")),
            _ => return Err(explain::unexpected(self.text, kind)),
        }
        let mut labels = Vec::new();
        let mut last = kind.span;
        for token in self.tokens().skip(1) {
            match token.kind {
                Kind::OpenBrace => return Ok((labels.into(), token.span)),
                Kind::Name => labels.push(token.word(self.text)),
                Kind::String => {
                    let inner = Span { start: token.span.start + 1, end: token.span.end - 1 };
                    labels.push(Word { text: crate::template::unescape(self.text, inner)?.into(), span: token.span });
                }
                Kind::OpenQuote => {
                    return Err(error(
                        token.span,
                        "A label must be a plain string with a closing quote and without `${ }`.",
                    ));
                }
                Kind::Newline if self.depth == 0 && lines::has_indented_sequel(self.text, last.end as usize) => {
                    return Ok((labels.into(), Span { start: last.end, end: last.end }));
                }
                Kind::Invalid => return Err(explain::unexpected(self.text, token)),
                _ => break,
            }
            last = token.span;
        }
        let name = kind.text(self.text);
        let span = Span { start: kind.span.start, end: last.end };
        Err(error(span, format!("Expected `=` and a value after `{name:.40}`, or `{{` to start a block.")))
    }
}

/// The tokens from `start` to the end of the line on which the brackets balance, or as far as they make sense.
fn value_tokens(text: &str, start: usize) -> Vec<Token> {
    let mut tokens = Vec::new();
    let mut open = Vec::new();
    for token in Lexer::new(text, start) {
        match token.kind {
            Kind::Newline | Kind::CloseBrace if open.is_empty() => break,
            Kind::Comment => continue,
            _ => tokens.push(token),
        }
        open.extend(token.kind.closer());
        let mismatches = token.kind.is_closer() && open.pop() != Some(token.kind);
        if mismatches || token.kind == Kind::UnclosedQuote || open.len() > MAX_NESTING {
            break;
        }
    }
    tokens
}
