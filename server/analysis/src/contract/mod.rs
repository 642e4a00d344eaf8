//! Determines which inputs of a module may be unknown at plan time.
//!
//! Three plans mark each input, to find the places that it can reach. One uses the defaults, and one uses a sample for
//! every input. The third makes every input opaque, so that both branches of each condition are followed. An input that
//! reaches no such place may be unknown. For the others, only those places are evaluated again with the input unknown.

mod analysis;
mod sample;
mod search;
#[cfg(test)]
mod tests;
mod usage;

use foreplan_syntax::Name;
use foreplan_value::{Site, Step};

use crate::Repeat;
pub use analysis::ContractAnalysis;

/// For each input of a module and for `depends_on`, whether an unknown value makes the plan fail.
#[derive(Debug, Clone)]
pub struct Contract {
    /// In the order of the module's table of variables.
    pub inputs: Vec<Input>,
    /// For a call that depends on something which is yet to be created.
    pub depends_on: Clause,
}

#[derive(Debug, Clone)]
pub struct Input {
    pub name: Name,
    /// For a value that is known only after apply.
    pub whole: Clause,
    /// For one whose length and keys are known, and none of its strings, numbers and bools.
    pub leaves: Clause,
}

/// The effect of an unknown input on the plan, from least to most severe.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum InputVerdict {
    #[default]
    Works,
    /// The value reaches a module that cannot be seen, or a condition that the files cannot decide.
    Unseen,
    /// It stops under other inputs.
    MayFail,
    /// It stops with the other inputs at their defaults.
    Fails,
}

#[derive(Debug, Clone, Default)]
pub struct Clause {
    pub verdict: InputVerdict,
    /// None if it works.
    pub need: Option<Need>,
}

/// The place that needs a value.
#[derive(Debug, Clone)]
pub struct Need {
    pub address: Name,
    /// None for the argument of a module that cannot be seen.
    pub by: Option<Repeat>,
    pub site: Site,
    /// The `module` blocks that lead there, the outermost first.
    pub calls: Vec<Site>,
    /// From the variable, or from the data source that `depends_on` defers.
    pub steps: Vec<Step>,
    /// The other places that stop the same plan, each with its address.
    pub others: Vec<(Name, Site)>,
    /// The other inputs that it takes.
    pub conditions: Vec<Condition>,
    /// A flag that, once it is set, gives the block its instances without the value.
    pub way_round: Option<Name>,
}

#[derive(Debug, Clone)]
pub struct Condition {
    pub variable: Name,
    pub site: Site,
    /// Completes "is": `true`, `"private"`, `set` or `empty`.
    pub state: String,
}

impl InputVerdict {
    pub const ALL: [InputVerdict; 4] =
        [InputVerdict::Works, InputVerdict::Unseen, InputVerdict::MayFail, InputVerdict::Fails];

    pub fn name(self) -> &'static str {
        match self {
            InputVerdict::Works => "works",
            InputVerdict::Unseen => "unseen",
            InputVerdict::MayFail => "may-fail",
            InputVerdict::Fails => "fails",
        }
    }
}
