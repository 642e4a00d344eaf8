//! Values to and from JSON.

use serde_json::Value as Json;

use crate::value::normalized;
use crate::{Kind, Marks, Number, Type, Value};

/// A value in the shape that `terraform show -json` gives a changed output.
#[derive(Debug, Clone, PartialEq)]
pub struct PlanJson {
    pub after: Json,
    pub after_unknown: Json,
    /// The parts that cannot be determined from the configuration, in the shape of `after_unknown`.
    pub opaque: Json,
}

impl Value {
    pub fn from_json(json: &Json) -> Value {
        match json {
            Json::Null => Value::null(Type::Dynamic),
            Json::Bool(value) => Value::bool(*value),
            Json::Number(number) => Value::computed_number(Number::parse(&number.to_string()).ok()),
            Json::String(text) => Value::string(text),
            Json::Array(items) => Value::tuple(items.iter().map(Value::from_json).collect()),
            Json::Object(entries) => {
                Value::object(entries.iter().map(|(key, it)| (normalized(key.into()), Value::from_json(it))).collect())
            }
        }
    }

    /// Like Terraform's JSON, this shows sensitive values. [`Value::redacted`] takes them out.
    pub fn to_plan_json(&self) -> PlanJson {
        let flags =
            |is_anywhere: bool, is_flagged| if is_anywhere { self.flags(is_flagged) } else { Json::Bool(false) };
        PlanJson {
            after: self.after(),
            after_unknown: flags(self.surely_holds_unknown(), Value::is_unknown),
            opaque: flags(self.holds_opaque(), Value::is_opaque),
        }
    }

    /// The value with an opaque one in place of each sensitive part that is known.
    #[must_use]
    pub fn redacted(&self) -> Value {
        if self.is_hidden() && !self.is_unknown() {
            Value::opaque(Type::Dynamic, crate::AtPlan::known_if(!self.may_hold_unknown())).with(&self.deep_trail())
        } else if self.marks().intersects(Marks::HIDDEN) {
            self.map_children(Value::redacted)
        } else {
            self.clone()
        }
    }

    /// Like [`Value::to_plan_json`], with null in place of each hidden part. The second result flags those parts, in
    /// the shape of `after_unknown`.
    pub fn to_redacted_plan_json(&self) -> (PlanJson, Json) {
        fn without_hidden(value: &Value) -> Value {
            match value.kind {
                _ if value.is_hidden() && !value.is_unknown() && !value.is_opaque() => {
                    Value::null(value.ty()).with(&value.trail.recast(Marks::HIDDEN, Marks::SENSITIVE))
                }
                Kind::Sequence(_) | Kind::Mapping(_) => value.map_children(without_hidden),
                _ => value.clone(),
            }
        }
        let shown = without_hidden(self);
        let has_hidden = shown.marks().contains(Marks::SENSITIVE);
        (shown.to_plan_json(), if has_hidden { shown.flags(Value::is_hidden) } else { Json::Bool(false) })
    }

    fn after(&self) -> Json {
        match &self.kind {
            Kind::Null(_) | Kind::Unknown(_) | Kind::Opaque(_) => Json::Null,
            Kind::Bool(value) => (*value).into(),
            Kind::Number(number) => number.as_i64().map_or_else(|| number.to_f64().into(), Json::from),
            Kind::String(text) => text.as_str().into(),
            Kind::Sequence(sequence) => sequence.items.iter().map(Value::after).collect(),
            Kind::Mapping(mapping) => {
                let known = mapping.entries.iter().filter(|(_, value)| !value.is_unknown() && !value.is_opaque());
                known.map(|(key, value)| (key.as_str(), value.after())).collect()
            }
        }
    }

    fn flags(&self, is_flagged: fn(&Value) -> bool) -> Json {
        match &self.kind {
            Kind::Sequence(sequence) => sequence.items.iter().map(|item| item.flags(is_flagged)).collect(),
            Kind::Mapping(mapping) => {
                let flags = mapping.entries.iter().map(|(key, value)| (key.as_str(), value.flags(is_flagged)));
                flags.filter(|(_, flags)| *flags != false).collect()
            }
            _ => is_flagged(self).into(),
        }
    }
}
