//! What the rules ask about a saved plan. In any other plan, the answers leave a rule as it is.

use foreplan_analysis::{Phase, SavedInstance};

use crate::context::{Context, Subject};

impl Context<'_> {
    /// Whether both plans are the evaluation of a saved plan, so that every change in a trail really happens.
    pub fn is_saved(&self) -> bool {
        self.create.plan.phase == Phase::Saved
    }

    /// The subject of a sentence about the apply that creates the resources.
    pub fn first_apply(&self) -> &'static str {
        if self.is_saved() { "The apply" } else { "The first apply" }
    }
}

impl<'a> Subject<'a> {
    pub fn saved(self) -> Option<&'a SavedInstance> {
        self.instance.saved.as_ref().map(|saved| &*saved.instance)
    }

    /// Whether a saved plan leaves the attribute at a path with dots unknown, so that no result can contradict it.
    pub fn is_left_unknown(self, path: &str) -> bool {
        self.saved().is_some_and(|saved| {
            let parts = saved.after().all_at(path);
            !parts.is_empty() && parts.iter().all(|part| part.is_unknown())
        })
    }
}
