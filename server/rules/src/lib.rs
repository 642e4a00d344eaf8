//! What goes wrong in a plan, and how to fix it.
//!
//! [`Checker`] is the engine that the command line and the language server share. Each [`Rule`] is one file under
//! `rules/`, with its page, its check and its fixes.

mod baseline;
mod checker;
mod context;
mod finding;
mod fix;
mod prediction;
mod project;
mod routes;
mod rules;
mod story;
mod suppression;
mod survey;
mod switches;
mod tree;
mod upheavals;

pub use baseline::{Baseline, Identity};
pub use checker::{BlindSpots, Checker, Evaluated, Progress, Reach, Report};
pub use finding::{Edit, Finding, Fix, Note, Outcome, Severity};
pub use project::FILE_NAME as SETTINGS_FILE;
pub use rules::everyday::surroundings::{Binder, Reading, Surroundings};
pub use rules::{RULES, Rule, rule};
pub use story::explain;
