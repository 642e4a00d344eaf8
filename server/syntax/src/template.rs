//! Builds templates from their tokens: escapes, `~`, heredoc indentation and directives.

use crate::explain::error;
use crate::lexer::{Kind, Token, matching};
use crate::lower::{Lowered, SourceText, node};
use crate::preprocess::check_tokens;
use crate::tree::*;

enum TemplatePiece<'a> {
    /// A line at most, which is as far as `~` reaches.
    Text(String),
    /// From `${` or `%{` to `}`.
    Sequence(&'a [Token]),
}

/// A string, a quoted template or a heredoc, given with its opening and closing tokens.
pub fn delimited(source: SourceText, tokens: &[Token]) -> Lowered<ExprKind> {
    if let [Token { span, .. }] = tokens {
        return Ok(ExprKind::String(unescape(source.text, Span { start: span.start + 1, end: span.end - 1 })?.into()));
    }
    let mut pieces = pieces(source.text, &tokens[1..tokens.len() - 1], tokens[0].kind == Kind::OpenQuote)?;
    if tokens[0].text(source.text).starts_with("<<-") {
        remove_indentation(&mut pieces);
    }
    assemble(source, pieces)
}

/// A template that is the whole text.
pub fn bare(source: SourceText, tokens: &[Token]) -> Lowered<Expr> {
    check_tokens(source.text, tokens)?;
    Ok(node(Span::new(0, source.text.len()), assemble(source, pieces(source.text, tokens, false)?)?))
}

/// Reads the backslash escapes of a quoted string.
pub fn unescape(source: &str, span: Span) -> Lowered<String> {
    let mut rest = &source[span.range()];
    let mut text = String::with_capacity(rest.len());
    while let Some((before, after)) = rest.split_once('\\') {
        text.push_str(&unescape_markers(before));
        let code_point = |digits: usize| {
            let hex = after.get(1..=digits).filter(|hex| !hex.starts_with('+'))?;
            Some((char::from_u32(u32::from_str_radix(hex, 16).ok()?)?, digits + 1))
        };
        let escape = match after.chars().next() {
            Some('n') => Some(('\n', 1)),
            Some('r') => Some(('\r', 1)),
            Some('t') => Some(('\t', 1)),
            Some(same @ ('"' | '\\')) => Some((same, 1)),
            Some('u') => code_point(4),
            Some('U') => code_point(8),
            _ => None,
        };
        let Some((character, length)) = escape else {
            let at = span.end as usize - after.len();
            return Err(error(
                Span::new(at - 1, at),
                r"This escape sequence is not valid (for a literal backslash, write `\\`).",
            ));
        };
        text.push(character);
        rest = &after[length..];
    }
    text.push_str(&unescape_markers(rest));
    Ok(text)
}

fn unescape_markers(text: &str) -> String {
    if text.contains('{') { text.replace("$${", "${").replace("%%{", "%{") } else { text.to_owned() }
}

fn pieces<'a>(source: &str, mut tokens: &'a [Token], quoted: bool) -> Lowered<Vec<TemplatePiece<'a>>> {
    let mut pieces = Vec::new();
    let mut strips_next = false;
    while let Some(&first) = tokens.first() {
        let (piece, rest) = tokens.split_at(matching(tokens).map_or(tokens.len(), |last| last + 1));
        tokens = rest;
        if first.kind == Kind::Text {
            let text = if quoted { unescape(source, first.span)? } else { unescape_markers(first.text(source)) };
            pieces.push(TemplatePiece::Text(if strips_next { text.trim_start().to_owned() } else { text }));
            strips_next = false;
            continue;
        }
        if let (true, Some(TemplatePiece::Text(text))) = (first.text(source).ends_with('~'), pieces.last_mut()) {
            // Terraform's scanner ends a piece one character after a lone `$` or `%`, if the line ends there.
            let is_split = !quoted && matches!(text.as_bytes(), [.., b'$' | b'%', b' ' | b'\t', b'\n']);
            text.truncate(if is_split { text.len() - 1 } else { text.trim_end().len() });
        }
        strips_next = piece[piece.len() - 1].text(source).starts_with('~');
        pieces.push(TemplatePiece::Sequence(piece));
    }
    Ok(pieces)
}

/// Terraform does this after `~`, so a line whose break was stripped neither counts nor loses its indentation.
fn remove_indentation(pieces: &mut [TemplatePiece]) {
    let mut lines = Vec::new();
    let mut starts_line = true;
    for piece in pieces {
        match piece {
            TemplatePiece::Sequence(_) if starts_line => return,
            TemplatePiece::Sequence(_) => {}
            TemplatePiece::Text(text) => {
                let ends_line = text.ends_with('\n');
                if starts_line && !(ends_line && text.trim().is_empty()) {
                    lines.push(text);
                }
                starts_line = ends_line;
            }
        }
    }
    let common = lines.iter().map(|line| line.chars().take_while(|next| next.is_whitespace()).count()).min();
    for line in lines {
        let length: usize = line.chars().take(common.unwrap_or(0)).map(char::len_utf8).sum();
        line.drain(..length);
    }
}

