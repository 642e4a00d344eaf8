//! Changes that look ordinary but are not. Their effects are not reported as warnings.

use foreplan_analysis::Changes;
use foreplan_value::{CauseId, Marks};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::context::PlanIndex;

/// A variable that replaces more blocks than this names the environment, and to change it is to build another one.
const MAX_REPLACED: usize = 3;

/// The causes of changes that are rarely made, because of their effect.
#[derive(Default)]
pub struct DisruptiveChanges {
    /// Each replaces a large part of the root.
    pub sweeping: FxHashSet<CauseId>,
    /// Under these the plan stops on a `count` or `for_each`, so nothing else happens.
    pub stopping: FxHashSet<CauseId>,
    /// Some resource changes in every apply.
    pub has_impure_argument: bool,
}

impl DisruptiveChanges {
    pub fn of(create: &PlanIndex, update: &PlanIndex) -> DisruptiveChanges {
        let failing: FxHashSet<_> = (create.blocks())
            .filter(|(_, plan)| plan.repetition.as_ref().is_some_and(|repetition| repetition.unknown.is_some()))
            .map(|(_, plan)| &plan.address)
            .collect();
        let repetitions =
            update.blocks().filter(|(_, plan)| failing.contains(&plan.address)).flat_map(|(_, plan)| &plan.repetition);
        let stopping = repetitions.flat_map(|repetition| repetition.value.trail.causes(Marks::TURNS_UNKNOWN)).collect();

        let mut replaced: FxHashMap<CauseId, FxHashSet<_>> = FxHashMap::default();
        let is_replaced = |changes: &Changes| !changes.replaced.is_empty() && !changes.maybe_replaced.is_empty();
        for subject in update.subjects().filter(|it| is_replaced(&it.instance.changes)) {
            let changes = &subject.instance.changes;
            for cause in
                changes.replaced.causes(Marks::CHANGES).intersection(&changes.maybe_replaced.causes(Marks::CHANGES))
            {
                replaced.entry(*cause).or_default().insert(&subject.plan.address);
            }
        }
        let sweeping =
            replaced.into_iter().filter(|(_, blocks)| blocks.len() > MAX_REPLACED).map(|(cause, _)| cause).collect();
        DisruptiveChanges {
            sweeping,
            stopping,
            has_impure_argument: update.subjects_with(Marks::IMPURE).next().is_some(),
        }
    }
}
