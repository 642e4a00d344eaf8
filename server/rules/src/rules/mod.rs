//! One file a rule: its page, its check and its fixes.

pub(crate) mod not_analysed;
pub(crate) mod syntax_error;

use crate::context::Context;

pub struct Rule {
    pub id: &'static str,
    /// One line.
    pub summary: &'static str,
    /// Markdown, without a title: what it does, why it is bad, an example, and the safety of its fixes.
    pub page: &'static str,
    pub(crate) check: fn(&Context),
}

/// Sorted by id.
pub static RULES: &[&Rule] = &[&not_analysed::RULE, &syntax_error::RULE];

pub fn rule(id: &str) -> Option<&'static Rule> {
    RULES.iter().copied().find(|rule| rule.id == id)
}
