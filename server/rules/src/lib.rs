//! What goes wrong in a plan, and how to fix it.
//!
//! [`Checker`] is the engine that the command line and the language server share. Each [`Rule`] is one file under
//! `rules/`, with its page, its check and its fixes.

mod auxiliary;
mod checker;
mod context;
mod finding;
mod fix;
mod project;
mod rules;
mod unchecked;
mod wording;

pub use checker::{Checker, EnvironmentPlan, Evaluated, Fixed, FixedFile, Progress, Reach, Report};
pub use checker::{Environment, Proof, Refusal, why_plan_does_not_fit};
pub use finding::{Assumption, Edit, Finding, Fix, Message, Note, Outcome, Severity};
pub use fix::{LineChange, edited_texts, free_name, line_changes, start_of_leading_comments};
pub use project::{Baseline, Identity};
pub use rules::{DEPRECATED, RULES, Rule, SYNTAX_ERROR, UNKNOWN_MODULE_INPUT, rule};
pub use unchecked::{Unchecked, UncheckedReason};
pub use wording::{InputTerms, Term, Terms, explain, planned_clause, root_cause_clause};
