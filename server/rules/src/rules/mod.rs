//! One file a rule: its page, its check and its fixes.

mod changed_by_other_resource;
mod collapsing_set_elements;
mod derived_from_unknown;
mod dropped_change;
mod file_rewritten_during_apply;
mod impure_argument;
mod misplanned_value;
mod needless_replacement;
pub(crate) mod not_analysed;
mod replacement_decided_on_unknown;
mod stale_attribute;
pub(crate) mod syntax_error;
mod unknown_block_count;
mod unknown_count;
mod unknown_default_tags;
mod unknown_enabled;
mod unknown_for_each;
mod unknown_import_id;
mod unknown_in_set_block;
mod unknown_instances;
mod unknown_tag_with_default_tags;
mod whole_resource_in_trigger;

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
pub static RULES: &[&Rule] = &[
    &changed_by_other_resource::RULE,
    &collapsing_set_elements::RULE,
    &derived_from_unknown::RULE,
    &dropped_change::RULE,
    &file_rewritten_during_apply::RULE,
    &impure_argument::RULE,
    &misplanned_value::RULE,
    &needless_replacement::RULE,
    &not_analysed::RULE,
    &replacement_decided_on_unknown::RULE,
    &stale_attribute::RULE,
    &syntax_error::RULE,
    &unknown_block_count::RULE,
    &unknown_count::RULE,
    &unknown_default_tags::RULE,
    &unknown_enabled::RULE,
    &unknown_for_each::RULE,
    &unknown_import_id::RULE,
    &unknown_in_set_block::RULE,
    &unknown_tag_with_default_tags::RULE,
    &whole_resource_in_trigger::RULE,
];

pub fn rule(id: &str) -> Option<&'static Rule> {
    RULES.iter().copied().find(|rule| rule.id == id)
}
