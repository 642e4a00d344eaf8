//! Locates the cursor in an incomplete file. The syntax tree gives the enclosing blocks, and the tokens give the rest.

use foreplan_analysis::Source;
use foreplan_syntax::{Block, Lexer, LoopHead, Span, Token, TokenKind as Kind, Word, parse_expression};

/// What is being typed at the cursor, read from tokens since it may not parse yet.
pub struct Typing<'a> {
    pub source: &'a Source,
    /// The part of a name before the cursor.
    pub word: Span,
    /// The enclosing blocks, outermost first.
    pub blocks: Vec<&'a Block>,
    /// The tokens of the current attribute or block header up to the word, without comments. A block's `}` is kept
    /// until its line ends, because nothing may follow it there.
    pub tokens: Vec<Token>,
    /// The brackets and quotes among them that are still open, by index.
    pub open: Vec<usize>,
}

pub fn is_name_part(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '-')
}

impl<'a> Typing<'a> {
    /// Reads the context of an offset. None in a comment and in JSON.
    pub fn at(source: &'a Source, offset: u32) -> Option<Self> {
        let before = source.text.get(..offset as usize).filter(|_| !source.is_json())?;
        let word = last_word(before);
        let (blocks, start) = last_statement(source, word.start);
        let mut typing = Typing { source, word, blocks, tokens: Vec::new(), open: Vec::new() };
        // Counts the open blocks that the parser's error recovery dropped.
        let mut unnamed = 0usize;
        for token in Lexer::new(&before[..word.start as usize], start as usize) {
            let is_last = token.span.end == word.start;
            match token.kind {
                Kind::Comment if is_last && !token.text(before).starts_with("/*") => return None,
                Kind::UnclosedComment => return None,
                Kind::Comment => {}
                Kind::UnclosedQuote if is_last => {}
                Kind::UnclosedQuote => typing.open.clear(),
                Kind::Newline if typing.open.is_empty() => typing.tokens.clear(),
                Kind::OpenBrace if typing.open.is_empty() && typing.attribute().is_none() => {
                    unnamed += 1;
                    typing.tokens.clear();
                }
                Kind::CloseBrace if typing.open.is_empty() => {
                    match unnamed.checked_sub(1) {
                        Some(fewer) => unnamed = fewer,
                        None => drop(typing.blocks.pop()),
                    }
                    typing.tokens = vec![token];
                }
                _ => typing.push(token),
            }
        }
        (unnamed == 0).then_some(typing)
    }

    /// Reads the context of an offset in a template file. None unless it is inside `${ }` or `%{ }`.
    pub fn in_template(source: &'a Source, offset: u32) -> Option<Self> {
        let before = source.text.get(..offset as usize)?;
        let word = last_word(before);
        let mut typing = Typing { source, word, blocks: Vec::new(), tokens: Vec::new(), open: Vec::new() };
        for token in Lexer::template(&before[..word.start as usize]) {
            let is_last = token.span.end == word.start;
            match token.kind {
                Kind::Comment if is_last && !token.text(before).starts_with("/*") => return None,
                Kind::UnclosedComment => return None,
                Kind::UnclosedQuote if is_last => return None,
                Kind::Comment | Kind::Text => {}
                Kind::UnclosedQuote => drop(typing.open.pop()),
                _ => typing.push(token),
            }
        }
        typing.innermost().is_some_and(|kind| !matches!(kind, Kind::OpenQuote | Kind::OpenHeredoc)).then_some(typing)
    }

    fn push(&mut self, token: Token) {
        if token.kind.is_closer() {
            self.open.pop();
        }
        self.open.extend(token.kind.closer().map(|_| self.tokens.len()));
        self.tokens.push(token);
    }

