//! Sets of releases, by the numbers that a history gave them.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// Releases are numbered in the order in which they were added, which is mostly that of neighbours, so a set is a few
/// runs.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Releases(Vec<Range<u16>>);

impl Releases {
    pub fn add(&mut self, number: u16) {
        self.0.insert(self.0.partition_point(|run| run.start <= number), number..number + 1);
        self.0.dedup_by(|next, run| {
            let touches = next.start <= run.end;
            if touches {
                run.end = run.end.max(next.end);
            }
            touches
        });
    }

    pub fn contains(&self, number: u16) -> bool {
        self.0.iter().any(|run| run.contains(&number))
    }
}

#[cfg(test)]
mod tests {
    use super::Releases;

    #[test]
    fn releases_can_be_added_in_any_order() {
        let mut releases = Releases::default();
        [7, 2, 0, 1, 1, 5].into_iter().for_each(|number| releases.add(number));
        assert_eq!(releases.0, [0..3, 5..6, 7..8]);
    }
}
