//! Splits text into tokens, in enough detail to distinguish code from strings, heredocs and comments.

use crate::{Span, Word};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Name,
    Number,
    /// A whole quoted string with no interpolation.
    String,
    Newline,
    /// A line comment ends before its line break.
    Comment,
    OpenBrace,
    CloseBrace,
    OpenBracket,
    CloseBracket,
    OpenParen,
    CloseParen,
    OpenQuote,
    CloseQuote,
    /// `<<EOT` with its line break.
    OpenHeredoc,
    /// The delimiter with its indentation.
    CloseHeredoc,
    /// `${` or `${~`.
    OpenInterpolation,
    /// `%{` or `%{~`.
    OpenDirective,
    /// `}` or `~}`, ending an interpolation or a directive.
    CloseSequence,
    /// Literal text in a template, a line at most.
    Text,
    Equals,
    Comma,
    Colon,
    DoubleColon,
    Question,
    Dot,
    Ellipsis,
    Arrow,
    Minus,
    Bang,
    /// Any other binary operator.
    Operator,
    /// The place where a quoted string met the end of its line.
    UnclosedQuote,
    UnclosedComment,
    Invalid,
}

#[derive(Debug, Clone, Copy)]
pub struct Token {
    pub kind: Kind,
    pub span: Span,
}

impl Kind {
    /// The token that closes this one, if it opens something.
    pub fn closer(self) -> Option<Kind> {
        match self {
            Kind::OpenBrace => Some(Kind::CloseBrace),
            Kind::OpenBracket => Some(Kind::CloseBracket),
            Kind::OpenParen => Some(Kind::CloseParen),
            Kind::OpenQuote => Some(Kind::CloseQuote),
            Kind::OpenHeredoc => Some(Kind::CloseHeredoc),
            Kind::OpenInterpolation | Kind::OpenDirective => Some(Kind::CloseSequence),
            _ => None,
        }
    }

    pub fn is_closer(self) -> bool {
        use Kind::*;
        matches!(self, CloseBrace | CloseBracket | CloseParen | CloseQuote | CloseHeredoc | CloseSequence)
    }

    pub fn is_trivia(self) -> bool {
        matches!(self, Kind::Newline | Kind::Comment)
    }
}

impl Token {
    pub fn text(self, source: &str) -> &str {
        &source[self.span.range()]
    }

    pub(crate) fn word(self, source: &str) -> Word {
        Word { text: self.text(source).into(), span: self.span }
    }
}

#[derive(Clone, Copy)]
enum LexerMode<'a> {
    /// Inside `${ }` or `%{ }`, with the number of braces opened since.
    Sequence(usize),
    Quoted,
    Heredoc(&'a str),
    TemplateFile,
}

/// Splits any text into tokens, also text that does not parse.
pub struct Lexer<'a> {
    text: &'a str,
    at: usize,
    modes: Vec<LexerMode<'a>>,
}

impl<'a> Lexer<'a> {
    /// Reads code from the offset `at`.
    pub fn new(text: &'a str, at: usize) -> Self {
        Self { text, at: at.max(bom_length(text)), modes: Vec::new() }
    }

    pub fn template(text: &'a str) -> Self {
        Self { text, at: bom_length(text), modes: vec![LexerMode::TemplateFile] }
    }

    fn code(&mut self) -> Option<(Kind, usize)> {
        self.at += self.text.as_bytes()[self.at..].iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
        let rest = &self.text[self.at..];
        let ends_sequence = matches!(self.modes.last(), Some(LexerMode::Sequence(0)));
        Some(match rest.as_bytes() {
            [] => return None,
            [b'\n', ..] => (Kind::Newline, 1),
            [b'\r', b'\n', ..] => (Kind::Newline, 2),
            [b'#', ..] | [b'/', b'/', ..] => (Kind::Comment, rest.lines().next().map_or(0, str::len)),
            [b'/', b'*', ..] => rest[2..].find("*/").map_or((Kind::UnclosedComment, 2), |end| (Kind::Comment, end + 4)),
            [b'"', ..] => self.quote(rest),
            [b'<', b'<', ..] => self.heredoc(rest).unwrap_or((Kind::Invalid, 2)),
            [first @ b'}', ..] | [first @ b'~', b'}', ..] if ends_sequence => {
                self.modes.pop();
                (Kind::CloseSequence, if *first == b'~' { 2 } else { 1 })
            }
            [brace @ (b'{' | b'}'), ..] => {
                if let Some(LexerMode::Sequence(open)) = self.modes.last_mut() {
                    *open = if *brace == b'{' { *open + 1 } else { *open - 1 };
                }
                (if *brace == b'{' { Kind::OpenBrace } else { Kind::CloseBrace }, 1)
            }
            [b'0'..=b'9', ..] => (Kind::Number, number_length(rest.as_bytes())),
            [b'.', b'.', b'.', ..] => (Kind::Ellipsis, 3),
            [b'=', b'>', ..] => (Kind::Arrow, 2),
            [b':', b':', ..] => (Kind::DoubleColon, 2),
            [b'=' | b'!' | b'<' | b'>', b'=', ..] | [b'&', b'&', ..] | [b'|', b'|', ..] => (Kind::Operator, 2),
            [b'<' | b'>' | b'+' | b'*' | b'/' | b'%', ..] => (Kind::Operator, 1),
            [b'[', ..] => (Kind::OpenBracket, 1),
            [b']', ..] => (Kind::CloseBracket, 1),
            [b'(', ..] => (Kind::OpenParen, 1),
            [b')', ..] => (Kind::CloseParen, 1),
            [b'=', ..] => (Kind::Equals, 1),
            [b',', ..] => (Kind::Comma, 1),
            [b':', ..] => (Kind::Colon, 1),
            [b'?', ..] => (Kind::Question, 1),
            [b'.', ..] => (Kind::Dot, 1),
            [b'-', ..] => (Kind::Minus, 1),
            [b'!', ..] => (Kind::Bang, 1),
            _ => match name_length(rest) {
                0 => (Kind::Invalid, rest.chars().next()?.len_utf8()),
                length => (Kind::Name, length),
            },
        })
    }

