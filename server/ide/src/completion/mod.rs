//! What may be typed at the cursor.

mod language;
mod members;
mod references;
mod statements;
mod terragrunt;

use foreplan_syntax::{Span, TokenKind};

use crate::Document;
use crate::document::fuzzy_match;
use crate::typing::{Typing, is_name_part};

/// A client is asked to come back for more when the word has grown.
const MAX_ITEMS: usize = 300;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Completions {
    /// The word that an item takes the place of, up to the cursor.
    pub replaced: Span,
    /// The best first.
    pub items: Vec<Completion>,
    pub is_partial: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Completion {
    pub label: String,
    pub kind: CompletionKind,
    pub detail: Option<String>,
    /// Markdown.
    pub documentation: Option<String>,
    /// To insert in place of the label, with `$1` for a tab stop.
    pub snippet: Option<String>,
    pub is_deprecated: bool,
    /// It is a variable of the module, whose verdict [`Document::verdict_on`] has. That takes too long to give for all.
    pub has_verdict: bool,
    rank: Rank,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CompletionKind {
    Block,
    Argument,
    ResourceType,
    Variable,
    Attribute,
    Module,
    Function,
    Keyword,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    First,
    Usual,
    Last,
}

impl Completion {
    fn new(label: impl Into<String>, kind: CompletionKind) -> Self {
        let (detail, documentation, snippet) = Default::default();
        let (is_deprecated, has_verdict) = (false, false);
        Self {
            label: label.into(),
            kind,
            detail,
            documentation,
            snippet,
            is_deprecated,
            has_verdict,
            rank: Rank::Usual,
        }
    }

    fn detailed(self, detail: impl Into<String>) -> Self {
        Self { detail: Some(detail.into()), ..self }
    }

    fn ranked(self, rank: Rank) -> Self {
        Self { rank, ..self }
    }
}

impl Document<'_> {
    pub fn completions(&self, offset: u32) -> Option<Completions> {
        let typing = Typing::at(&self.source, offset)?;
        let word = self.source.slice(typing.word);
        let is_in_text = matches!(typing.innermost(), Some(TokenKind::OpenQuote | TokenKind::OpenHeredoc));
        let mut items = match typing.attribute() {
            None => self.statements(&typing),
            Some(_) if is_in_text || word.starts_with(|first: char| first.is_ascii_digit()) => return None,
            Some(_) if typing.follows_value() => return None,
            Some(attribute) if self.is_terragrunt() => self.in_terragrunt_value(&typing, attribute),
            Some(attribute) => self.in_value(&typing, attribute),
        };
        // A key or a label that is no name cannot be written as one, and could pass for snippet syntax.
        items.retain(|item| !item.label.is_empty() && item.label.chars().all(|it| is_name_part(it) || it == '.'));
        let is_partial = items.len() > MAX_ITEMS;
        items.retain(|item| !is_partial || fuzzy_match(word, &item.label));
        let closeness = |label: &str| is_partial.then(|| (!label.starts_with(word), !label.contains(word)));
        items.sort_by_cached_key(|it| (closeness(&it.label), it.rank, it.is_deprecated, it.label.clone()));
        items.dedup_by(|later, first| later.label == first.label && later.kind == first.kind);
        items.truncate(MAX_ITEMS);
        Some(Completions { replaced: typing.word, items, is_partial })
    }
}
