//! Sets: their order, their duplicates, and what unknown members do to both.

use std::cmp::Ordering;
use std::fmt::Write;

use crate::{AtPlan, Kind, Marks, Opaque, SequenceKind, Trail, Type, Value};

impl Value {
    /// Sorts the members as Terraform does and drops duplicates. If several members contain something opaque, their
    /// order and count cannot be determined, so they make an opaque set in which they are `seen`.
    pub fn set(element: Type, items: Vec<Value>) -> Value {
        let ty = Type::set(element);
        let members = Value::tuple(items);
        let Some(sequence) = members.as_sequence() else { return members };
        let mut keyed: Vec<(String, Value)> = (sequence.items.iter())
            .map(|item| (if item.has_shape() { sort_key(item) } else { String::new() }, item.order_aside()))
            .collect();
        keyed.sort_by(|left, right| compare(&left.1, &right.1).then_with(|| left.0.cmp(&right.0)));
        keyed.dedup_by(|later, first| {
            let is_duplicate = first.1.is_same_constant(&later.1);
            if is_duplicate {
                first.1.trail = first.1.trail.join(&later.1.deep_trail());
            }
            is_duplicate
        });
        let items: Vec<Value> = keyed.into_iter().map(|(_, item)| item).collect();
        if items.len() > 1 && members.holds_opaque() {
            return Value::partly(Opaque {
                ty,
                at_plan: AtPlan::Known,
                seen: Some(Value::tuple(items)),
                typical: None,
                text: None,
            });
        }
        Value::sequence(SequenceKind::Set, Some(ty), items)
    }

    /// A member of a list, for a use in which its place does not matter.
    pub(crate) fn order_aside(&self) -> Value {
        self.without_marks(Marks::MISPLANNED)
    }

    /// Whether it is a set whose members may turn out to be the same.
    pub(crate) fn has_unknown_length(&self) -> bool {
        let members = self.as_opaque().and_then(|opaque| opaque.seen.as_ref()).unwrap_or(self);
        self.is_set() && members.member_count().is_some_and(|count| count > 1) && members.surely_holds_unknown()
    }

    /// Whether it is an opaque set whose length the plan may not know.
    pub(crate) fn may_have_unknown_length(&self) -> bool {
        self.as_opaque().is_some_and(|opaque| matches!(opaque.ty, Type::Set(_))) && self.may_hold_unknown()
    }

    /// What the number and the order of the members depend on.
    pub(crate) fn shape_trail(&self) -> Trail {
        if self.is_set() && self.member_count().is_none_or(|count| count > 1) {
            self.deep_trail()
        } else {
            self.trail.clone()
        }
    }

    /// Whether it is a set whose members may be in another order once its unknowns are known.
    pub(crate) fn may_reorder(&self) -> bool {
        if !self.has_shape() || !self.has_unknown_length() {
            return false;
        }
        let keys: Vec<String> = self.children().map(sort_key).collect();
        keys.windows(2).any(|pair| {
            let (left, right) = (pair[0].bytes(), pair[1].bytes());
            let decisive = left.zip(right).find(|&(left, right)| left != right || left == UNKNOWN as u8);
            // Nothing sorts before the empty string.
            pair[0] != "\"\"" && decisive.is_some_and(|(left, right)| left == UNKNOWN as u8 || right == UNKNOWN as u8)
        })
    }
}

const UNKNOWN: char = '?';

fn compare(left: &Value, right: &Value) -> Ordering {
    let rank = |value: &Value| match value.kind {
        Kind::Bool(_) => 0,
        Kind::Number(_) => 1,
        Kind::String(_) => 2,
        Kind::Sequence(_) | Kind::Mapping(_) => 3,
        Kind::Opaque(_) => 4,
        Kind::Unknown(_) => 5,
        Kind::Null(_) => 6,
    };
    match (&left.kind, &right.kind) {
        (Kind::String(left), Kind::String(right)) => left.cmp(right),
        (Kind::Number(left), Kind::Number(right)) => left.cmp(right),
        (Kind::Bool(left), Kind::Bool(right)) => left.cmp(right),
        _ => rank(left).cmp(&rank(right)),
    }
}

/// The text by which Terraform orders members that are collections.
pub(crate) fn sort_key(value: &Value) -> String {
    let mut key = String::new();
    write_key(value, &mut key);
    key
}

fn write_key(value: &Value, key: &mut String) {
    match &value.kind {
        Kind::Unknown(_) | Kind::Opaque(_) => key.push(UNKNOWN),
        Kind::Null(_) => key.push('~'),
        Kind::Bool(value) => key.push(if *value { 'T' } else { 'F' }),
        Kind::Number(number) if number.as_i64().is_some_and(|whole| whole.unsigned_abs() < 10_000_000_000) => {
            _ = write!(key, "{number}");
        }
        Kind::Number(number) => key.push_str(&crate::render::general_notation(number.to_f64(), Some(10))),
        Kind::String(text) => write_quoted(text, key),
        Kind::Sequence(sequence) => {
            let is_tuple = sequence.kind() == SequenceKind::Tuple;
            key.push(if is_tuple { '<' } else { '[' });
            for item in &sequence.items {
                write_key(item, key);
                key.push(';');
            }
            key.push(if is_tuple { '>' } else { ']' });
        }
        Kind::Mapping(mapping) => {
            key.push(if mapping.is_map() { '{' } else { '<' });
            for (name, member) in &mapping.entries {
                if mapping.is_map() {
                    write_quoted(name, key);
                    key.push(':');
                }
                write_key(member, key);
                key.push(';');
            }
            key.push(if mapping.is_map() { '}' } else { '>' });
        }
    }
}

fn write_quoted(text: &str, key: &mut String) {
    key.push('"');
    for character in text.chars() {
        match character {
            '"' | '\\' | '\n' | '\r' | '\t' => key.extend(character.escape_default()),
            _ if character.is_control() => _ = write!(key, "\\x{:02x}", u32::from(character)),
            _ => key.push(character),
        }
    }
    key.push('"');
}
