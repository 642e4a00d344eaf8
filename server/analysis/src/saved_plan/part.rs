//! A part of an object in a saved plan, with the marks that the plan keeps beside it.

use foreplan_value::{Kind, TextPart, Type, Value};
use rustc_hash::FxHashSet;
use serde_json::Value as Json;

use super::SavedPlan;

/// The marks have the shape of the value. A `true` in them covers everything below it.
#[derive(Clone, Copy)]
pub struct SavedPart<'a> {
    json: &'a Json,
    unknown: &'a Json,
    sensitive: &'a Json,
}

impl<'a> SavedPart<'a> {
    pub(super) fn new([json, sensitive]: &'a [Json; 2], unknown: &'a Json) -> Self {
        SavedPart { json, unknown, sensitive }
    }

    pub(super) fn sensitive(json: &'a Json) -> Self {
        SavedPart { json, unknown: &Json::Null, sensitive: &Json::Bool(true) }
    }

    /// The member for a key or an index. One that does not exist is null.
    pub fn get(self, key: impl serde_json::value::Index) -> Self {
        let below = |marks: &'a Json| if *marks == true { marks } else { &marks[&key] };
        SavedPart { json: &self.json[&key], unknown: below(self.unknown), sensitive: below(self.sensitive) }
    }

    pub fn at(self, path: &[Json]) -> Self {
        path.iter().fold(self, |part, step| match step.as_u64() {
            Some(index) => part.get(index as usize),
            None => part.get(step.as_str().unwrap_or_default()),
        })
    }

    /// The members at a path with dots, in each of the blocks on the way.
    pub fn all_at(self, path: &str) -> Vec<Self> {
        path.split('.').fold(vec![self], |parts, name| {
            parts.into_iter().flat_map(SavedPart::bodies).map(|body| body.get(name)).collect()
        })
    }

    /// The elements of a list of blocks, or the single block.
    pub fn bodies(self) -> Vec<Self> {
        self.items().unwrap_or_else(|| Vec::from_iter((!self.is_null()).then_some(self)))
    }

    pub fn items(self) -> Option<Vec<Self>> {
        Some((0..self.json.as_array()?.len()).map(|index| self.get(index)).collect())
    }