    pub fn text(&self, token: Token) -> &'a str {
        token.text(&self.source.text)
    }

    /// The name of the attribute whose value the cursor is in.
    pub fn attribute(&self) -> Option<&'a str> {
        match self.tokens[..] {
            [name, equals, ..] if equals.kind == Kind::Equals => Some(self.text(name)),
            _ => None,
        }
    }

    /// Whether a complete value comes just before the word, so that no other value can start.
    pub fn follows_value(&self) -> bool {
        self.tokens.last().is_some_and(|last| match last.kind {
            Kind::Name => !matches!(self.text(*last), "in" | "if"),
            kind => kind.is_closer() || matches!(kind, Kind::String | Kind::Number | Kind::Ellipsis),
        })
    }

    /// Whether the word starts an entry of an object.
    pub fn is_at_key(&self) -> bool {
        let Some(brace) = self.open.last().filter(|_| self.innermost() == Some(Kind::OpenBrace)) else { return false };
        let is_loop = self.directly_in(*brace).next().is_some_and(|first| self.text(first) == "for");
        let starts_entry = |kind| matches!(kind, Kind::OpenBrace | Kind::Comma | Kind::Newline);
        !is_loop && self.tokens.last().is_some_and(|last| starts_entry(last.kind))
    }

    /// Whether the word is part of the name that directly follows an `=`.
    pub fn is_after_equals(&self) -> bool {
        self.tokens
            .iter()
            .rfind(|it| !matches!(it.kind, Kind::Name | Kind::Dot))
            .is_none_or(|it| it.kind == Kind::Equals)
    }

    /// The keys of the innermost object, before the word and after it.
    pub fn other_keys(&self) -> Vec<&'a str> {
        let Some(brace) = self.open.last().map(|brace| self.tokens[*brace]) else { return Vec::new() };
        let (mut keys, mut depth, mut last) = (Vec::new(), 0usize, brace);
        for token in Lexer::new(&self.source.text, brace.span.end as usize) {
            let is_other = !(last.span.start..=last.span.end).contains(&self.word.start);
            keys.extend(
                (depth == 0 && token.kind == Kind::Equals && is_other).then(|| self.text(last).trim_matches('"')),
            );
            let deeper = depth + usize::from(token.kind.closer().is_some());
            let Some(inside) = deeper.checked_sub(token.kind.is_closer().into()) else { break };
            (depth, last) = (inside, token);
        }
        keys
    }

    /// Returns the text after the word on its line.
    pub fn rest_of_line(&self) -> &'a str {
        let after = self.source.text[self.word.end as usize..].trim_start_matches(is_name_part);
        after.lines().next().unwrap_or_default().trim()
    }

    /// From the quote that is open to the cursor.
    pub fn in_quotes(&self) -> Option<Span> {
        let quote = self.tokens[*self.open.last()?];
        (quote.kind == Kind::OpenQuote).then_some(Span { start: quote.span.end, end: self.word.end })
    }

    /// The kinds of the blocks around the cursor.
    pub fn kinds(&self) -> Vec<&'a str> {
        self.blocks.iter().map(|block| block.kind.text.as_str()).collect()
    }

    pub fn innermost(&self) -> Option<Kind> {
        Some(self.tokens[*self.open.last()?].kind)
    }

    /// The tokens after an opening one that are in no further bracket.
    pub fn directly_in(&self, opener: usize) -> impl Iterator<Item = Token> {
        let mut depth = 0usize;
        self.tokens[opener + 1..].iter().copied().filter(move |token| {
            let is_direct = depth == 0;
            depth = (depth + usize::from(token.kind.closer().is_some())).saturating_sub(token.kind.is_closer().into());
            is_direct && token.kind != Kind::Newline
        })
    }

    /// The `for` expressions and directives whose names hold at the cursor, the outermost first.
    pub fn loops(&self) -> Vec<LoopHead> {
        let mut openers: Vec<usize> = Vec::new();
        for (index, token) in self.tokens.iter().enumerate() {
            let is_directive = token.kind == Kind::OpenDirective;
            let keyword = || self.directly_in(index).next().map_or("", |first| self.text(first));
            if is_directive && keyword() == "endfor" {
                openers.pop();
            } else if (is_directive || self.open.contains(&index)) && keyword() == "for" {
                openers.push(index);
            }
        }
        openers.into_iter().filter_map(|opener| self.loop_head(opener)).collect()
    }

    fn loop_head(&self, opener: usize) -> Option<LoopHead> {
        let tokens: Vec<Token> = self.directly_in(opener).skip(1).collect();
        let keyword = tokens.iter().position(|token| self.text(*token) == "in")?;
        let mut questions = 0;
        let end = tokens[keyword..].iter().find(|token| {
            questions += i32::from(token.kind == Kind::Question) - i32::from(token.kind == Kind::Colon);
            questions < 0 || token.kind == Kind::CloseSequence
        })?;
        let names = tokens[..keyword].iter().filter(|token| token.kind == Kind::Name);
        let mut names: Vec<Word> = names.map(|it| Word { text: self.text(*it).into(), span: it.span }).collect();
        let collection = self.source.slice(Span { start: tokens[keyword].span.end, end: end.span.start });
        let collection = parse_expression(collection.trim()).or_else(|_| parse_expression("null")).ok()?;
        Some(LoopHead { value_name: names.pop()?, key_name: names.pop(), collection })
    }

    /// The text before the dot that the word follows, such as `var.a[0]`.
    pub fn receiver(&self) -> Option<&'a str> {
        let (dot, earlier) = self.tokens.split_last().filter(|(dot, _)| dot.kind == Kind::Dot)?;
        let (mut start, mut depth, mut next) = (dot.span.start, 0usize, Kind::Dot);
        for token in earlier.iter().rev() {
            let continues = match token.kind {
                _ if depth > 0 => true,
                Kind::Name => {
                    matches!(next, Kind::Dot | Kind::OpenBracket | Kind::OpenParen) && token.span.end == start
                }
                Kind::CloseBracket | Kind::CloseParen | Kind::Number => matches!(next, Kind::Dot | Kind::OpenBracket),
                Kind::Operator => next == Kind::Dot && self.text(*token) == "*",
                Kind::Dot => matches!(next, Kind::Name | Kind::Number | Kind::Operator),
                _ => false,
            };
            if !continues {
                break;
            }
            depth = (depth + usize::from(token.kind.is_closer())).saturating_sub(token.kind.closer().is_some().into());
            (start, next) = (token.span.start, token.kind);
        }
        Some(self.source.slice(Span { start, end: dot.span.start }))
    }
}

/// The part of a name that a text ends with.
fn last_word(text: &str) -> Span {
    let name = text[text.trim_end_matches(is_name_part).len()..].trim_start_matches('-');
    Span::new(text.len() - name.len(), text.len())
}

/// Where the last attribute, header or body before an offset starts, and the blocks around that.
fn last_statement(source: &Source, offset: u32) -> (Vec<&Block>, u32) {
    let (mut blocks, mut body, mut start) = (Vec::new(), &source.tree.body, 0);
    loop {
        let attribute = body.attributes.iter().map(|it| it.span.start).rfind(|start| *start <= offset);
        match body.blocks.iter().rfind(|it| it.span.start <= offset).filter(|it| Some(it.span.start) > attribute) {
            Some(block) if block.braces.start < offset => {
                blocks.push(block);
                (body, start) = (&block.body, block.braces.start + 1);
            }
            Some(block) => return (blocks, block.span.start),
            None => return (blocks, attribute.unwrap_or(start)),
        }
    }
}
