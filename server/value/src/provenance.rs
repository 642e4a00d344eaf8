//! The trails in a value, taken together.

use std::cell::LazyCell;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use crate::{Event, Kind, Loss, Marks, Site, Step, Trail, Value};

/// The marks that say a value is unknown in one of the two plans.
pub(crate) const UNKNOWN_IN_A_PLAN: Marks = Marks::UNKNOWN.union(Marks::TURNS_UNKNOWN).union(Marks::NEEDLESSLY_UNKNOWN);

impl Trail {
    /// The trail for a known result that was worked out from an unknown.
    pub(crate) fn settled(&self) -> Trail {
        if self.has(Marks::UNKNOWN) { self.without(Marks::UNKNOWN | Marks::IMPURE) } else { self.clone() }
    }

    pub(crate) fn lost(&self, site: Site, loss: impl FnOnce() -> Loss) -> Trail {
        if self.has(UNKNOWN_IN_A_PLAN) { self.hop(&Step { site, event: Event::Lost(loss()) }) } else { self.clone() }
    }

    pub(crate) fn undecided(&self, site: Site) -> Trail {
        self.hop(&Step { site, event: Event::Undecided })
    }
}

impl Value {
    /// Joins `trail` to the top-level trail.
    #[must_use]
    pub fn with(mut self, trail: &Trail) -> Value {
        if !trail.is_empty() {
            self.trail = self.trail.join(trail);
        }
        self
    }

    pub fn deep_trail(&self) -> Trail {
        self.trail.join(&self.members_trail())
    }

    /// The trails below the top level. A collection keeps the result, since a loop may ask for it in each iteration.
    pub(crate) fn members_trail(&self) -> Trail {
        let join = || self.children().filter(|child| !child.marks().is_empty()).map(Value::deep_trail).collect();
        let (marks, known) = match &self.kind {
            Kind::Sequence(sequence) => (sequence.summary.marks, &sequence.members_trail),
            Kind::Mapping(mapping) => (mapping.summary.marks, &mapping.members_trail),
            Kind::Opaque(_) => return join(),
            _ => return Trail::EMPTY,
        };
        if marks.is_empty() { Trail::EMPTY } else { known.get_or_init(join).clone() }
    }

    /// The deep trail, for a result that one unknown member makes wholly unknown.
    pub(crate) fn lost_trail(&self, site: Site, loss: impl FnOnce() -> Loss) -> Trail {
        self.trail.join(&self.members_trail().lost(site, loss))
    }

    /// Records the step in every trail that may be shown.
    #[must_use]
    pub fn hop(&self, step: &Step) -> Value {
        let shared = LazyCell::new(|| Arc::new(step.clone()));
        self.map_trails(Marks::TRACED, &mut |trail| trail.through(shared.clone()))
    }

    #[must_use]
    pub fn without_marks(&self, marks: Marks) -> Value {
        self.map_trails(marks, &mut |trail| trail.without(marks))
    }

    /// Changes each trail that has one of `marks`, and shares the parts that have none.
    pub(crate) fn map_trails(&self, marks: Marks, change: &mut dyn FnMut(&Trail) -> Trail) -> Value {
        let below = match &self.kind {
            Kind::Sequence(sequence) => sequence.summary.marks,
            Kind::Mapping(mapping) => mapping.summary.marks,
            Kind::Opaque(_) => self.children().fold(Marks::empty(), |all, child| all | child.marks()),
            _ => Marks::empty(),
        };
        let mut value = if below.intersects(marks) {
            self.map_children(|child| child.map_trails(marks, change))
        } else {
            self.clone()
        };
        if value.trail.has(marks) {
            value.trail = change(&value.trail);
        }
        value
    }

    /// Whether the two are indistinguishable, trails included. Shared parts are not inspected.
    pub fn is_identical(&self, other: &Value) -> bool {
        let is_alike = match (&self.kind, &other.kind) {
            _ if self.trail != other.trail => false,
            (Kind::Sequence(left), Kind::Sequence(right)) if Arc::ptr_eq(left, right) => return true,
            (Kind::Mapping(left), Kind::Mapping(right)) if Arc::ptr_eq(left, right) => return true,
            (Kind::Null(left), Kind::Null(right)) => left == right,
            (Kind::Bool(left), Kind::Bool(right)) => left == right,
            (Kind::Number(left), Kind::Number(right)) => left == right,
            (Kind::String(left), Kind::String(right)) => left == right,
            (Kind::Unknown(left), Kind::Unknown(right)) => left == right,
            (Kind::Sequence(left), Kind::Sequence(right)) => {
                (left.kind(), left.items.len()) == (right.kind(), right.items.len())
                    && (left.kind() == crate::SequenceKind::Tuple || left.ty() == right.ty())
            }
            (Kind::Mapping(left), Kind::Mapping(right)) => {
                left.is_map() == right.is_map()
                    && (!left.is_map() || left.ty() == right.ty())
                    && left.entries.iter().map(|(key, _)| key).eq(right.entries.iter().map(|(key, _)| key))
            }
            (Kind::Opaque(left), Kind::Opaque(right)) => {
                (&left.ty, left.at_plan, left.seen.is_some(), left.typical.is_some(), &left.text)
                    == (&right.ty, right.at_plan, right.seen.is_some(), right.typical.is_some(), &right.text)
            }
            _ => false,
        };
        is_alike && self.children().zip(other.children()).all(|(left, right)| left.is_identical(right))
    }

    /// Feeds everything to the hasher, trails included.
    pub fn fingerprint(&self, hasher: &mut impl Hasher) {
        (std::mem::discriminant(&self.kind), &self.trail).hash(hasher);
        match &self.kind {
            Kind::Null(ty) => ty.hash(hasher),
            Kind::Bool(value) => value.hash(hasher),
            Kind::Number(number) => number.hash(hasher),
            Kind::String(text) => text.hash(hasher),
            Kind::Sequence(sequence) => {
                let ty = (sequence.kind() != crate::SequenceKind::Tuple).then(|| sequence.ty());
                (ty, sequence.items.len()).hash(hasher);
            }
            Kind::Mapping(mapping) => {
                (mapping.is_map().then(|| mapping.ty()), mapping.entries.len()).hash(hasher);
                mapping.entries.iter().for_each(|(key, _)| key.hash(hasher));
            }
            Kind::Unknown(unknown) => unknown.hash(hasher),
            Kind::Opaque(opaque) => {
                (&opaque.ty, opaque.at_plan, opaque.seen.is_some(), opaque.typical.is_some(), &opaque.text).hash(hasher)
            }
        }
        self.children().for_each(|child| child.fingerprint(hasher));
    }
}
