//! How a value came about: a shared, append-only graph of steps.
//!
//! Adding to a trail costs one node. The sets of changes under which a value turns unknown, is stale or really
//! changes are not stored: a rule that needs one walks the graph, guided by the [`Marks`] on each node.

mod assumption;
mod event;
mod recent;
mod walk;

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHasher};

pub use assumption::ValueAssumption;
pub use event::{Change, Event, FileId, Loss, Misplan, PlannedEvent, Site, Step, Wait};
pub use walk::{CauseId, Route};

bitflags::bitflags! {
    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
    pub struct Marks: u32 {
        /// Why the value is unknown. On a value that may be unknown: why it may be.
        const UNKNOWN = 1;
        /// It turns unknown under the changes at the origins.
        const TURNS_UNKNOWN = 1 << 1;
        /// It turns unknown for a reason that need not change it. Always comes with `TURNS_UNKNOWN`.
        const NEEDLESSLY_UNKNOWN = 1 << 2;
        /// It is planned with a value that the apply changes.
        const STALE = 1 << 3;
        /// It really changes under the changes at the origins.
        const CHANGES = 1 << 4;
        /// It differs from one plan to the next.
        const IMPURE = 1 << 5;
        const MISPLANNED = 1 << 6;
        const SENSITIVE = 1 << 7;
        /// It is made from the default of a root variable.
        const DEFAULT = 1 << 8;
        const ASSUMED = 1 << 9;
        /// It is computed from a file on disk.
        const FILE = 1 << 10;
        /// It is computed from all the instances of a repeated block.
        const ALL_INSTANCES = 1 << 11;
        /// It is computed from a whole resource object.
        const WHOLE_OBJECT = 1 << 12;
        /// It was chosen by a condition that depends on the default of a root variable.
        const BY_DEFAULT = 1 << 13;
        /// It is made from the local, resource or data source at the origin.
        const SOURCE = 1 << 14;
        /// A part of it is undetermined because a limit was reached.
        const PAST_LIMIT = 1 << 15;
        /// It is used or named as a secret, although Terraform does not mark it sensitive. This only affects output.
        const SECRET = 1 << 16;
        /// In a saved plan: the action of a resource makes it differ from the stored value, or makes it unknown.
        const PLANNED = 1 << 17;
        /// It comes from the state of another root, which is assumed to match the configuration of that root.
        const OTHER_STATE = 1 << 20;

        /// The marks whose route is shown to the user, so that each step is worth a node.
        const TRACED = Self::UNKNOWN.bits() | Self::TURNS_UNKNOWN.bits() | Self::STALE.bits() | Self::IMPURE.bits()
            | Self::MISPLANNED.bits() | Self::PLANNED.bits();
        /// A value with one of these marks is never printed.
        const HIDDEN = Self::SENSITIVE.bits() | Self::SECRET.bits();
        /// The marks of a collection that its members do not inherit.
        const OF_THE_WHOLE = Self::ALL_INSTANCES.bits() | Self::WHOLE_OBJECT.bits();
    }
}

/// Where a value came from, as far as a finding may need to explain it. Cheap to clone and to join.
#[derive(Clone, Default)]
pub struct Trail(Option<NodeRef>);

/// Without a weak count, a node fits in 48 bytes.
type NodeRef = triomphe::Arc<TrailNode>;

struct TrailNode {
    marks: Marks,
    /// Covers everything beneath, so that trails can be compared without a walk.
    hash: u64,
    link: TrailLink,
}

#[derive(PartialEq)]
enum TrailLink {
    // A step is four times the size of the rest, and most nodes are joins.
    Origin(Box<Step>),
    Hop(Arc<Step>, Trail),
    Join(Trail, Trail),
    /// Only the node's own marks pass.
    Filter(Trail),
    /// The origins beneath that carry these marks carry the node's own from here on.
    Recast(Marks, Trail),
    /// A filter, joined with a recast from [`Marks::DEFAULT`] to [`Marks::BY_DEFAULT`]. Most conditions need both.
    Condition(Trail),
}

impl Trail {
    pub const EMPTY: Trail = Trail(None);

