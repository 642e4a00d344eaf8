//! Picks the route to show, from all the routes by which a value came about.

use foreplan_analysis::{possible_unknowns, unknowns};
use foreplan_value::{Change, Event, Marks, Route, Site, Trail, Value};

/// The trail of what is unknown in a value, or else of what an undecided condition may make so.
pub fn unknown_parts(value: &Value, site: Site) -> Option<Trail> {
    unknowns(value, site).or_else(|| possible_unknowns(value))
}

/// A deferred read is shown only if nothing else is unknown, because fixing it would not be enough otherwise.
pub fn unknown_route(trail: &Trail) -> Option<Route<'_>> {
    let is_undecided = |route: &Route| route.events().any(|event| *event == Event::Undecided);
    trail
        .routes(Marks::UNKNOWN)
        .into_iter()
        .min_by_key(|route| (is_undecided(route), matches!(route.origin().event, Event::Waits { .. })))
}

/// The route of the most ordinary change.
pub fn best_change<'a>(routes: impl Iterator<Item = Route<'a>>) -> Option<Route<'a>> {
    routes.min_by_key(|route| {
        let is_undecided = route.events().any(|event| *event == Event::Undecided);
        let replaces = route.events().any(|event| matches!(event, Event::Replaced { .. }));
        let rank = match &route.origin().event {
            Event::Impure { .. } => 0,
            Event::Change(Change::Retag { .. }) => 1,
            Event::Change(Change::Variable(_) | Change::File(_)) => 2,
            Event::Change(Change::Edit { .. }) => 3,
            Event::Change(Change::Grow { .. }) => 4,
            _ => 5,
        };
        (is_undecided, replaces, rank)
    })
}
