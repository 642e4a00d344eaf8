//! Sets of releases, by the numbers that a history gave them.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// Releases are numbered in the order in which they were added, which is mostly that of neighbours, so a set is a few
/// runs.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Releases(Vec<Range<u16>>);

impl Releases {
    /// Adds a release. `number` must be greater than all numbers in the set.
    pub fn add(&mut self, number: u16) {
        match self.0.last_mut() {
            Some(run) if run.end == number => run.end += 1,
            _ => self.0.push(number..number + 1),
        }
    }

    pub fn contains(&self, number: u16) -> bool {
        self.0.iter().any(|run| run.contains(&number))
    }
}
