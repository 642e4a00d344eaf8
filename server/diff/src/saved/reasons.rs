//! Turns the trail of an action into a chain of reasons.

use foreplan_analysis::{SavedAction, SavedInstance};
use foreplan_rules::{planned_clause, root_cause_clause};
use foreplan_syntax::Name;
use foreplan_value::{Change, Event, Marks, PlannedEvent, Route, Site, Step, Trail, Wait};

use super::{CauseKind, Chain, PlanExplainer, Reason};

/// At the end of a chain of `depends_on`, every change in the root is a cause.
const MAX_ROUTES: usize = 16;
const MAX_CAUSES: usize = 4;

impl PlanExplainer<'_> {
    /// One chain for each root cause. Those that really change a value come before those that only delay a read.
    pub(super) fn chains_of(&self, saved: &SavedInstance, cause: &Trail) -> Vec<Chain> {
        let own = saved.address.without_keys().to_string();
        let mut routes: Vec<Route> = cause.each_route(Marks::PLANNED).take(MAX_ROUTES).collect();
        routes.sort_by_key(|route| {
            let is_unknown =
                |event: &Event| matches!(event, Event::Change(Change::Planned { event: PlannedEvent::Unknown(_), .. }));
            let is_untraced =
                matches!(route.origin().event, Event::Change(Change::Planned { event: PlannedEvent::Untraced, .. }));
            (is_untraced, route.events().any(|it| matches!(it, Event::Waits { .. })), route.events().any(is_unknown))
        });
        let mut chains: Vec<Chain> = Vec::new();
        for chain in routes.iter().filter_map(|route| self.chain(&own, route)) {
            if chains.len() < MAX_CAUSES && chains.iter().all(|(known, _)| known.last() != chain.0.last()) {
                chains.push(chain);
            }
        }
        chains
    }

    pub(super) fn chain(&self, own: &str, route: &Route) -> Option<Chain> {
        let (origin, steps) = route.steps.split_first()?;
        let mut reasons: Vec<Reason> =
            steps.iter().rev().filter_map(|step| Some(self.reason(clause(own, step)?, step.site))).collect();
        reasons.push(self.reason(root_cause_clause(origin)?, origin.site));
        let source = self.plan.source_behind(origin).ok();
        reasons.extend(source.and_then(|step| Some(self.reason(root_cause_clause(step)?, step.site))));
        reasons.dedup_by(|later, first| later.clause == first.clause);
        Some((reasons, kind_of(&source.unwrap_or(origin).event)))
    }

    /// What the first changed argument is made from, if the plan does not show which of those has changed.
    pub(super) fn possible_causes(&self, cause: &Trail) -> Vec<Reason> {
        let route = cause.each_route(Marks::PLANNED).next();
        let suspects = route.and_then(|route| self.plan.source_behind(route.origin()).err()).unwrap_or_default();
        let reason = |step: &Step| Some(self.reason(root_cause_clause(step)?, step.site));
        suspects.iter().filter_map(reason).take(MAX_CAUSES).collect()
    }

    pub(super) fn reason(&self, clause: String, site: Site) -> Reason {
        Reason { clause, location: self.store.locate(site).map(|place| place.as_written().first_line()) }
    }

    /// What the plan alone says, for an instance in a module that is not available.
    pub(super) fn chain_without_source(&self, saved: &SavedInstance) -> Chain {
        let field = saved.replacing_fields().first().map(|name| saved.change_at(&[(*name).into()]));
        let event = saved.replacement_request().unwrap_or(match saved.action {
            SavedAction::Create => PlannedEvent::Created,
            SavedAction::Read => PlannedEvent::Untraced,
            _ => field.unwrap_or(PlannedEvent::Changed),
        });
        let address = Name::from(saved.address.without_keys().to_string());
        let reason = Reason { clause: planned_clause(&address, &event), location: self.nearest_block(saved) };
        (vec![reason], kind_of(&Event::Change(Change::Planned { address, event })))
    }
}

/// None for a step that only passes the value on.
fn clause(own: &str, step: &Step) -> Option<String> {
    Some(match &step.event {
        Event::Change(Change::Planned { address, event: PlannedEvent::Unknown(name) }) if address == own => {
            format!("its `{name}` is not known until apply")
        }
        Event::Change(Change::Planned { address, event: PlannedEvent::Differs(name) }) if address == own => {
            format!("its `{name}` changes")
        }
        Event::Change(Change::Planned { address, event }) => planned_clause(address, event),
        Event::Replaced { address, .. } => format!("`{address}` is replaced"),
        Event::Recomputed { address, attribute } => {
            format!("the provider recomputes `{attribute}` when it updates `{address}`")
        }
        Event::ReadLate { address, .. } if address != own => format!("`{address}` is read during the apply"),
        Event::Waits { reason, holder, target } => match reason {
            Wait::ModuleDependsOn => format!("`depends_on` makes the data sources in `{holder}` wait for `{target}`"),
            Wait::DependsOn => format!("`depends_on` makes `{holder}` wait for `{target}`"),
            Wait::Reference => format!("`{holder}` refers to `{target}`"),
            Wait::Condition => format!("a condition makes `{holder}` wait for everything that it depends on"),
        },
        _ => return None,
    })
}

fn kind_of(origin: &Event) -> CauseKind {
    match origin {
        Event::Change(Change::Planned { event, .. }) => match event {
            PlannedEvent::Created
            | PlannedEvent::GainsInstance
            | PlannedEvent::LosesInstance
            | PlannedEvent::Differs(_) => CauseKind::Edit,
            PlannedEvent::DeletedOutside | PlannedEvent::Drifted(_) => CauseKind::Drift,
            PlannedEvent::Tainted | PlannedEvent::Requested => CauseKind::Operation,
            PlannedEvent::Triggered
            | PlannedEvent::Unknown(_)
            | PlannedEvent::Changed
            | PlannedEvent::ChangesInside
            | PlannedEvent::Untraced => CauseKind::Unknown,
        },
        Event::ReadLate { .. } => CauseKind::DataSource,
        Event::Impure { .. } => CauseKind::ImpureFunction,
        _ => CauseKind::Edit,
    }
}
