//! The paths of a type that can be set, and configurations that set a few of them.

use std::collections::BTreeMap;

use foreplan_schemas::{Block, Nesting, Type};
use smol_str::SmolStr;

use crate::planning::member::{self, MAX_DEPTH, Member, is_within, join};
use crate::plugin::Value;

/// Beyond this many members even one call is slow, and only the top level is probed.
const SIZE_LIMIT: usize = 2_000;

/// By path. The blocks around a setting are there too, unless it is `Unset`.
pub type Settings = BTreeMap<String, Setting>;

#[derive(Debug, Clone, PartialEq)]
pub enum Setting {
    Unset,
    /// The emptiest value that is not null, or one block.
    Set,
    /// A string or a number, or a collection of that one element.
    Text(String),
}

/// The old SDK gives some blocks as attributes of an object type. Here they are blocks again.
pub struct Outline(Vec<Node>);

struct Node {
    name: SmolStr,
    kind: Kind,
    is_settable: bool,
    is_required: bool,
    is_attribute: bool,
}

enum Kind {
    Leaf(Type),
    Nested(Nesting, Outline),
}

pub struct Argument {
    pub path: String,
    pub is_required: bool,
    pub holds: Holds,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Holds {
    Strings,
    Numbers,
    Arguments,
    Other,
}

impl Outline {
    pub fn of(block: &Block) -> Self {
        let node = |member: Member| Node {
            name: member.name().clone(),
            kind: match member.inner() {
                Some((nesting, inner)) => Kind::Nested(nesting, Self::of(inner)),
                None => Kind::of(member.leaf_type().unwrap_or(&Type::Dynamic)),
            },
            is_settable: member.is_settable(),
            is_required: member.is_required(),
            is_attribute: matches!(member, Member::Attribute(_)),
        };
        Self(member::members(block).map(node).collect())
    }

    fn size(&self) -> usize {
        let size = |node: &Node| if let Kind::Nested(_, inner) = &node.kind { 1 + inner.size() } else { 1 };
        self.0.iter().map(size).sum()
    }

    pub fn arguments(&self) -> Vec<Argument> {
        let mut arguments = Vec::new();
        self.list("", if self.size() > SIZE_LIMIT { 1 } else { MAX_DEPTH }, &mut arguments);
        arguments.retain(|argument| argument.path != "id" && !is_within(&argument.path, "timeouts"));
        arguments
    }

    fn list(&self, parent: &str, depth: usize, arguments: &mut Vec<Argument>) {
        for node in self.0.iter().filter(|node| node.is_settable) {
            let path = join(parent, &node.name);
            let holds = match &node.kind {
                Kind::Leaf(ty) => match if let Type::List(element) | Type::Set(element) = ty { element } else { ty } {
                    Type::String => Holds::Strings,
                    Type::Number => Holds::Numbers,
                    _ => Holds::Other,
                },
                Kind::Nested(_, inner) if depth > 1 => {
                    inner.list(&path, depth - 1, arguments);
                    Holds::Arguments
                }
                Kind::Nested(..) => Holds::Other,
            };
            arguments.push(Argument { path, is_required: node.is_required, holds });
        }
    }

    pub fn write(&self, settings: &Settings) -> Value {
        self.object("", settings)
    }

    fn object(&self, parent: &str, settings: &Settings) -> Value {
        let field = |node: &Node| {
            let path = join(parent, &node.name);
            let inside = || settings.range(format!("{path}.")..).take_while(|(inner, _)| is_within(inner, &path));
            let beside_the_point = || if parent.is_empty() { Value::Unknown } else { node.absent() };
            let value = match (settings.get(&path), &node.kind) {
                _ if !node.is_settable || path == "id" && !node.is_required || path == "timeouts" => node.absent(),
                (Some(Setting::Unset), _) => node.absent(),
                (Some(Setting::Set), Kind::Leaf(ty)) => emptiest(ty),
                (Some(Setting::Text(text)), Kind::Leaf(ty)) => holding(ty, text),
                (None, Kind::Nested(..)) if inside().all(|(_, setting)| *setting == Setting::Unset) => {
                    beside_the_point()
                }
                (_, Kind::Nested(nesting, inner)) => member::collect(*nesting, vec![inner.object(&path, settings)]),
                (None, Kind::Leaf(_)) => beside_the_point(),
            };
            (node.name.clone(), value)
        };
        Value::Map(self.0.iter().map(field).collect())
    }
}

impl Kind {
    fn of(ty: &Type) -> Self {
        let (nesting, Type::Object(fields)) = (match ty {
            Type::List(element) => (Nesting::List, &**element),
            Type::Set(element) => (Nesting::Set, &**element),
            _ => (Nesting::Single, ty),
        }) else {
            return Self::Leaf(ty.clone());
        };
        let node = |(name, ty): &(SmolStr, Type)| Node {
            name: name.clone(),
            kind: Self::of(ty),
            is_settable: true,
            is_required: false,
            is_attribute: true,
        };
        Self::Nested(nesting, Outline(fields.iter().map(node).collect()))
    }
}

impl Node {
    fn absent(&self) -> Value {
        match self.kind {
            Kind::Nested(nesting, _) if !self.is_attribute => member::collect(nesting, Vec::new()),
            _ => Value::Null,
        }
    }
}

/// If even this counts as set, every value does.
fn emptiest(ty: &Type) -> Value {
    match ty {
        Type::Bool => Value::Bool(false),
        Type::Number => Value::Number(0.0),
        Type::String => Value::String("".into()),
        Type::List(_) | Type::Set(_) => Value::List(Vec::new()),
        Type::Map(_) => Value::Map(BTreeMap::new()),
        _ => Value::Null,
    }
}

fn holding(ty: &Type, text: &str) -> Value {
    match ty {
        Type::List(element) | Type::Set(element) => Value::List(vec![holding(element, text)]),
        Type::Number => text.parse().map_or(Value::Unknown, Value::Number),
        _ => Value::String(text.into()),
    }
}
