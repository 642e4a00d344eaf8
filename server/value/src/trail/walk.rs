//! Reading a trail: its origins, and the ways from them.

use rustc_hash::FxHashSet;

use super::{Event, Link, Marks, Node, Site, Step, Trail};

/// Equal for the same origin in any trail.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct CauseId(u64);

/// One way from an origin to the value, the origin first.
#[derive(Debug, Clone)]
pub struct Route<'a> {
    pub cause: CauseId,
    pub steps: Vec<&'a Step>,
}

impl<'a> Route<'a> {
    pub fn origin(&self) -> &'a Step {
        self.steps[0]
    }

    pub fn events(&self) -> impl DoubleEndedIterator<Item = &'a Event> + use<'_, 'a> {
        self.steps.iter().map(|step| &step.event)
    }
}

impl Trail {
    /// The origins that bear any of `marks`.
    pub fn causes(&self, marks: Marks) -> FxHashSet<CauseId> {
        let mut causes = FxHashSet::default();
        self.walk(marks, |node, _| {
            if let Link::Origin(_) = node.link {
                causes.insert(CauseId(node.cause()));
            }
        });
        causes
    }

    /// One route from each origin that bears any of `marks`, in the order in which the value was put together.
    pub fn routes(&self, marks: Marks) -> Vec<Route<'_>> {
        let mut routes = Vec::new();
        let mut seen = FxHashSet::default();
        self.walk(marks, |node, hops| {
            if let Link::Origin(origin) = &node.link
                && let cause = CauseId(node.cause())
                && seen.insert(cause)
            {
                let steps = std::iter::once(&**origin).chain(hops.iter().rev().copied()).collect();
                routes.push(Route { cause, steps });
            }
        });
        routes
    }

    /// One route from each origin whose way leads through a step at `site`.
    pub fn routes_through(&self, marks: Marks, site: Site) -> Vec<Route<'_>> {
        let mut routes = Vec::new();
        self.walk(marks, |node, hops| {
            if let Link::Hop(step, before) = &node.link
                && step.site == site
            {
                for mut route in before.routes(marks) {
                    route.steps.extend(std::iter::once(&**step).chain(hops.iter().rev().copied()));
                    routes.push(route);
                }
            }
        });
        routes
    }

    /// Every step on any way that bears one of `marks`.
    pub fn steps(&self, marks: Marks) -> Vec<&Step> {
        let mut steps = Vec::new();
        self.walk(marks, |node, _| match &node.link {
            Link::Origin(step) => steps.push(&**step),
            Link::Hop(step, _) => steps.push(step),
            _ => {}
        });
        steps
    }

    /// Visits each node once for each set of marks that it is asked for, with the hops that lead from it to the value.
    fn walk<'a>(&'a self, marks: Marks, mut visit: impl FnMut(&'a Node, &[&'a Step])) {
        let mut seen = FxHashSet::default();
        let mut hops = Vec::new();
        let mut pending = vec![(self, marks, 0)];
        while let Some((trail, marks, depth)) = pending.pop() {
            let Some(node) = trail.0.as_deref() else { continue };
            let marks = marks & node.marks;
            if marks.is_empty() || !seen.insert((node.hash, marks)) {
                continue;
            }
            hops.truncate(depth);
            visit(node, &hops);
            match &node.link {
                Link::Origin(_) => {}
                Link::Hop(step, before) => {
                    hops.push(&**step);
                    pending.push((before, marks, depth + 1));
                }
                Link::Join(left, right) => pending.extend([(right, marks, depth), (left, marks, depth)]),
                Link::Filter(before) => pending.push((before, marks, depth)),
                Link::Recast(from, before) => pending.push((before, *from, depth)),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use foreplan_syntax::NodeId;

    use crate::trail::*;

    fn step(name: &str) -> Step {
        Step { site: Site { file: FileId(0), node: NodeId(0) }, event: Event::Local { name: name.into() } }
    }

    fn origin(marks: Marks, name: &str) -> Trail {
        Trail::origin(marks, step(name).site, step(name).event)
    }

    #[test]
    fn a_route_holds_only_its_own_hops() {
        let left = origin(Marks::UNKNOWN, "a").hop(&step("via"));
        let trail = left.join(&origin(Marks::UNKNOWN, "b")).hop(&step("last"));
        let routes: Vec<Vec<Step>> =
            trail.routes(Marks::UNKNOWN).iter().map(|route| route.steps.iter().copied().cloned().collect()).collect();
        assert_eq!(routes, [vec![step("a"), step("via"), step("last")], vec![step("b"), step("last")]]);
    }

    #[test]
    fn a_recast_keeps_the_cause_and_a_filter_hides_it() {
        let change = origin(Marks::CHANGES, "a");
        let trail = change.recast(Marks::CHANGES, Marks::STALE).join(&origin(Marks::CHANGES, "b"));
        assert_eq!(trail.causes(Marks::STALE), change.causes(Marks::CHANGES));
        assert!(trail.causes(Marks::CHANGES).is_disjoint(&change.causes(Marks::CHANGES)));
        assert!(trail.without(Marks::STALE).causes(Marks::STALE).is_empty());
    }

    #[test]
    fn a_trail_deeper_than_the_stack_is_walked_and_dropped() {
        let trail = (0..200_000).fold(origin(Marks::UNKNOWN, "a"), |trail, _| trail.hop(&step("next")));
        assert_eq!(trail.routes(Marks::UNKNOWN)[0].steps.len(), 200_001);
    }
}