    /// The keys of a map or an object, including those of unknown members. Sorted.
    pub fn keys(self) -> Option<Vec<&'a str>> {
        let unknown = self.unknown.as_object().into_iter().flatten().filter(|(_, mark)| **mark == true);
        let mut keys: Vec<&str> = self.json.as_object()?.iter().chain(unknown).map(|(key, _)| key.as_str()).collect();
        keys.sort_unstable();
        keys.dedup();
        Some(keys)
    }

    pub fn is_null(self) -> bool {
        self.json.is_null() && !self.is_unknown()
    }

    /// Providers do not reliably distinguish null from an empty value.
    pub fn is_empty(self) -> bool {
        self.is_null()
            || self.json.as_str() == Some("")
            || self.json.as_array().is_some_and(Vec::is_empty)
            || self.keys().is_some_and(|keys| keys.is_empty())
    }

    pub fn is_unknown(self) -> bool {
        *self.unknown == true
    }

    pub fn holds_unknown(self) -> bool {
        has_mark(self.unknown)
    }

    pub fn is_sensitive(self) -> bool {
        *self.sensitive == true
    }

    pub fn holds_sensitive(self) -> bool {
        has_mark(self.sensitive)
    }

    /// The text of a string. It may be a secret.
    pub fn as_str(self) -> Option<&'a str> {
        self.json.as_str()
    }

    /// The known parts as JSON. It may contain a secret.
    pub fn text(self) -> String {
        self.as_str().map_or_else(|| self.json.to_string(), String::from)
    }

    /// Whether both are known and equal.
    pub fn equals(self, other: SavedPart) -> bool {
        !self.holds_unknown()
            && !other.holds_unknown()
            && (self.json == other.json || self.is_empty() && other.is_empty())
    }

    /// Whether an earlier value differs from this one, whatever the unknown parts of this one turn out to be.
    pub fn differs_from(self, before: SavedPart) -> bool {
        match (self.keys().zip(before.keys()), self.items().zip(before.items())) {
            _ if self.is_unknown() => false,
            _ if !self.holds_unknown() => !self.equals(before),
            (Some((new, old)), _) => new.iter().chain(&old).any(|key| self.get(key).differs_from(before.get(key))),
            // The elements of a set have no fixed order.
            (_, Some((new, old))) => {
                new.len() != old.len() || new.iter().any(|item| old.iter().all(|it| item.differs_from(*it)))
            }
            _ => true,
        }
    }

    /// Whether a value may turn out to be this one. Only the members that the value sets are compared in an object.
    pub fn may_equal(self, value: &Value) -> bool {
        match &value.kind {
            Kind::Null(_) => true,
            Kind::Unknown(_) | Kind::Opaque(_) => {
                let mut literals = value.text_shape().into_iter().flat_map(|shape| shape.parts());
                let occurs = |part: &TextPart| match (part, self.as_str()) {
                    (TextPart::Literal(literal), Some(text)) => text.contains(literal),
                    _ => true,
                };
                !self.is_null() && literals.all(occurs)
            }
            Kind::Bool(on) => self.text() == on.to_string(),
            Kind::Number(_) => {
                Value::from_json(self.json).as_number() == value.as_number()
                    || self.text() == value.without_marks(foreplan_value::Marks::all()).to_string()
            }
            Kind::String(text) => self.text() == *text || text.is_empty() && self.is_null(),
            Kind::Mapping(mapping) => {
                let has_key = |key: &&str| value.get(key).is_some() || self.get(key).is_null();
                (!mapping.is_map() || self.keys().unwrap_or_default().iter().all(has_key))
                    && mapping.entries().iter().all(|(key, member)| self.get(key.as_str()).may_equal(member))
            }
            Kind::Sequence(sequence) => {
                let (old, new) = (self.items().unwrap_or_default(), sequence.items());
                match value.ty() {
                    Type::Set(_) => {
                        old.len() == new.len() && new.iter().all(|it| old.iter().any(|old| old.may_equal(it)))
                    }
                    _ => old.len() == new.len() && old.iter().zip(new).all(|(old, new)| old.may_equal(new)),
                }
            }
        }
    }

    /// The value, in which each part that must not be printed is marked as a secret.
    pub fn value(self, plan: &SavedPlan) -> Value {
        let value = match (self.keys(), self.items()) {
            _ if self.is_unknown() => Value::unknown(Type::Dynamic),
            (Some(keys), _) => {
                Value::object(keys.into_iter().map(|key| (key.into(), self.get(key).value(plan))).collect())
            }
            (_, Some(items)) => Value::tuple(items.into_iter().map(|item| item.value(plan)).collect()),
            _ => Value::from_json(self.json),
        };
        self.marked(value, plan)
    }

    /// Adds the plan's own marks to the top level of a value.
    pub(crate) fn marked(self, value: Value, plan: &SavedPlan) -> Value {
        match value.as_str() {
            _ if self.is_sensitive() => value.marked_sensitive(),
            Some(text) if plan.repeats_secret(text) => value.marked_secret(),
            _ => value,
        }
    }

    pub(super) fn collect_secrets(self, found: &mut FxHashSet<&'a str>) {
        if self.holds_sensitive() {
            found.extend(self.as_str());
            let members = self.keys().into_iter().flatten().map(|key| self.get(key));
            members.chain(self.items().into_iter().flatten()).for_each(|member| member.collect_secrets(found));
        }
    }
}

fn has_mark(marks: &Json) -> bool {
    match marks {
        Json::Array(items) => items.iter().any(has_mark),
        Json::Object(members) => members.values().any(has_mark),
        _ => *marks == true,
    }
}