    pub fn origin(marks: Marks, site: Site, event: Event) -> Trail {
        Trail::node(marks, TrailLink::Origin(Box::new(Step { site, event })))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn marks(&self) -> Marks {
        self.0.as_ref().map_or(Marks::empty(), |node| node.marks)
    }

    pub fn has(&self, marks: Marks) -> bool {
        self.marks().intersects(marks)
    }

    /// Records a step, if the trail is one that may be shown.
    #[must_use]
    pub fn hop(&self, step: &Step) -> Trail {
        if self.has(Marks::TRACED) { self.through(Arc::new(step.clone())) } else { self.clone() }
    }

    pub(crate) fn through(&self, step: Arc<Step>) -> Trail {
        Trail::node(self.marks(), TrailLink::Hop(step, self.clone()))
    }

    #[must_use]
    pub fn join(&self, other: &Trail) -> Trail {
        match (&self.0, &other.0) {
            (_, None) => self.clone(),
            (None, _) => other.clone(),
            (Some(left), Some(right)) if left.hash == right.hash => self.clone(),
            // A walk visits each node once, so these would give the same routes in the same order.
            (Some(left), _) if matches!(&left.link, TrailLink::Join(first, second) if second == other || first == other) => {
                self.clone()
            }
            (_, Some(right)) if matches!(&right.link, TrailLink::Join(first, _) if first == self) => other.clone(),
            _ => Trail::node(self.marks() | other.marks(), TrailLink::Join(self.clone(), other.clone())),
        }
    }

    #[must_use]
    pub fn only(&self, marks: Marks) -> Trail {
        if marks.contains(self.marks()) {
            return self.clone();
        }
        Trail::node(self.marks() & marks, TrailLink::Filter(self.clone()))
    }

    #[must_use]
    pub fn without(&self, marks: Marks) -> Trail {
        self.only(!marks)
    }

    /// A trail that carries `into` under each origin that carries `from` in this one.
    #[must_use]
    pub fn recast(&self, from: Marks, into: Marks) -> Trail {
        if self.has(from) { Trail::node(into, TrailLink::Recast(from, self.clone())) } else { Trail::EMPTY }
    }

    /// The trail that a choice made on this value passes on to the chosen result. Conditions are assumed not to change,
    /// so a plain change of the condition does not count as a change of the result.
    #[must_use]
    pub fn as_condition(&self) -> Trail {
        let mut dropped = Marks::DEFAULT | Marks::SOURCE | Marks::SECRET;
        if !self.has(Marks::TURNS_UNKNOWN | Marks::STALE) {
            dropped |= Marks::CHANGES;
        }
        match self.has(Marks::DEFAULT) {
            true => Trail::node((self.marks() - dropped) | Marks::BY_DEFAULT, TrailLink::Condition(self.clone())),
            false => self.without(dropped),
        }
    }

    fn node(marks: Marks, link: TrailLink) -> Trail {
        if marks.is_empty() {
            return Trail::EMPTY;
        }
        let mut hasher = FxHasher::default();
        marks.hash(&mut hasher);
        match &link {
            TrailLink::Origin(step) => (1u8, step).hash(&mut hasher),
            TrailLink::Hop(step, before) => (2u8, step, before).hash(&mut hasher),
            TrailLink::Join(left, right) => (3u8, left, right).hash(&mut hasher),
            TrailLink::Filter(before) => (4u8, before).hash(&mut hasher),
            TrailLink::Recast(from, before) => (5u8, from, before).hash(&mut hasher),
            TrailLink::Condition(before) => (6u8, before).hash(&mut hasher),
        }
        Trail(Some(recent::shared(marks, scramble(hasher.finish()), link)))
    }
}

impl TrailNode {
    /// Identifies an origin. A file that is read in two places still changes only once.
    fn cause(&self) -> u64 {
        match &self.link {
            TrailLink::Origin(step) if let Event::Change(change) = &step.event => {
                scramble(FxBuildHasher.hash_one((self.marks, change)))
            }
            _ => self.hash,
        }
    }
}

/// FxHash is close to linear, which would let differently shaped graphs over the same nodes collide.
fn scramble(hash: u64) -> u64 {
    let product = u128::from(hash ^ 0x2d35_8dcc_aa6c_78a5) * u128::from(hash.rotate_left(32) ^ 0x8bb8_4b93_962e_acc9);
    (product >> 64) as u64 ^ product as u64
}

impl PartialEq for Trail {
    fn eq(&self, other: &Trail) -> bool {
        self.0.as_ref().map(|node| node.hash) == other.0.as_ref().map(|node| node.hash)
    }
}

impl Eq for Trail {}

impl Hash for Trail {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.as_ref().map_or(0, |node| node.hash));
    }
}

impl std::fmt::Debug for Trail {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Trail({:?})", self.marks())
    }
}

impl<T: std::borrow::Borrow<Trail>> FromIterator<T> for Trail {
    fn from_iter<I: IntoIterator<Item = T>>(trails: I) -> Trail {
        trails.into_iter().fold(Trail::EMPTY, |joined, trail| joined.join(trail.borrow()))
    }
}

/// A trail can be far deeper than the stack, so it is taken apart in a loop.
impl Drop for TrailNode {
    fn drop(&mut self) {
        let mut orphans = Vec::new();
        self.link.release(&mut orphans);
        while let Some(mut node) = orphans.pop() {
            node.link.release(&mut orphans);
        }
    }
}

impl TrailLink {
    fn release(&mut self, orphans: &mut Vec<TrailNode>) {
        let mut take = |trail: &mut Trail| {
            // An origin has nothing beneath it, and most trails end so soon that the list is never allocated.
            let node = trail.0.take().filter(|node| !matches!(node.link, TrailLink::Origin(_)));
            if let Some(last_holder) = node.and_then(NodeRef::into_unique).map(triomphe::UniqueArc::into_inner) {
                orphans.push(last_holder);
            }
        };
        match self {
            TrailLink::Origin(_) => {}
            TrailLink::Hop(_, before)
            | TrailLink::Filter(before)
            | TrailLink::Recast(_, before)
            | TrailLink::Condition(before) => take(before),
            TrailLink::Join(left, right) => {
                take(left);
                take(right);
            }
        }
    }
}
