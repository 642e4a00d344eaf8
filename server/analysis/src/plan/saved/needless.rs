//! Decides whether an unknown value in a saved plan is expected to turn out as it is stored.

use foreplan_value::{Marks, PlannedEvent, Trail};

use crate::{Argument, Plan, ResourceInstance, SavedAction};

/// Why a replacement is unnecessary.
pub enum NeedlessReplacement<'a> {
    /// An unknown value that forces it, with the path of that argument.
    Argument(&'a Argument, String, Trail),
    /// `replace_triggered_by` fires.
    Trigger(&'a Trail),
}

impl Plan {
    /// Whether nothing that the value is made from really changes.
    pub fn stays_the_same(&self, trail: &Trail) -> bool {
        trail.has(Marks::NEEDLESSLY_UNKNOWN)
            && !trail.has(Marks::CHANGES | Marks::IMPURE)
            && trail.causes(Marks::SOURCE).is_disjoint(&self.changed_sources.suspects)
    }

    /// None unless everything that forces the replacement is unknown and stays the same.
    pub fn needless_replacement<'a>(&self, instance: &'a ResourceInstance) -> Option<NeedlessReplacement<'a>> {
        let saved = &instance.saved.as_ref().filter(|it| it.instance.action == SavedAction::Replace)?.instance;
        if matches!(saved.replacement_request(), Some(PlannedEvent::Tainted | PlannedEvent::Requested)) {
            return None;
        }
        let reasons = &instance.changes.trigger_reasons;
        let mut found = match saved.replacement_request() == Some(PlannedEvent::Triggered) {
            true => Some(self.stays_the_same(reasons).then_some(NeedlessReplacement::Trigger(reasons))?),
            false => None,
        };
        for path in &saved.replace_paths {
            let [before, after] = [saved.before(), saved.after()].map(|object| object.at(path));
            let (mut trail, mut unknown) = (Trail::EMPTY, None);
            instance.config.for_each_leaf(None, &mut |leaf| {
                if leaf.is_on(path) {
                    trail = trail.join(&leaf.trail());
                    if unknown.is_none() && leaf.marks().contains(Marks::NEEDLESSLY_UNKNOWN) {
                        unknown = Some((leaf.argument, leaf.name(), leaf.trail()));
                    }
                }
            });
            if !after.holds_unknown() || before.is_empty() || after.differs_from(before) || !self.stays_the_same(&trail)
            {
                return None;
            }
            found =
                found.or(unknown.map(|(argument, name, trail)| NeedlessReplacement::Argument(argument, name, trail)));
        }
        found
    }
}