fn assemble(source: SourceText, pieces: Vec<TemplatePiece>) -> Lowered<ExprKind> {
    let passes_through = pieces.len() == 1;
    let (mut parts, end) = parts(source, &mut pieces.into_iter())?;
    if let Some(end) = end {
        return Err(error(end.span, format!("This `{}` has no matching opening directive.", end.text)));
    }
    Ok(match parts.as_mut_slice() {
        [] => ExprKind::String(Name::default()),
        [TemplatePart::Text(text)] => ExprKind::String(std::mem::take(text)),
        _ if passes_through => ExprKind::Template(parts.into()),
        _ => ExprKind::Template(as_text(parts)),
    })
}

/// Keeps a lone interpolation from passing its value through.
fn as_text(mut parts: Vec<TemplatePart>) -> Box<[TemplatePart]> {
    if let [TemplatePart::Interpolation(_)] = parts[..] {
        parts.push(TemplatePart::Text(Name::default()));
    }
    parts.into()
}

type Pieces<'a> = std::vec::IntoIter<TemplatePiece<'a>>;

/// Reads up to the end, or up to an `else`, `endif` or `endfor`, which is returned too.
fn parts(source: SourceText, pieces: &mut Pieces) -> Lowered<(Vec<TemplatePart>, Option<Word>)> {
    let mut parts = Vec::new();
    let mut pending = String::new();
    loop {
        let piece = pieces.next();
        if let Some(TemplatePiece::Text(text)) = &piece {
            pending.push_str(text);
            continue;
        }
        if !pending.is_empty() {
            parts.push(TemplatePart::Text(std::mem::take(&mut pending).into()));
        }
        let Some(TemplatePiece::Sequence([open, inner @ .., close])) = piece else { return Ok((parts, None)) };
        let span = Span { start: open.span.start, end: close.span.end };
        if open.kind == Kind::OpenInterpolation {
            parts.push(TemplatePart::Interpolation(source.expression(inner, span)?));
            continue;
        }
        let mut rest = inner;
        match take(source, &mut rest, Kind::Name) {
            Some(word) if word.text == "if" => parts.push(if_directive(source.deeper(span)?, rest, span, pieces)?),
            Some(word) if word.text == "for" => parts.push(for_directive(source.deeper(span)?, rest, span, pieces)?),
            Some(word)
                if matches!(&*word.text, "else" | "endif" | "endfor") && rest.iter().all(|t| t.kind.is_trivia()) =>
            {
                return Ok((parts, Some(word)));
            }
            _ => {
                let advice = "for a literal `%{`, write `%%{`";
                return Err(error(span, format!("Expected `if`, `else`, `endif`, `for` or `endfor` ({advice}).")));
            }
        }
    }
}

fn take(source: SourceText, tokens: &mut &[Token], kind: Kind) -> Option<Word> {
    let index = tokens.iter().position(|token| !token.kind.is_trivia()).filter(|&index| tokens[index].kind == kind)?;
    let token = tokens[index];
    *tokens = &tokens[index + 1..];
    Some(token.word(source.text))
}

fn if_directive(source: SourceText, condition: &[Token], span: Span, pieces: &mut Pieces) -> Lowered<TemplatePart> {
    let condition = source.expression(condition, span)?;
    let (then, end) = parts(source, pieces)?;
    let (otherwise, end) = match end {
        Some(word) if word.text == "else" => parts(source, pieces)?,
        end => (Vec::new(), end),
    };
    expect_end(end, "endif", span)?;
    Ok(TemplatePart::If(Box::new(TemplateIf { condition, then: as_text(then), otherwise: as_text(otherwise) })))
}

fn for_directive(source: SourceText, mut head: &[Token], span: Span, pieces: &mut Pieces) -> Lowered<TemplatePart> {
    let malformed = || error(span, "This directive must have the form `%{ for item in collection }`.");
    let first = take(source, &mut head, Kind::Name).ok_or_else(malformed)?;
    let (key_name, value_name) = match take(source, &mut head, Kind::Comma) {
        Some(_) => (Some(first), take(source, &mut head, Kind::Name).ok_or_else(malformed)?),
        None => (None, first),
    };
    take(source, &mut head, Kind::Name).filter(|word| word.text == "in").ok_or_else(malformed)?;
    let head = LoopHead { key_name, value_name, collection: source.expression(head, span)? };
    let (body, end) = parts(source, pieces)?;
    expect_end(end, "endfor", span)?;
    Ok(TemplatePart::For(Box::new(TemplateFor { head, body: as_text(body) })))
}

fn expect_end(end: Option<Word>, wanted: &str, directive: Span) -> Lowered<()> {
    match end {
        Some(word) if word.text == wanted => Ok(()),
        Some(word) => Err(error(word.span, format!("Expected `{wanted}` here, not `{}`.", word.text))),
        None => Err(error(directive, format!("This directive is not closed with `%{{ {wanted} }}`."))),
    }
}
