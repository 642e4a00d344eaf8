//! Rules that check a configuration against a provider's schema and its validation.

mod blocks_to_argument;
mod body;
mod collections;
pub mod conflicting_arguments;
mod constraints;
pub mod deprecated;
mod instances;
pub mod invalid_combination;
pub mod invalid_value;
pub mod missing_argument;
mod partial_text;
mod policy_document;
pub mod references;
pub mod unknown_argument;
pub mod unknown_resource_type;

use foreplan_analysis::{Module, Versions};

use crate::context::{Mistake, PerModule};
use body::SchemaBody;
pub use constraints::provider_rejects;
pub use invalid_value::wanted;
pub use partial_text::may_pass;

/// The mistakes that are visible without evaluation, for all the rules that use provider schemas.
pub static MISTAKES: PerModule = PerModule::with_providers(search);

/// Every check that a rule passes to [`instances::CheckedInstance::for_each`].
const INSTANCE_CHECKS: [instances::InstanceCheck; 5] = [
    conflicting_arguments::in_instance,
    invalid_combination::in_instance,
    invalid_value::in_instance,
    missing_argument::in_instance,
    unknown_argument::read_only,
];

/// A module with more mistakes than this is written for another version, so suggesting similar names would not help.
const MAX_SUGGESTIONS: usize = 200;

fn search(module: &Module, Versions { providers, .. }: &Versions) -> Vec<Mistake> {
    let mut mistakes = Vec::new();
    unknown_resource_type::search(module, providers, &mut mistakes);
    SchemaBody::for_each(module, providers, &mut |body| {
        let before = mistakes.len();
        unknown_argument::search(body, &mut mistakes);
        // A misspelt argument is most likely the one that is missing.
        let unknown: Vec<&Mistake> = mistakes[before..].iter().collect();
        let missing = missing_argument::search(body, &unknown);
        mistakes.extend(missing);
        conflicting_arguments::search(body, &mut mistakes);
        deprecated::search(body, &mut mistakes);
        for mistake in &mut mistakes[before..] {
            mistake.harm = body.harm.clone();
            mistake.is_in_terraform_ls = true;
        }
    });
    references::search(module, providers, &mut mistakes);
    mistakes
}
