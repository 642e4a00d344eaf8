//! One file a rule: its page, its check and its fixes.

mod changed_by_other_resource;
mod collapsing_set_elements;
mod derived_from_unknown;
mod dropped_change;
mod duplicate_declaration;
pub(crate) mod everyday;
mod file_rewritten_during_apply;
mod impure_argument;
pub(crate) mod invalid_settings;
mod misplanned_value;
mod missing_argument;
mod missing_module_input;
mod missing_module_source;
mod needless_replacement;
pub(crate) mod not_analysed;
mod replacement_decided_on_unknown;
mod stale_attribute;
pub(crate) mod syntax_error;
mod undeclared_reference;
mod unknown_argument;
mod unknown_block_count;
mod unknown_count;
mod unknown_default_tags;
mod unknown_enabled;
mod unknown_for_each;
mod unknown_import_id;
mod unknown_in_set_block;
mod unknown_instances;
mod unknown_module_input;
mod unknown_tag_with_default_tags;
pub(crate) mod unused_suppression;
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
    &duplicate_declaration::RULE,
    &file_rewritten_during_apply::RULE,
    &impure_argument::RULE,
    &invalid_settings::RULE,
    &misplanned_value::RULE,
    &missing_argument::RULE,
    &missing_module_input::RULE,
    &missing_module_source::RULE,
    &needless_replacement::RULE,
    &not_analysed::RULE,
    &replacement_decided_on_unknown::RULE,
    &stale_attribute::RULE,
    &syntax_error::RULE,
    &undeclared_reference::RULE,
    &unknown_argument::RULE,
    &unknown_block_count::RULE,
    &unknown_count::RULE,
    &unknown_default_tags::RULE,
    &unknown_enabled::RULE,
    &unknown_for_each::RULE,
    &unknown_import_id::RULE,
    &unknown_in_set_block::RULE,
    &unknown_module_input::RULE,
    &unknown_tag_with_default_tags::RULE,
    &unused_suppression::RULE,
    &whole_resource_in_trigger::RULE,
];

pub fn rule(id: &str) -> Option<&'static Rule> {
    RULES.iter().copied().find(|rule| rule.id == id)
}

/// Terraform itself rejects a syntax error, and the others are about the comments and settings themselves.
pub(crate) fn can_be_suppressed(id: &str) -> bool {
    ![syntax_error::RULE.id, invalid_settings::RULE.id, unused_suppression::RULE.id].contains(&id)
}