    fn quote(&mut self, rest: &str) -> (Kind, usize) {
        let end = 1 + text_length(&rest.as_bytes()[1..], true);
        if rest.as_bytes().get(end) == Some(&b'"') {
            return (Kind::String, end + 1);
        }
        self.modes.push(LexerMode::Quoted);
        (Kind::OpenQuote, 1)
    }

    fn heredoc(&mut self, rest: &'a str) -> Option<(Kind, usize)> {
        let start = if rest.starts_with("<<-") { 3 } else { 2 };
        let end = start + name_length(&rest[start..]);
        let line_break = ["\n", "\r\n"].into_iter().find(|ending| end > start && rest[end..].starts_with(ending))?;
        self.modes.push(LexerMode::Heredoc(&rest[start..end]));
        Some((Kind::OpenHeredoc, end + line_break.len()))
    }

    fn literal(&mut self, mode: LexerMode<'a>) -> Option<(Kind, usize)> {
        let rest = &self.text[self.at..];
        let quoted = matches!(mode, LexerMode::Quoted);
        if let LexerMode::Heredoc(delimiter) = mode
            && self.text[..self.at].ends_with('\n')
            && let Some(line) = rest.lines().next().filter(|line| line.trim() == delimiter)
        {
            self.modes.pop();
            return Some((Kind::CloseHeredoc, line.len()));
        }
        match rest.as_bytes() {
            [marker @ (b'$' | b'%'), b'{', after @ ..] => {
                self.modes.push(LexerMode::Sequence(0));
                let kind = if *marker == b'$' { Kind::OpenInterpolation } else { Kind::OpenDirective };
                Some((kind, 2 + usize::from(after.first() == Some(&b'~'))))
            }
            [] | [b'"' | b'\n' | b'\r', ..] if quoted => {
                self.modes.pop();
                Some(if rest.starts_with('"') { (Kind::CloseQuote, 1) } else { (Kind::UnclosedQuote, 0) })
            }
            [] => None,
            bytes => Some((Kind::Text, text_length(bytes, quoted))),
        }
    }
}

impl Iterator for Lexer<'_> {
    type Item = Token;

    fn next(&mut self) -> Option<Token> {
        let (kind, length) = match self.modes.last() {
            None | Some(LexerMode::Sequence(_)) => self.code()?,
            Some(&mode) => self.literal(mode)?,
        };
        self.at += length;
        Some(Token { kind, span: Span::new(self.at - length, self.at) })
    }
}

/// The index of the token that closes `tokens[0]`.
pub fn matching(tokens: &[Token]) -> Option<usize> {
    let mut depth = 0usize;
    tokens.iter().position(|token| {
        depth += usize::from(token.kind.closer().is_some());
        depth = depth.saturating_sub(usize::from(token.kind.is_closer()));
        depth == 0
    })
}

pub fn bom_length(text: &str) -> usize {
    if text.starts_with('\u{feff}') { 3 } else { 0 }
}

fn text_length(bytes: &[u8], quoted: bool) -> usize {
    let mut at = 0;
    loop {
        at += bytes[at..].iter().take_while(|byte| !matches!(byte, b'$' | b'%' | b'"' | b'\\' | b'\n' | b'\r')).count();
        at += match &bytes[at..] {
            [b'$', b'$', b'{', ..] | [b'%', b'%', b'{', ..] => 3,
            [] | [b'$' | b'%', b'{', ..] => return at,
            [b'"' | b'\n' | b'\r', ..] if quoted => return at,
            [b'\\', b'"' | b'\\', ..] if quoted => 2,
            [b'\n', ..] => return at + 1,
            _ => 1,
        };
    }
}

fn name_length(text: &str) -> usize {
    if !text.starts_with(|first: char| first == '_' || unicode_ident::is_xid_start(first)) {
        return 0;
    }
    let ascii = text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')).count();
    let rest = &text[ascii..];
    ascii + rest.find(|next: char| next != '-' && !unicode_ident::is_xid_continue(next)).unwrap_or(rest.len())
}

fn number_length(bytes: &[u8]) -> usize {
    let digits_from = |at: usize| at + bytes[at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    let mut end = digits_from(0);
    if let [b'.', b'0'..=b'9', ..] = bytes[end..] {
        end = digits_from(end + 1);
    }
    match bytes[end..] {
        [b'e' | b'E', b'0'..=b'9', ..] | [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => digits_from(end + 2),
        _ => end,
    }
}
