//! Unknown values, and what a plan still knows about them.

use std::sync::Arc;

use foreplan_syntax::Name;
use unicode_segmentation::UnicodeSegmentation;

use crate::{Dialect, Kind, Number, TextShape, Trail, Type, Value};

/// A value that is known only after apply, with what the plan still knows about it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Unknown {
    pub ty: Type,
    pub(crate) not_null: bool,
    pub(crate) prefix: Name,
    /// Inclusive bounds: of a number, or of a collection's length.
    pub(crate) bounds: Bounds,
    /// It was computed from something opaque, so the plan may have more of its type or refinements than we do.
    pub(crate) vague: bool,
    /// Only for a string. It is not a refinement, because the plan does not know it.
    pub(crate) text: Option<Arc<TextShape>>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Bounds {
    pub low: Option<Number>,
    pub high: Option<Number>,
}

impl Bounds {
    pub fn lengths(low: usize, high: Option<usize>) -> Bounds {
        Bounds { low: Some((low as i64).into()), high: high.map(|high| (high as i64).into()) }
    }

    pub fn exactly(length: usize) -> Bounds {
        Bounds::lengths(length, Some(length))
    }

    pub fn least_length(&self) -> usize {
        self.low.as_ref().and_then(Number::as_i64).unwrap_or(0) as usize
    }

    pub fn most_length(&self) -> Option<usize> {
        self.high.as_ref().and_then(Number::as_i64).map(|high| high as usize)
    }

    pub fn union(self, other: Bounds) -> Bounds {
        Bounds {
            low: self.low.zip(other.low).map(|(left, right)| left.min(right)),
            high: self.high.zip(other.high).map(|(left, right)| left.max(right)),
        }
    }

    pub fn is_below(&self, other: &Bounds) -> bool {
        self.high.as_ref().zip(other.low.as_ref()).is_some_and(|(high, low)| high < low)
    }
}

impl Unknown {
    pub(crate) fn of(ty: Type) -> Unknown {
        Unknown { ty, not_null: false, prefix: Name::default(), bounds: Bounds::default(), vague: false, text: None }
    }

    pub(crate) fn present(ty: Type) -> Unknown {
        Unknown { not_null: true, ..Unknown::of(ty) }
    }

    /// A string that starts with `text`, without its last character if that could combine with what follows.
    pub(crate) fn starting_with(text: &str) -> Unknown {
        let stands_alone = |last: &str| last.len() == 1 && "-_:;/\\,.(){}[]|?!~ \t@#$%^&*+\"'".contains(last);
        let end = match text.grapheme_indices(true).next_back() {
            Some((start, last)) if !stands_alone(last) => start,
            _ => text.len(),
        };
        Unknown { prefix: text[..end].into(), ..Unknown::present(Type::String) }
    }

    /// Whether the plan cannot tell the two apart.
    pub(crate) fn is_planned_as(&self, other: &Unknown) -> bool {
        (&self.ty, self.not_null, &self.prefix, &self.bounds, self.vague)
            == (&other.ty, other.not_null, &other.prefix, &other.bounds, other.vague)
    }

    /// The value as `dialect` has it. Refinements that leave one possibility make it known.
    pub(crate) fn build(self, dialect: Dialect, trail: Trail) -> Value {
        if !dialect.refines() || self.ty.is_dynamic() {
            let vague = self.vague && self.ty.has_dynamic();
            return Value {
                kind: Kind::Unknown(Arc::new(Unknown { vague, text: self.text, ..Unknown::of(self.ty) })),
                trail,
            };
        }
        let member = |ty: &Type| Unknown { vague: self.vague, ..Unknown::of(ty.clone()) }.build(dialect, trail.clone());
        let most = self.bounds.most_length().filter(|most| self.not_null && *most == self.bounds.least_length());
        let known = match (&self.ty, most, &self.bounds.low) {
            (Type::Number, _, Some(low)) if self.not_null && self.bounds.high.as_ref() == Some(low) => {
                Value::number(low.clone())
            }
            (Type::List(element), Some(length), _) => Value::list((**element).clone(), vec![member(element); length]),
            (Type::Set(element), Some(length @ (0 | 1)), _) => {
                Value::set((**element).clone(), vec![member(element); length])
            }
            (Type::Map(element), Some(0), _) => Value::map((**element).clone(), Vec::new()),
            _ => return Value { kind: Kind::Unknown(Arc::new(self)), trail },
        };
        known.with(&trail.settled())
    }
}

impl Value {
    /// Refines an unknown as not null. Only for a dialect that has refinements.
    #[must_use]
    pub fn not_null(self) -> Value {
        self.not_null_in(Dialect::NEWEST_TERRAFORM)
    }

    pub(crate) fn not_null_in(self, dialect: Dialect) -> Value {
        match self.as_unknown() {
            Some(unknown) if !unknown.not_null => {
                Unknown { not_null: true, ..unknown.clone() }.build(dialect, self.trail)
            }
            _ => self,
        }
    }

    #[must_use]
    pub fn without_refinements(&self) -> Value {
        match self.as_unknown() {
            Some(unknown) => {
                let vague = unknown.vague && unknown.ty.has_dynamic();
                let kind = Kind::Unknown(Arc::new(Unknown {
                    vague,
                    text: unknown.text.clone(),
                    ..Unknown::of(unknown.ty.clone())
                }));
                Value { kind, trail: self.trail.clone() }
            }
            None if self.holds_unknown() => self.map_children(Value::without_refinements),
            None => self.clone(),
        }
    }

    /// Marks an unknown whose type or refinements the plan may know more about than Foreplan does.
    #[must_use]
    pub fn vague(self) -> Value {
        match self.as_unknown() {
            Some(unknown) if !unknown.vague => {
                Value { kind: Kind::Unknown(Arc::new(Unknown { vague: true, ..unknown.clone() })), trail: self.trail }
            }
            _ => self,
        }
    }

    pub(crate) fn is_vague(&self) -> bool {
        self.as_unknown().is_some_and(|unknown| unknown.vague)
    }

    /// Whether the plan may have a type for it where we have none.
    pub(crate) fn has_undetermined_type(&self) -> bool {
        !self.matches_the_plan() && self.is_untyped()
    }

    /// An unknown of type `ty` that is taken out of this one.
    pub(crate) fn unknown_part(&self, ty: Type) -> Value {
        let vague = !self.matches_the_plan() && ty.has_dynamic();
        Value { kind: Kind::Unknown(Arc::new(Unknown { vague, ..Unknown::of(ty) })), trail: self.inherited() }
    }

    pub(crate) fn is_surely_not_null(&self) -> bool {
        match &self.kind {
            Kind::Null(_) => false,
            Kind::Unknown(unknown) => unknown.not_null,
            Kind::Opaque(opaque) => opaque.at_plan == crate::AtPlan::Known && opaque.seen.is_some(),
            _ => true,
        }
    }

    /// The bounds of a number, or of a collection's length.
    pub(crate) fn bounds(&self) -> Bounds {
        match (&self.kind, self.member_count()) {
            (Kind::Number(number), _) => Bounds { low: Some(number.clone()), high: Some(number.clone()) },
            (Kind::Unknown(unknown), _) => unknown.bounds.clone(),
            (_, Some(count)) if self.has_unknown_length() => Bounds::lengths(1, Some(count)),
            (_, Some(count)) => Bounds::exactly(count),
            _ => Bounds::default(),
        }
    }
}
