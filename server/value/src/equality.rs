//! Whether two values are equal, as far as that can be determined from a plan and the configuration.

use crate::{Dialect, Kind, Type, Unknown, Value};

/// The answer to a question about values.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Equality {
    Is(bool),
    /// The plan has no answer.
    Unknown,
    /// The plan has an answer, but it cannot be determined from the configuration.
    Opaque,
    /// The plan may have an answer.
    Unseen,
}

pub(crate) fn equals_in(dialect: Dialect, left: &Value, right: &Value) -> Equality {
    // Before refinements, an unknown whose type is partly open could equal anything.
    let is_open = |value: &Value| value.as_unknown().is_some_and(|it| !it.vague && it.ty.has_dynamic());
    if !dialect.refines() && (is_open(left) || is_open(right)) { Equality::Unknown } else { equals(left, right) }
}

fn equals(left: &Value, right: &Value) -> Equality {
    let undecided =
        || if left.may_hold_unknown() || right.may_hold_unknown() { Equality::Unseen } else { Equality::Opaque };
    match (&left.kind, &right.kind) {
        (Kind::Null(_), Kind::Null(_)) => Equality::Is(true),
        (Kind::Null(_), _) if right.is_surely_not_null() => Equality::Is(false),
        (_, Kind::Null(_)) if left.is_surely_not_null() => Equality::Is(false),
        (Kind::Null(_), Kind::Opaque(opaque)) | (Kind::Opaque(opaque), Kind::Null(_)) => {
            if opaque.at_plan == crate::AtPlan::Known { Equality::Opaque } else { Equality::Unseen }
        }
        (Kind::Opaque(_), _) | (_, Kind::Opaque(_)) => undecided(),
        (Kind::Unknown(_), Kind::Unknown(_)) => Equality::Unknown,
        (Kind::Unknown(unknown), _) => equals_unknown(right, unknown),
        (_, Kind::Unknown(unknown)) => equals_unknown(left, unknown),
        (Kind::Bool(left), Kind::Bool(right)) => Equality::Is(left == right),
        (Kind::Number(left), Kind::Number(right)) => Equality::Is(left.equals(right)),
        (Kind::String(left), Kind::String(right)) => Equality::Is(left == right),
        _ if !left.has_shape() || !right.has_shape() => Equality::Is(false),
        _ if !left.ty().has_layout_of(&right.ty()) => Equality::Is(false),
        _ if !left.matches_the_plan() || !right.matches_the_plan() => {
            let is_typed = !left.ty().has_dynamic() && !right.ty().has_dynamic()
                || !left.may_hold_unknown() && !right.may_hold_unknown();
            if is_typed && !left.is_set() && left.member_count() != right.member_count() {
                Equality::Is(false)
            } else {
                undecided()
            }
        }
        _ => equal_collections(left, right),
    }
}

fn equals_unknown(known: &Value, unknown: &Unknown) -> Equality {
    let is_excluded = match &known.kind {
        Kind::Null(_) => false,
        _ if !known.matches_the_plan() => return Equality::Unseen,
        _ if !known.ty().conforms_to(&unknown.ty) => true,
        Kind::String(text) => !text.starts_with(unknown.prefix.as_str()),
        _ => known.bounds().is_below(&unknown.bounds) || unknown.bounds.is_below(&known.bounds()),
    };
    match (is_excluded, unknown.vague) {
        (true, _) => Equality::Is(false),
        (false, true) => Equality::Unseen,
        (false, false) => Equality::Unknown,
    }
}

fn has_unknown_type(value: &Value) -> bool {
    match value.as_unknown() {
        Some(unknown) => unknown.ty.has_dynamic(),
        None => value.holds_unknown() && value.children().any(has_unknown_type),
    }
}

fn equal_collections(left: &Value, right: &Value) -> Equality {
    let (left_type, right_type): (Type, Type) = (left.ty(), right.ty());
    if has_unknown_type(left) || has_unknown_type(right) {
        let may_agree = left_type.conforms_to(&right_type) || right_type.conforms_to(&left_type);
        return if may_agree { Equality::Unknown } else { Equality::Is(false) };
    }
    if left_type != right_type {
        return Equality::Is(false);
    }
    if left.is_set() && (left.holds_unknown() || right.holds_unknown()) {
        let has_unknown_member = left.children().chain(right.children()).any(Value::is_unknown);
        return if has_unknown_member { Equality::Unknown } else { Equality::Is(false) };
    }
    if left.member_count() != right.member_count() {
        return Equality::Is(false);
    }
    let verdicts: Vec<Equality> = match left.as_mapping() {
        Some(mapping) => (mapping.entries.iter())
            .map(|(key, member)| right.get(key).map_or(Equality::Is(false), |other| equals(member, &other)))
            .collect(),
        None => {
            let mut verdicts = left.children().zip(right.children()).map(|(left, right)| equals(left, right));
            return verdicts.find(|verdict| *verdict != Equality::Is(true)).unwrap_or(Equality::Is(true));
        }
    };
    // Terraform goes through the keys in random order, and stops at the first that is unknown or differs.
    let mut deciding = verdicts.into_iter().filter(|verdict| *verdict != Equality::Is(true));
    let first = deciding.next().unwrap_or(Equality::Is(true));
    if deciding.all(|verdict| verdict == first) { first } else { Equality::Unseen }
}

impl Value {
    pub(crate) fn is_same_constant(&self, other: &Value) -> bool {
        self.is_constant() && other.is_constant() && equals(self, other) == Equality::Is(true)
    }

    /// True only if the two certainly differ after apply. Lists and tuples count as one kind, as do maps and objects.
    pub fn differs_from(&self, other: &Value) -> bool {
        match (&self.kind, &other.kind) {
            (Kind::Null(_), _) => other.is_surely_not_null(),
            (_, Kind::Null(_)) => self.is_surely_not_null(),
            (Kind::Opaque(_), _) | (_, Kind::Opaque(_)) => false,
            (Kind::Unknown(left), Kind::Unknown(right)) => {
                !left.prefix.starts_with(right.prefix.as_str()) && !right.prefix.starts_with(left.prefix.as_str())
            }
            (Kind::Unknown(unknown), Kind::String(text)) | (Kind::String(text), Kind::Unknown(unknown)) => {
                !text.starts_with(unknown.prefix.as_str())
            }
            (Kind::Unknown(_), _) | (_, Kind::Unknown(_)) => false,
            (Kind::Sequence(_), Kind::Sequence(_))
                if self.is_set() != other.is_set() || self.is_set() && !(self.is_constant() && other.is_constant()) =>
            {
                let has_extra = |left: &Value, right: &Value| {
                    left.children().any(|member| right.children().all(|other| member.differs_from(other)))
                };
                has_extra(self, other) || has_extra(other, self)
            }
            (Kind::Sequence(left), Kind::Sequence(right)) => {
                left.items.len() != right.items.len()
                    || left.items.iter().zip(&right.items).any(|(a, b)| a.differs_from(b))
            }
            (Kind::Mapping(left), Kind::Mapping(right)) => {
                left.entries.len() != right.entries.len()
                    || left.entries.iter().zip(&right.entries).any(|(a, b)| a.0 != b.0 || a.1.differs_from(&b.1))
            }
            _ => equals(self, other) == Equality::Is(false),
        }
    }
}
