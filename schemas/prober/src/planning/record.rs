//! What was observed of one resource type.

use std::collections::{BTreeMap, BTreeSet};

use foreplan_schemas::Sdk;
use serde::{Deserialize, Serialize};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Record {
    pub resource: String,
    pub sdk: Sdk,
    /// By path, what create plans held there when it was left out.
    pub unset: BTreeMap<String, Unset>,
    /// By the path of the argument that changed.
    pub changes: BTreeMap<String, Changes>,
    /// Why an argument has no answer, for whoever improves the guesses.
    pub refusals: BTreeMap<String, String>,
    pub calls: usize,
    pub crashes: usize,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Unset {
    /// No more than two, which is enough to show that it varies.
    pub seen: Vec<Planned>,
    /// Seen with the first samples of the required arguments, and with others.
    pub under_first: bool,
    pub under_second: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Planned {
    Unknown,
    PartlyUnknown,
    Json(String),
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Changes {
    pub known: BTreeSet<Outcome>,
    pub unknown: BTreeSet<Outcome>,
    /// What every update in place to a known value turned unknown. `None` if there was no such update.
    pub unsettles: Option<BTreeSet<String>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Outcome {
    /// The plan keeps the old value.
    Ignored,
    Updates,
    /// Only because another argument, which was left out, changes with it.
    ReplacesThroughAnother,
    Replaces,
}

impl Record {
    /// Whether a change to a known value has shown in a plan.
    pub fn answers(&self, path: &str) -> bool {
        self.changes.get(path).is_some_and(|changes| changes.known.iter().any(|outcome| *outcome != Outcome::Ignored))
    }

    /// Whether the changes so far have had different outcomes.
    pub fn is_uncertain(&self, path: &str) -> bool {
        self.changes.get(path).is_some_and(|changes| changes.known.union(&changes.unknown).count() > 1)
    }
}
