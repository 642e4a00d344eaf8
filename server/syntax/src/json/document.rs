//! Parses strict JSON, with spans.

use jsonc_parser::ast::Value;
use jsonc_parser::{CollectOptions, ParseOptions, parse_to_ast};
use serde::de::IgnoredAny;

use crate::explain::{error, too_deep};
use crate::lexer::bom_length;
use crate::preprocess::MAX_NESTING;
use crate::{Span, SyntaxError};

/// The value's offsets start after the byte order mark.
pub fn parse(text: &str) -> Result<Value<'_>, SyntaxError> {
    let base = bom_length(text);
    let json = &text[base..];
    let character_at = |offset: usize| {
        let start = text.floor_char_boundary(base + offset);
        Span::new(start, text.ceil_char_boundary(start + 1))
    };
    // The parser that gives spans accepts text that Terraform rejects, and recurses without limit.
    if let Err(fault) = serde_json::from_str::<IgnoredAny>(json) {
        let line: usize = json.split_inclusive('\n').take(fault.line().saturating_sub(1)).map(str::len).sum();
        let offset = (line + fault.column()).min(json.trim_end().len()).saturating_sub(1);
        let reason = fault.to_string();
        let reason = reason.split(" at line ").next().unwrap_or_default().replace("EOF", "the file ends");
        return Err(error(character_at(offset), format!("This is not valid JSON: {reason}.")));
    }
    if let Some(offset) = too_deep_at(json) {
        return Err(too_deep(character_at(offset)));
    }
    let invalid = |offset: usize| error(character_at(offset), "This is not valid JSON.");
    let parsed = parse_to_ast(json, &CollectOptions::default(), &ParseOptions::default());
    parsed.map_err(|fault| invalid(fault.range().start))?.value.ok_or_else(|| invalid(0))
}

/// The text up to the last whole member before `end`, with its brackets closed, and the offset at which it was cut.
pub fn closed_before(text: &str, end: usize) -> (String, usize) {
    let (mut closers, mut cut, mut open_at_cut) = (Vec::new(), 0, 0);
    let (mut in_string, mut escaped) = (false, false);
    for (at, byte) in text.bytes().enumerate().take(end) {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = true,
            b'"' => in_string = !in_string,
            _ if in_string => {}
            b'[' | b'{' => closers.push(char::from(byte + 2)),
            b']' | b'}' => {
                closers.pop();
                (cut, open_at_cut) = (at + 1, closers.len());
            }
            b',' => (cut, open_at_cut) = (at, closers.len()),
            _ => {}
        }
    }
    (text[..cut].chars().chain(closers.into_iter().take(open_at_cut).rev()).collect(), cut)
}

fn too_deep_at(valid_json: &str) -> Option<usize> {
    let (mut depth, mut in_string, mut escaped) = (0usize, false, false);
    valid_json.bytes().position(|byte| {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = true,
            b'"' => in_string = !in_string,
            b'[' | b'{' if !in_string => depth += 1,
            b']' | b'}' if !in_string => depth -= 1,
            _ => {}
        }
        depth > MAX_NESTING
    })
}
