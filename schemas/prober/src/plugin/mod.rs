//! Runs a provider binary and speaks the plugin protocol to it.

mod client;
mod grpc;
mod guessed_settings;
mod messages;
mod process;
mod schema;
pub mod settings;
mod value;

pub use client::Plugin;
use foreplan_schemas::Mode;
pub use guessed_settings::guesses;
pub use process::QUIET;
pub use schema::{Schema, TypeSchema};
pub use settings::{DEFAULTS, conform, is_from_settings, provider_block};
pub use value::Value;

/// What the prober asks of a provider. An `Err` means that the provider cannot be started at all.
pub trait Planner {
    fn validate(&mut self, resource: &str, config: &Value) -> anyhow::Result<Result<(), Failure>>;

    fn plan(&mut self, resource: &str, request: PlanRequest) -> anyhow::Result<Result<Plan, Failure>>;

    /// Whether to make only the most important experiments from now on.
    fn is_short_of_time(&mut self) -> bool {
        false
    }
}

/// What is asked of a provider about its validation alone, which needs no settings.
pub trait Validator {
    /// `None` if the provider crashed.
    fn problems(&mut self, mode: Mode, resource: &str, config: &Value) -> anyhow::Result<Option<Vec<Problem>>>;
}

#[derive(Clone, Copy)]
pub struct PlanRequest<'a> {
    pub prior: &'a Value,
    pub proposed: &'a Value,
    pub config: &'a Value,
}

#[derive(Debug)]
pub struct Plan {
    pub state: Value,
    pub requires_replace: Vec<Vec<Step>>,
    pub legacy: bool,
}

#[derive(Debug)]
pub enum Failure {
    /// Sorted, since providers report in map order.
    Refused(Vec<Problem>),
    /// The provider panicked or hung. The next call starts it again.
    Crashed,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Problem {
    /// Attribute names joined by dots, without indices. It may be empty, and stops at the first set.
    pub path: String,
    pub message: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Step {
    Attribute(String),
    Key(String),
    Index(usize),
}

/// The attribute names of a path, joined by dots.
pub fn dotted(steps: &[Step]) -> String {
    let names =
        steps.iter().filter_map(|step| if let Step::Attribute(name) = step { Some(name.as_str()) } else { None });
    names.collect::<Vec<_>>().join(".")
}
