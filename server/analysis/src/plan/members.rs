//! The members of a collection that something is repeated over, and the names that each one binds.

use foreplan_syntax::Name;
use foreplan_value::{AtPlan, Marks, Trail, Type, Value};

pub(super) struct Member {
    pub key: Value,
    pub value: Value,
    /// The assumptions and defaults that its existence depends on.
    pub premise: Trail,
}

/// The keys and values that can be determined. An opaque collection may have more. None if it is not a collection.
pub(super) fn listed_members(collection: &Value) -> Option<Vec<(Value, Value)>> {
    if collection.is_opaque() { Some(collection.visible_elements()) } else { collection.iterate() }
}

/// A value that stands for any member that cannot be listed.
pub(super) fn typical_member(collection: &Value) -> Value {
    let element = || collection.ty().element().cloned().unwrap_or(Type::Dynamic);
    let typical = match collection.as_opaque() {
        Some(opaque) => opaque.typical.clone().unwrap_or_else(|| Value::opaque(element(), opaque.at_plan)),
        None if collection.is_unknown() => Value::unknown(element()),
        None => Value::opaque(element(), AtPlan::Known),
    };
    typical.with(&inherited(collection))
}

fn inherited(collection: &Value) -> Trail {
    collection.trail.without(Marks::OF_THE_WHOLE)
}

/// What `each` holds, or the iterator of a `dynamic` block.
pub(super) fn key_and_value(key: Value, value: Value) -> Value {
    Value::object(vec![(Name::new_static("key"), key), (Name::new_static("value"), value)])
}

pub(super) fn each_binding(key: Value, value: Value) -> (Name, Value) {
    (Name::new_static("each"), key_and_value(key, value))
}

pub(super) fn count_binding(index: Value) -> (Name, Value) {
    (Name::new_static("count"), Value::object(vec![(Name::new_static("index"), index)]))
}
