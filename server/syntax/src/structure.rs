//! Reads the blocks and arguments of a valid file from its tokens. Only their values need a full parser.

use crate::lexer::{Kind, Token, matching};
use crate::lower::SourceText;
use crate::preprocess::check_tokens;
use crate::template::unescape;
use crate::tree::*;

/// None if the file has a syntax error.
pub fn file(text: &str, tokens: impl Iterator<Item = Token>) -> Option<Body> {
    let tokens: Vec<Token> = tokens.filter(|token| token.kind != Kind::Comment).collect();
    check_tokens(text, &tokens).ok()?;
    // The brackets are balanced, so the statements end only where the tokens do.
    StructureReader { text, rest: &tokens, attributes: Vec::new(), blocks: Vec::new() }.body()
}

struct StructureReader<'a> {
    text: &'a str,
    rest: &'a [Token],
    /// Those of all the bodies that are being read, so that each body is allocated once, at its final size.
    attributes: Vec<Attribute>,
    blocks: Vec<Block>,
}

impl StructureReader<'_> {
    fn peek(&self) -> Option<Kind> {
        self.rest.first().map(|token| token.kind)
    }

    fn take(&mut self, kind: Kind) -> Option<Token> {
        let (first, rest) = self.rest.split_first().filter(|(first, _)| first.kind == kind)?;
        self.rest = rest;
        Some(*first)
    }

    /// Reads statements, one on each line, up to a closing brace or the end of the file.
    fn body(&mut self) -> Option<Body> {
        let (first_attribute, first_block) = (self.attributes.len(), self.blocks.len());
        loop {
            while self.take(Kind::Newline).is_some() {}
            let Some(name) = self.take(Kind::Name) else { break };
            if self.peek() == Some(Kind::Equals) {
                let attribute = self.attribute(name)?;
                self.attributes.push(attribute);
            } else {
                let block = self.block(name)?;
                self.blocks.push(block);
            }
            if self.peek().is_some_and(|next| next != Kind::Newline) {
                return None;
            }
        }
        let attributes: Box<[Attribute]> = self.attributes.drain(first_attribute..).collect();
        let blocks = self.blocks.drain(first_block..).collect();
        let is_complete = self.peek().is_none_or(|next| next == Kind::CloseBrace);
        (is_complete && is_each_set_once(&attributes)).then_some(Body { attributes, blocks, damaged: false })
    }

    fn attribute(&mut self, name: Token) -> Option<Attribute> {
        let equals = self.take(Kind::Equals)?;
        let mut length = 0;
        while self.rest.get(length).is_some_and(|next| !matches!(next.kind, Kind::Newline | Kind::CloseBrace)) {
            length += matching(&self.rest[length..])? + 1;
        }
        let value = SourceText::new(self.text).expression(self.rest.split_off(..length)?, equals.span).ok()?;
        let span = Span { end: value.span.end, ..name.span };
        Some(Attribute { id: NodeId::default(), span, name: name.word(self.text), value })
    }

    fn block(&mut self, kind: Token) -> Option<Block> {
        let count = self.rest.iter().take_while(|token| matches!(token.kind, Kind::Name | Kind::String)).count();
        let labels = self.rest.split_off(..count)?.iter().map(|token| self.label(*token)).collect::<Option<_>>()?;
        let open = self.take(Kind::OpenBrace)?;
        let body = match self.take(Kind::Name) {
            Some(name) => Body { attributes: [self.attribute(name)?].into(), ..Body::default() },
            None => self.body()?,
        };
        let end = self.take(Kind::CloseBrace)?.span.end;
        let (span, braces) = (Span { end, ..kind.span }, Span { end, ..open.span });
        Some(Block { id: NodeId::default(), span, kind: kind.word(self.text), labels, braces, body })
    }

    fn label(&self, token: Token) -> Option<Word> {
        if token.kind == Kind::Name {
            return Some(token.word(self.text));
        }
        let inside = Span { start: token.span.start + 1, end: token.span.end - 1 };
        Some(Word { text: unescape(self.text, inside).ok()?.into(), span: token.span })
    }
}

fn is_each_set_once(attributes: &[Attribute]) -> bool {
    let mut names: Vec<&str> = attributes.iter().map(|attribute| attribute.name.text.as_str()).collect();
    names.sort_unstable_by_key(|name| (name.len(), *name));
    names.windows(2).all(|pair| pair[0] != pair[1])
}
