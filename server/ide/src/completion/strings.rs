//! Completes allowed values and paths inside a string.

use foreplan_analysis::EntryKind;
use foreplan_syntax::{Span, TokenKind};

use super::typed::allowed;
use super::{Completion, CompletionKind};
use crate::Document;
use crate::document::needs_no_escapes;
use crate::typing::Typing;

impl Document<'_> {
    /// Returns the span to replace, and the items.
    pub(super) fn in_string(&self, typing: &Typing) -> Option<(Span, Vec<Completion>)> {
        let span = typing.in_quotes()?;
        let typed = self.source.slice(span);
        let (path, only_folders) = match (&typing.tokens[..*typing.open.last()?], &typing.kinds()[..]) {
            ([.., function, open], _) if open.kind == TokenKind::OpenParen && reads_file(typing.text(*function)) => {
                (typed.strip_prefix("${path.module}/").unwrap_or(typed), false)
            }
            ([name, _], [.., "module"]) if typing.text(*name) == "source" && typed.starts_with('.') => (typed, true),
            _ => {
                let items = allowed(&self.expectation(typing)?, "");
                return (!items.is_empty() && !typed.contains('{')).then_some((span, items));
            }
        };
        let (folder, begun) = path.rsplit_once('/').unwrap_or(("", path));
        if path.starts_with('/') || path.contains('{') || only_folders && folder.is_empty() {
            return None;
        }
        let base = if self.is_terragrunt() { self.source.path.parent()? } else { &self.module.folder };
        let listing = self.checker.store().reader().listing(&path_clean::clean(base.join(folder)));
        let entries = listing.iter().filter(|entry| entry.kind == EntryKind::Folder || !only_folders);
        let is_plain = |name: &str| !name.starts_with('.') && needs_no_escapes(name);
        let items = entries.filter(|entry| is_plain(&entry.name)).map(|entry| match entry.kind {
            EntryKind::Folder if !only_folders => Completion::text(format!("{}/", entry.name), CompletionKind::Module),
            EntryKind::Folder => Completion::text(&entry.name, CompletionKind::Module),
            _ => Completion::text(&entry.name, CompletionKind::Attribute),
        });
        Some((Span::new(span.end as usize - begun.len(), span.end as usize), items.collect()))
    }
}

fn reads_file(function: &str) -> bool {
    function.starts_with("file") || function == "templatefile"
}
