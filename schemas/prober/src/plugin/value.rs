//! Terraform values as they cross the wire.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use rmpv::Value as Packed;
use serde_json::Value as Json;
use smol_str::SmolStr;

use super::Step;

#[derive(Debug, Clone, PartialEq)]
pub enum Value {
    Null,
    Unknown,
    Bool(bool),
    Number(f64),
    String(SmolStr),
    /// Also a set or a tuple.
    List(Vec<Value>),
    /// Also an object, which must have every attribute.
    Map(BTreeMap<SmolStr, Value>),
    /// A value where the schema allows any type, with its own type as JSON.
    Typed(Vec<u8>, Box<Value>),
}

impl Value {
    pub fn get(&self, name: &str) -> &Self {
        match self {
            Self::Map(fields) => fields.get(name).unwrap_or(&Self::Null),
            Self::Unknown => self,
            _ => &Self::Null,
        }
    }

    /// Null where the path leads nowhere.
    pub fn at(&self, path: &[Step]) -> &Self {
        path.iter().fold(self, |value, step| match (step, value) {
            (Step::Index(index), Self::List(items)) => items.get(*index).unwrap_or(&Self::Null),
            (Step::Index(_), _) => value.get(""),
            (Step::Attribute(name) | Step::Key(name), _) => value.get(name),
        })
    }

    pub fn is_empty(&self) -> bool {
        match self {
            Self::Null => true,
            Self::String(text) => text.is_empty(),
            Self::List(items) => items.is_empty(),
            Self::Map(fields) => fields.is_empty(),
            _ => false,
        }
    }

    /// Equality that ignores the old SDK's habit of trading null for empty.
    pub fn resembles(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::List(a), Self::List(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.resembles(b)),
            (Self::Map(a), Self::Map(b)) => {
                a.keys().eq(b.keys()) && a.values().zip(b.values()).all(|(a, b)| a.resembles(b))
            }
            _ => self == other || (self.is_empty() && other.is_empty()),
        }
    }

    /// `None` unless the value is wholly known.
    pub fn to_json(&self) -> Option<Json> {
        Some(match self {
            Self::Null => Json::Null,
            Self::Unknown => return None,
            Self::Bool(value) => Json::from(*value),
            Self::Number(number) => whole(*number).map_or(Json::from(*number), Json::from),
            Self::String(text) => Json::from(text.as_str()),
            Self::List(items) => items.iter().map(Self::to_json).collect::<Option<_>>()?,
            Self::Map(fields) => {
                fields.iter().map(|(name, field)| Some((name.as_str(), field.to_json()?))).collect::<Option<_>>()?
            }
            Self::Typed(_, value) => value.to_json()?,
        })
    }

    pub fn to_msgpack(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        rmpv::encode::write_value(&mut bytes, &self.pack()).expect("writing to memory cannot fail");
        bytes
    }

    pub fn from_msgpack(mut bytes: &[u8]) -> Result<Self> {
        Self::unpack(rmpv::decode::read_value(&mut bytes)?).context("not a Terraform value")
    }

    fn pack(&self) -> Packed {
        match self {
            Self::Null => Packed::Nil,
            Self::Unknown => Packed::Ext(0, vec![0]),
            Self::Bool(value) => Packed::from(*value),
            Self::Number(number) => whole(*number).map_or(Packed::from(*number), Packed::from),
            Self::String(text) => Packed::from(text.as_str()),
            Self::List(items) => Packed::Array(items.iter().map(Self::pack).collect()),
            Self::Map(fields) => {
                Packed::Map(fields.iter().map(|(name, field)| (name.as_str().into(), field.pack())).collect())
            }
            Self::Typed(ty, value) => Packed::Array(vec![Packed::Binary(ty.clone()), value.pack()]),
        }
    }

    fn unpack(packed: Packed) -> Option<Self> {
        Some(match packed {
            Packed::Nil => Self::Null,
            Packed::Ext(..) => Self::Unknown,
            Packed::Boolean(value) => Self::Bool(value),
            Packed::Integer(_) | Packed::F32(_) | Packed::F64(_) => Self::Number(packed.as_f64()?),
            Packed::String(text) => Self::String(text.as_str()?.into()),
            Packed::Binary(_) => return None,
            Packed::Array(items) => match &items[..] {
                [Packed::Binary(ty), value] => Self::Typed(ty.clone(), Box::new(Self::unpack(value.clone())?)),
                _ => Self::List(items.into_iter().map(Self::unpack).collect::<Option<_>>()?),
            },
            Packed::Map(pairs) => {
                let fields = pairs.into_iter().map(|(name, field)| Some((name.as_str()?.into(), Self::unpack(field)?)));
                Self::Map(fields.collect::<Option<_>>()?)
            }
        })
    }
}

fn whole(number: f64) -> Option<i64> {
    (number as i64 as f64 == number).then_some(number as i64)
}

impl From<&Json> for Value {
    fn from(json: &Json) -> Self {
        match json {
            Json::Null => Self::Null,
            Json::Bool(value) => Self::Bool(*value),
            Json::Number(number) => number.as_f64().map_or(Self::Null, Self::Number),
            Json::String(text) => Self::String(text.into()),
            Json::Array(items) => Self::List(items.iter().map(Self::from).collect()),
            Json::Object(fields) => Self::Map(fields.iter().map(|(name, field)| (name.into(), field.into())).collect()),
        }
    }
}
