//! Hints for the author of a module about problems that its callers would have.

pub mod deferred_by_depends_on;
pub mod input_must_be_known;
pub mod needlessly_unknown_output;

use super::Rule;

/// These run on a library, and no others do.
pub static RULES: [&Rule; 3] =
    [&deferred_by_depends_on::RULE, &input_must_be_known::RULE, &needlessly_unknown_output::RULE];

pub fn is_for_libraries(rule: &str) -> bool {
    RULES.iter().any(|it| it.id == rule)
}
