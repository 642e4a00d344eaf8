//! When a data source is read.

use foreplan_value::{Marks, Trail};

use super::Config;
use super::evaluator::Evaluator;

/// Each holds the trail of the results.
#[derive(Debug, Clone)]
pub(super) enum Read {
    AtPlan(Trail),
    Deferred(Trail),
    /// An argument may or may not be known.
    Undecided(Trail),
}

impl Evaluator<'_> {
    pub(super) fn read(&self, config: &Config, waits: &Trail) -> Read {
        let kept = Marks::UNKNOWN | Marks::IMPURE | Marks::ASSUMED | Marks::BY_DEFAULT;
        let kept = if self.context.state.is_some() { kept | super::EDITED } else { kept };
        let waited = Some(waits.clone()).filter(|waits| waits.has(Marks::UNKNOWN));
        match (config.unknowns(), waited) {
            (Some(argument), Some(waited)) if !(argument.has(Marks::ASSUMED) && waited.has(Marks::ASSUMED)) => {
                return Read::Deferred(argument.join(&waited).only(kept - Marks::ASSUMED));
            }
            (None, None) => {}
            (argument, waited) => return Read::Deferred(argument.iter().chain(&waited).collect::<Trail>().only(kept)),
        }
        let mut is_unseen = config.damaged;
        config.for_each_leaf(None, &mut |leaf| is_unseen |= leaf.argument.value.holds_unseen());
        let trail = config.trail().without(Marks::HIDDEN | Marks::MISPLANNED | Marks::OF_THE_WHOLE).join(waits);
        if is_unseen { Read::Undecided(trail) } else { Read::AtPlan(trail.without(Marks::UNKNOWN)) }
    }
}
