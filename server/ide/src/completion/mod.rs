//! Completion: what can be typed at the cursor.

mod calls;
mod documentation;
mod insertion;
mod language;
mod members;
mod references;
mod statements;
mod strings;
mod templates;
mod terragrunt;
mod test_files;
mod typed;

use foreplan_syntax::{Span, TokenKind};

use crate::Document;
use crate::document::fuzzy_match;
use crate::typing::{Typing, is_name_part};
pub use documentation::DeferredDocumentation;
pub use templates::Template;

/// A longer list is truncated, and the client asks again as the user types more.
const MAX_ITEMS: usize = 300;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Completions {
    /// The text that an item replaces: the current word up to the cursor.
    pub replaced: Span,
    /// Sorted with the best match first.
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
    /// A snippet to insert instead of the label, with `$1` for a tab stop.
    pub snippet: Option<String>,
    /// Text to insert instead of the label if there is no snippet, or if the client does not support snippets.
    pub plain_text: Option<String>,
    /// Whether the cursor ends up between the parentheses of a call, so that signature help applies.
    pub opens_call: bool,
    /// The number of bytes after the cursor that the item also replaces, such as the rest of the current name.
    pub overwritten: u32,
    pub is_deprecated: bool,
    /// What [`Document::deferred_documentation`] can add to `documentation`.
    pub deferred: Option<DeferredDocumentation>,
    /// The text to match the typed word against, if it differs from the label.
    pub filter: Option<String>,
    /// Whether the item can be inserted only as a snippet.
    pub needs_snippet: bool,
    /// Whether the label is safe to insert even if it is not an identifier.
    is_text: bool,
    ty: Option<foreplan_value::Type>,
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
    Best,
    First,
    Fitting,
    Usual,
    Last,
}

impl Completion {
    fn new(label: impl Into<String>, kind: CompletionKind) -> Self {
        let (detail, documentation, snippet) = Default::default();
        Self {
            label: label.into(),
            kind,
            detail,
            documentation,
            snippet,
            overwritten: 0,
            plain_text: None,
            opens_call: false,
            is_deprecated: false,
            deferred: None,
            filter: None,
            needs_snippet: false,
            is_text: false,
            ty: None,
            rank: Rank::Usual,
        }
    }

    fn text(label: impl Into<String>, kind: CompletionKind) -> Self {
        Self { is_text: true, ..Self::new(label, kind) }
    }

    fn detailed(self, detail: impl Into<String>) -> Self {
        Self { detail: Some(detail.into()), ..self }
    }

    fn documented(self, markdown: impl Into<String>) -> Self {
        Self { documentation: Some(markdown.into()), ..self }
    }

    fn ranked(self, rank: Rank) -> Self {
        Self { rank, ..self }
    }
}

impl Document<'_> {
    pub fn completions(&self, offset: u32) -> Option<Completions> {
        let typing = Typing::at(&self.source, offset)?;
        let is_in_text = matches!(typing.innermost(), Some(TokenKind::OpenQuote | TokenKind::OpenHeredoc));
        let (replaced, items) = match typing.attribute() {
            None => (typing.word, self.statements(&typing)),
            Some(_) if is_in_text => self.in_string(&typing)?,
            Some(attribute) => (typing.word, self.values_for(&typing, attribute)?),
        };
        Some(self.ordered(&typing, replaced, items, typing.attribute().is_some()))
    }

    /// Sorts the items, and cuts a long list down to those that match the word.
    fn ordered(&self, typing: &Typing, replaced: Span, mut items: Vec<Completion>, is_value: bool) -> Completions {
        // A key or a label that is not an identifier cannot be inserted as one, and could be read as snippet syntax.
        items.retain(|it| {
            it.is_text || !it.label.is_empty() && it.label.chars().all(|it| is_name_part(it) || it == '.')
        });
        let (word, is_cut) = (self.source.slice(replaced), items.len() > MAX_ITEMS);
        items.retain(|item| !is_cut || fuzzy_match(word, &item.label));
        let closeness = |label: &str| is_cut.then(|| (!label.starts_with(word), !label.contains(word)));
        // An exact match comes first, so that Enter has nothing to complete and starts a new line.
        items.sort_by_cached_key(|it| {
            (it.label != word, closeness(&it.label), it.rank, it.is_deprecated, it.label.clone())
        });
        items.dedup_by(|later, first| later.label == first.label && later.kind == first.kind);
        items.truncate(MAX_ITEMS);
        items.iter_mut().for_each(|item| insertion::adjust(item, typing, replaced));
        Completions { replaced, items, is_partial: is_cut || is_value }
    }

    fn values_for(&self, typing: &Typing, attribute: &str) -> Option<Vec<Completion>> {
        let mut items = match attribute {
            _ if self.source.slice(typing.word).starts_with(|first: char| first.is_ascii_digit()) => return None,
            _ if typing.follows_value() => return None,
            _ if self.is_terragrunt() => self.in_terragrunt_value(typing, attribute),
            _ if self.is_test() => self.in_test_value(typing, attribute),
            _ => self.in_value(typing, attribute),
        };
        self.fit(typing, &mut items);
        Some(items)
    }
}
