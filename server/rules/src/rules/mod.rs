//! The rules. Each family has a folder, and each rule has a file with its page, its check and its fixes.

mod cloud;
mod instances;
pub mod language;
pub mod library;
mod provider;
mod replacement;
mod schema;
pub mod setup;
pub mod values;

use foreplan_workspace::{SettingsMessage, similar_word};

use crate::context::Context;
use crate::finding::Finding;
use crate::finding::Message;
use crate::wording::sentence;
pub use language::syntax_error::RULE as SYNTAX_ERROR;
pub use language::unknown_module_input::RULE as UNKNOWN_MODULE_INPUT;
pub use schema::deprecated::RULE as DEPRECATED;

/// A check for one way in which a plan or an apply goes wrong.
pub struct Rule {
    pub id: &'static str,
    /// One line, without a full stop.
    pub summary: &'static str,
    /// Markdown, without a title: what it does, why it is bad, an example, and the safety of its fixes.
    pub page: &'static str,
    pub(crate) check: fn(&Context),
}

impl Rule {
    pub(crate) fn run(&self, context: &Context) -> Vec<Finding> {
        context.run(self.id, gives_only_hints(self.id), self.check)
    }
}

/// Sorted by id.
pub static RULES: &[&Rule] = &[
    &provider::changed_by_other_resource::RULE,
    &instances::collapsing_set_elements::RULE,
    &cloud::colliding_replacement::RULE,
    &schema::conflicting_arguments::RULE,
    &language::conflicting_versions::RULE,
    &library::deferred_by_depends_on::RULE,
    &language::dependency_cycle::RULE,
    &schema::deprecated::RULE,
    &provider::derived_from_unknown::RULE,
    &provider::dropped_change::RULE,
    &language::duplicate_declaration::RULE,
    &cloud::duplicate_object::RULE,
    &provider::endless_change::RULE,
    &values::failed_condition::RULE,
    &replacement::file_rewritten_during_apply::RULE,
    &replacement::impure_argument::RULE,
    &library::input_must_be_known::RULE,
    &language::invalid_block::RULE,
    &schema::invalid_combination::RULE,
    &values::invalid_function_call::RULE,
    &values::invalid_index::RULE,
    &language::invalid_meta_argument::RULE,
    &cloud::invalid_network::RULE,
    &cloud::invalid_policy::RULE,
    &language::invalid_provider_wiring::RULE,
    &language::invalid_refactoring::RULE,
    &setup::invalid_settings::RULE,
    &language::invalid_unit::RULE,
    &schema::invalid_value::RULE,
    &values::misplaced_sensitive_value::RULE,
    &instances::misplanned_value::RULE,
    &schema::missing_argument::RULE,
    &language::missing_module_input::RULE,
    &language::missing_module_source::RULE,
    &language::misspelled_input::RULE,
    &replacement::needless_replacement::RULE,
    &library::needlessly_unknown_output::RULE,
    &language::not_analysed::RULE,
    &cloud::refused_request::RULE,
    &replacement::replacement_decided_on_unknown::RULE,
    &provider::stale_attribute::RULE,
    &language::syntax_error::RULE,
    &provider::two_owners::RULE,
    &language::undeclared_reference::RULE,
    &setup::undeployed_environment::RULE,
    &schema::unknown_argument::RULE,
    &values::unknown_attribute::RULE,
    &instances::unknown_block_count::RULE,
    &instances::unknown_count::RULE,
    &provider::unknown_default_tags::RULE,
    &instances::unknown_enabled::RULE,
    &instances::unknown_for_each::RULE,
    &instances::unknown_import_id::RULE,
    &provider::unknown_in_set_block::RULE,
    &language::unknown_module_input::RULE,
    &provider::unknown_provider_setting::RULE,
    &schema::unknown_resource_type::RULE,
    &provider::unknown_tag_with_default_tags::RULE,
    &language::unseen_module::RULE,
    &language::unused_declaration::RULE,
    &setup::unused_suppression::RULE,
    &replacement::whole_resource_in_trigger::RULE,
    &cloud::wrong_reference::RULE,
    &values::wrong_type::RULE,
];

pub fn rule(id: &str) -> Option<&'static Rule> {
    RULES.iter().copied().find(|rule| rule.id == id)
}

/// Whether a comment can suppress a rule. Syntax errors, and findings about comments and settings, always show.
pub(crate) fn can_be_suppressed(id: &str) -> bool {
    ![language::syntax_error::RULE.id, setup::invalid_settings::RULE.id, setup::unused_suppression::RULE.id]
        .contains(&id)
}

/// Whether a rule reports only hints, which the settings can raise. The hints of other rules are unproven, and stay.
pub(crate) fn gives_only_hints(id: &str) -> bool {
    let rules = [
        &provider::dropped_change::RULE,
        &replacement::whole_resource_in_trigger::RULE,
        &language::not_analysed::RULE,
        &language::unseen_module::RULE,
        &language::unused_declaration::RULE,
        &schema::deprecated::RULE,
        &setup::undeployed_environment::RULE,
        &setup::unused_suppression::RULE,
    ];
    rules.iter().any(|rule| rule.id == id) || library::is_for_libraries(id)
}

/// Whether a rule can predict what the apply of a saved plan will hit.
pub(crate) fn reads_saved_plans(id: &str) -> bool {
    let rules = [
        &cloud::colliding_replacement::RULE,
        &cloud::duplicate_object::RULE,
        &cloud::invalid_network::RULE,
        &cloud::invalid_policy::RULE,
        &cloud::refused_request::RULE,
        &cloud::wrong_reference::RULE,
        &instances::collapsing_set_elements::RULE,
        &instances::misplanned_value::RULE,
        &instances::unknown_block_count::RULE,
        &provider::derived_from_unknown::RULE,
        &provider::dropped_change::RULE,
        &provider::endless_change::RULE,
        &provider::stale_attribute::RULE,
        &provider::unknown_default_tags::RULE,
        &provider::unknown_in_set_block::RULE,
        &provider::unknown_tag_with_default_tags::RULE,
        &replacement::file_rewritten_during_apply::RULE,
        &replacement::needless_replacement::RULE,
        &replacement::replacement_decided_on_unknown::RULE,
        &schema::invalid_value::RULE,
    ];
    rules.iter().any(|rule| rule.id == id)
}

/// The message for an id that is not a rule. None if the rule exists.
pub(crate) fn unknown_rule(id: &str) -> Option<SettingsMessage> {
    rule(id).is_none().then(|| SettingsMessage {
        summary: format!("Foreplan has no rule named `{id}`."),
        help: similar_word(id, RULES.iter().map(|rule| rule.id))
            .unwrap_or_else(|| "Run `foreplan rule` to list the rules.".into()),
    })
}

/// Joins two clauses into a summary. If that would be too long, the reason becomes the explanation.
fn with_reason(effect: &str, reason: impl std::fmt::Display) -> Message {
    const MAX_SUMMARY: usize = 100;
    let joined = format!("{effect}: {reason}.");
    match joined.chars().count() <= MAX_SUMMARY {
        true => Message::new(joined),
        false => Message::new(format!("{effect}.")).explained(sentence(reason)),
    }
}
