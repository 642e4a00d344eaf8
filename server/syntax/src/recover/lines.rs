//! What the layout of broken text says about where its statements end.

use crate::lexer::{Kind, Lexer, Token, bom_length};

/// The indentation of the token at `offset`, if it is the first on its line.
pub fn indent_before(text: &str, offset: usize) -> Option<usize> {
    let before = &text[bom_length(text).min(offset)..offset];
    let trimmed = before.trim_end_matches([' ', '\t']);
    (trimmed.is_empty() || trimmed.ends_with('\n')).then_some(before.len() - trimmed.len())
}

/// Whether a name, any labels and `{` start at `offset`.
pub fn is_header(text: &str, offset: usize) -> bool {
    let mut kinds = Lexer::new(text, offset).map(|token| token.kind);
    kinds.next() == Some(Kind::Name)
        && kinds.find(|kind| !matches!(kind, Kind::Name | Kind::String)) == Some(Kind::OpenBrace)
}

pub fn has_indented_sequel(text: &str, offset: usize) -> bool {
    text[offset..]
        .lines()
        .skip(1)
        .find(|line| !line.trim().is_empty())
        .is_some_and(|line| line.starts_with([' ', '\t']))
}

/// Whether the value of the attribute at `start` takes in a line that, by its indentation, belongs to the block.
pub fn overruns(text: &str, start: usize, value: &[Token]) -> bool {
    let Some(own) = indent_before(text, start) else { return false };
    value.windows(2).filter(|pair| pair[0].kind == Kind::Newline && pair[1].kind != Kind::Newline).any(|pair| {
        let offset = pair[1].span.start as usize;
        let is_statement =
            || is_header(text, offset) || Lexer::new(text, offset).nth(1).is_some_and(|next| next.kind == Kind::Equals);
        indent_before(text, offset).is_some_and(|indent| indent < own || (indent == own && own > 0 && is_statement()))
    })
}

/// The end of the statement at `start`: its line, the deeper lines after it, and the brackets that close those.
pub fn end_by_indentation(text: &str, start: usize) -> usize {
    let mut lines = text[start..].split_inclusive('\n');
    let first = lines.next().unwrap_or_default();
    let mut end = start + first.trim_end().len().max(first.chars().next().map_or(0, char::len_utf8));
    let Some(own) = indent_before(text, start) else {
        // In a one-line block, the last brace is the block's.
        return if end > start + 1 && text[..end].ends_with('}') { end - 1 } else { end };
    };
    let mut at = start + first.len();
    let mut resume = past_heredoc(text, start, first);
    for line in lines {
        let code = line.trim_start_matches([' ', '\t']);
        let indent = line.len() - code.len();
        let is_blank = code.trim().is_empty() || code.starts_with('#') || code.starts_with("//");
        let closes = code.starts_with([')', ']']) || (code.starts_with('}') && (own > 0 || end > start + first.len()));
        if at < resume || (!is_blank && (indent > own || (indent == own && closes))) {
            end = at + line.trim_end().len();
            resume = if at < resume { resume } else { past_heredoc(text, at, line) };
        } else if !is_blank {
            break;
        }
        at += line.len();
    }
    end
}

/// The end of the heredoc that `line`, at `offset`, opens, or 0. A heredoc's lines may have any indentation.
fn past_heredoc(text: &str, offset: usize, line: &str) -> usize {
    let Some((_, opener)) = line.trim_end().rsplit_once("<<") else { return 0 };
    let delimiter = opener.trim_start_matches('-');
    let mut at = offset;
    // An unclosed heredoc must not borrow the delimiter of a later one.
    for (index, next) in text[offset..].split_inclusive('\n').enumerate() {
        at += next.len();
        if next.trim() == delimiter && !delimiter.is_empty() {
            return at;
        }
        if index > 0 && next.contains("<<") {
            break;
        }
    }
    0
}
