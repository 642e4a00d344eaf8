//! Reading a trail: its origins, and the routes from them.

use rustc_hash::FxHashSet;

use super::{Event, Marks, Site, Step, Trail, TrailLink, TrailNode};

/// Equal for the same origin in any trail.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct CauseId(u64);

/// One path from an origin to the value, the origin first.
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
    /// The origins that carry any of `marks`.
    pub fn causes(&self, marks: Marks) -> FxHashSet<CauseId> {
        let mut causes = FxHashSet::default();
        self.walk(marks, |node, _| {
            if let TrailLink::Origin(_) = node.link {
                causes.insert(CauseId(node.cause()));
            }
        });
        causes
    }

    /// The first step of each route. It walks no further than it is asked to.
    pub fn origins(&self, marks: Marks) -> impl Iterator<Item = &Step> {
        let mut walk = Walk::new(self, marks);
        std::iter::from_fn(move || walk.next(|_| true)).filter_map(|node| match &node.link {
            TrailLink::Origin(step) => Some(&**step),
            _ => None,
        })
    }

    /// One route from each origin that carries any of `marks`, in the order in which the value was put together.
    pub fn routes(&self, marks: Marks) -> Vec<Route<'_>> {
        self.each_route(marks).collect()
    }

    /// Like [`routes`](Self::routes), but it walks no further than it is asked to.
    pub fn each_route(&self, marks: Marks) -> impl Iterator<Item = Route<'_>> {
        let (mut walk, mut seen) = (Walk::new(self, marks), FxHashSet::default());
        std::iter::from_fn(move || {
            loop {
                if let node @ TrailNode { link: TrailLink::Origin(origin), .. } = walk.next(|_| true)?
                    && let cause = CauseId(node.cause())
                    && seen.insert(cause)
                {
                    let steps = std::iter::once(&**origin).chain(walk.hops.iter().rev().copied()).collect();
                    return Some(Route { cause, steps });
                }
            }
        })
    }

    /// One route from each origin that leads through a step at `site`.
    pub fn routes_through(&self, marks: Marks, site: Site) -> Vec<Route<'_>> {
        let mut routes = Vec::new();
        self.walk(marks, |node, hops| {
            if let TrailLink::Hop(step, before) = &node.link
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

    /// Every step on any route that carries one of `marks`.
    pub fn steps(&self, marks: Marks) -> Vec<&Step> {
        self.steps_back_to(marks, |_| false)
    }

    /// Like [`steps`](Self::steps), without those that come before one that `is_first`.
    pub fn steps_back_to(&self, marks: Marks, is_first: impl Fn(&Step) -> bool) -> Vec<&Step> {
        let (mut walk, mut steps) = (Walk::new(self, marks), Vec::new());
        while let Some(node) = walk.next(|step| !is_first(step)) {
            match &node.link {
                TrailLink::Origin(step) => steps.push(&**step),
                TrailLink::Hop(step, _) => steps.push(step),
                _ => {}
            }
        }
        steps
    }

    /// Visits each node with the hops that lead from it to the value.
    fn walk<'a>(&'a self, marks: Marks, mut visit: impl FnMut(&'a TrailNode, &[&'a Step])) {
        let mut walk = Walk::new(self, marks);
        while let Some(node) = walk.next(|_| true) {
            visit(node, &walk.hops);
        }
    }
}

/// Visits each node once for each set of marks that it is asked for.
struct Walk<'a> {
    /// The hops that lead from the latest node to the value.
    hops: Vec<&'a Step>,
    /// Each with how many of `hops` lie above it, and the one that lies right above it.
    pending: Vec<(&'a Trail, Marks, usize, Option<&'a Step>)>,
    seen: FxHashSet<(u64, Marks)>,
}

impl<'a> Walk<'a> {
    fn new(trail: &'a Trail, marks: Marks) -> Self {
        Walk { hops: Vec::new(), pending: vec![(trail, marks, 0, None)], seen: FxHashSet::default() }
    }

    fn next(&mut self, goes_past: impl Fn(&Step) -> bool) -> Option<&'a TrailNode> {
        loop {
            let (trail, marks, depth, hop) = self.pending.pop()?;
            let Some(node) = trail.0.as_deref() else { continue };
            let marks = marks & node.marks;
            if marks.is_empty() || !self.seen.insert((node.hash, marks)) {
                continue;
            }
            self.hops.truncate(depth);
            self.hops.extend(hop);
            let depth = self.hops.len();
            match &node.link {
                TrailLink::Hop(step, before) if goes_past(step) => {
                    self.pending.push((before, marks, depth, Some(step)))
                }
                TrailLink::Origin(_) | TrailLink::Hop(..) => {}
                TrailLink::Join(left, right) => {
                    self.pending.extend([(right, marks, depth, None), (left, marks, depth, None)])
                }
                TrailLink::Filter(before) => self.pending.push((before, marks, depth, None)),
                TrailLink::Recast(from, before) => self.pending.push((before, *from, depth, None)),
                TrailLink::Condition(before) => {
                    self.pending.extend(marks.contains(Marks::BY_DEFAULT).then_some((
                        before,
                        Marks::DEFAULT,
                        depth,
                        None,
                    )));
                    self.pending.push((before, marks, depth, None));
                }
            }
            return Some(node);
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
    fn a_condition_turns_a_default_into_a_reason_for_the_choice() {
        let (default, unknown) = (origin(Marks::DEFAULT, "a"), origin(Marks::UNKNOWN, "b"));
        let choice = default.join(&unknown).join(&origin(Marks::CHANGES, "c")).as_condition();
        assert_eq!(choice.marks(), Marks::BY_DEFAULT | Marks::UNKNOWN);
        assert_eq!(choice.steps(Marks::BY_DEFAULT), [&step("a")]);
        assert_eq!(choice.steps(Marks::all()), [&step("b"), &step("a")]);
    }

    #[test]
    fn joining_a_part_again_adds_no_node() {
        let (first, second) = (origin(Marks::UNKNOWN, "a"), origin(Marks::UNKNOWN, "b"));
        let both = first.join(&second);
        assert_eq!(
            [both.join(&first), both.join(&second), first.join(&both)],
            [both.clone(), both.clone(), both.clone()]
        );
        assert_eq!(second.join(&both).steps(Marks::UNKNOWN), [&step("b"), &step("a")]);
    }

    #[test]
    fn equal_trails_share_their_nodes() {
        let [first, second, other] = ["a", "a", "b"].map(|name| origin(Marks::UNKNOWN, name).0.unwrap());
        assert!(NodeRef::ptr_eq(&first, &second) && !NodeRef::ptr_eq(&first, &other));
    }

    #[test]
    fn a_trail_deeper_than_the_stack_is_walked_and_dropped() {
        let trail = (0..200_000).fold(origin(Marks::UNKNOWN, "a"), |trail, _| trail.hop(&step("next")));
        assert_eq!(trail.routes(Marks::UNKNOWN)[0].steps.len(), 200_001);
    }
}
