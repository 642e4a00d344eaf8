//! Finds the secrets in the text of a template file.

use std::sync::Arc;

use foreplan_schemas::conventions::is_secret_name;
use foreplan_syntax::{Lexer, Span, TokenKind, parse_template};

use super::SecretText;
use super::evident::secrets_in;
use super::text::Extent;
use crate::Source;

impl SecretText {
    /// `is_secret` says that the rendered text is used as a secret. Otherwise only the parts that look like one count.
    pub fn of_template(template: &Arc<Source>, is_secret: bool) -> SecretText {
        let text = &*template.text;
        let evident = secrets_in(text).map(|range| Span::new(range.start, range.end));
        let regions: Vec<Span> =
            if is_secret { vec![Span::new(0, text.len())] } else { evident.chain(after_secret_names(text)).collect() };
        // In a template that parses, the names of variables and functions are known not to be secrets.
        let is_valid = parse_template(text).is_ok();
        let may_be_secret = |kind| {
            matches!(kind, TokenKind::Text | TokenKind::String | TokenKind::Number | TokenKind::Comment)
                || !is_valid && matches!(kind, TokenKind::Name | TokenKind::Invalid)
        };
        let words: Vec<Span> = Lexer::template(text).filter(|it| may_be_secret(it.kind)).map(|it| it.span).collect();
        let mut secrets = SecretText::default();
        for region in regions {
            let rest = &words[words.partition_point(|word| word.end <= region.start)..];
            for word in rest.iter().take_while(|word| word.start < region.end) {
                let span = Span { start: word.start.max(region.start), end: word.end.min(region.end) };
                secrets.add(template, span, Extent::Exact);
            }
        }
        secrets
    }
}

/// The rest of each line after a word such as `password`. A template can be in any language, so no separator is needed.
fn after_secret_names(text: &str) -> impl Iterator<Item = Span> {
    let mut offset = 0;
    text.split_inclusive('\n').filter_map(move |line| {
        let mut end_of_word = offset;
        offset += line.len();
        let is_separator = |it: char| !it.is_ascii_alphanumeric() && it != '_';
        line.split_inclusive(is_separator).find_map(|piece| {
            let (start, word) = (end_of_word, piece.trim_end_matches(is_separator));
            end_of_word += piece.len();
            is_secret_name(word).then(|| Span::new(start + word.len(), offset))
        })
    })
}
