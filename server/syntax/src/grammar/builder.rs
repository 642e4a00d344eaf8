//! The functions that the tables are written with.

use super::Contents::{self, AnyArguments, Closed, ProviderSchema};
use super::values::*;
use super::{Entry, Since};

pub(super) const fn argument(name: &'static str, value: ValueRules, description: &'static str) -> Entry {
    let (since, only_in, labels, contents, entries) = (both(0, 0), &[], &[], None, &[]);
    let (is_required, is_repeatable, is_suggested) = (false, false, true);
    Entry {
        name,
        description,
        since,
        only_in,
        is_required,
        is_repeatable,
        is_suggested,
        value,
        labels,
        contents,
        entries,
    }
}

/// An argument in a table that only editors read, where the rules for its value do not matter.
pub(super) const fn setting(name: &'static str, description: &'static str) -> Entry {
    argument(name, UNEVALUATED, description)
}

pub(super) const fn keyword(name: &'static str, description: &'static str) -> Entry {
    argument(name, KEYWORD, description)
}

pub(super) const fn block(
    kind: &'static str,
    labels: &'static [&str],
    contents: Contents,
    description: &'static str,
) -> Entry {
    let others = if matches!(contents, AnyArguments | ProviderSchema) { EXPRESSION } else { UNEVALUATED };
    Entry { labels, contents: Some(contents), ..argument(kind, others, description) }
}

pub(super) const fn settings(
    kind: &'static str,
    labels: &'static [&str],
    contents: Contents,
    description: &'static str,
) -> Entry {
    block(kind, labels, contents, description).others(LITERAL)
}

pub(super) const fn condition(kind: &'static str, description: &'static str) -> Entry {
    const ARGUMENTS: &[Entry] = &[
        argument("condition", EXPRESSION, "The expression that must be true.").required(),
        argument("error_message", EXPRESSION, "The message to display if the condition is false.").required(),
    ];
    block(kind, &[], Closed, description).repeatable().with(ARGUMENTS)
}

/// 0 means that every version of the engine has it.
pub(super) const fn both(terraform: u32, opentofu: u32) -> Since {
    Since { terraform: Some(terraform), opentofu: Some(opentofu) }
}

pub(super) const fn terraform(minor: u32) -> Since {
    Since { terraform: Some(minor), opentofu: None }
}

pub(super) const fn opentofu(minor: u32) -> Since {
    Since { terraform: None, opentofu: Some(minor) }
}

impl Entry {
    pub(super) const fn with(self, entries: &'static [Entry]) -> Self {
        Self { entries, ..self }
    }

    pub(super) const fn others(self, value: ValueRules) -> Self {
        Self { value, ..self }
    }

    pub(super) const fn since(self, since: Since) -> Self {
        Self { since, ..self }
    }

    pub(super) const fn only_in(self, only_in: &'static [&'static str]) -> Self {
        Self { only_in, ..self }
    }

    pub(super) const fn required(self) -> Self {
        Self { is_required: true, ..self }
    }

    pub(super) const fn repeatable(self) -> Self {
        Self { is_repeatable: true, ..self }
    }

    pub(super) const fn rare(self) -> Self {
        Self { is_suggested: false, ..self }
    }
}
