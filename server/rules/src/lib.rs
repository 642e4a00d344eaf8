//! What goes wrong in a plan, and how to fix it.
//!
//! [`Checker`] is the engine that the command line and the language server share. Each [`Rule`] is one file under
//! `rules/`, with its page, its check and its fixes.

mod checker;
mod context;
mod finding;
mod fix;
mod prediction;
mod routes;
mod rules;
mod story;
mod survey;
mod switches;
mod tree;

pub use checker::{BlindSpots, Checker, Evaluated, Report};
pub use finding::{Edit, Finding, Fix, Note, Outcome, Severity};
pub use rules::{RULES, Rule, rule};
pub use story::explain;
