//! The arguments, blocks and keywords that Terraform, OpenTofu and Terragrunt themselves define.

use foreplan_syntax::Block;
use foreplan_syntax::grammar::Entry;

use super::statements::{argument, block};
use super::{Completion, CompletionKind, Rank};
use crate::Document;
use crate::language::{describe_entry, describe_name};

impl Document<'_> {
    /// Returns the items that the engine version allows inside some nested blocks, outermost first.
    pub(super) fn language_items(&self, blocks: &[&Block]) -> Vec<Completion> {
        self.language_entries(blocks).into_iter().filter(|entry| self.suggests(entry)).map(statement).collect()
    }

    /// Returns the keywords that an argument accepts. None if it does not take keywords.
    pub(super) fn keywords(&self, blocks: &[&Block], argument: &str) -> Option<Vec<Completion>> {
        let keywords = self.language_keywords(blocks, argument);
        (!keywords.is_empty()).then(|| keywords.iter().filter(|entry| self.suggests(entry)).map(keyword).collect())
    }

    fn suggests(&self, entry: &Entry) -> bool {
        entry.is_suggested && self.root().dialect.has(entry.since)
    }
}

/// The item that starts an argument or a block.
pub(super) fn statement(entry: &Entry) -> Completion {
    let item = if entry.is_block() {
        let required: Vec<&str> = entry.arguments().filter(|it| it.is_required).map(|it| it.name).collect();
        block(&[&[entry.name], entry.labels].concat().join(" "), &required)
    } else {
        argument(entry.name, entry.is_required)
    };
    item.ranked(if entry.is_required { Rank::First } else { Rank::Last }).documented(describe_entry(entry))
}

pub(super) fn keyword(entry: &Entry) -> Completion {
    Completion::new(entry.name, CompletionKind::Keyword).documented(describe_entry(entry))
}

/// The items for some built-in names. `prefix` is the text before them, such as `each.`.
pub(super) fn built_in<'a>(
    prefix: &str,
    names: impl IntoIterator<Item = &'a str>,
    kind: CompletionKind,
) -> Vec<Completion> {
    let item = |name: &str| Completion {
        documentation: describe_name(&format!("{prefix}{name}")).map(String::from),
        ..Completion::new(name, kind)
    };
    names.into_iter().map(item).collect()
}

/// The items for `true`, `false` and `null`.
pub(super) fn literals() -> Vec<Completion> {
    built_in("", ["true", "false", "null"], CompletionKind::Keyword)
        .into_iter()
        .map(|it| it.ranked(Rank::Last))
        .collect()
}
