//! The paths of a type that can be set, and configurations that set a few of them.

use std::collections::BTreeMap;

use foreplan_schemas::{Block, Nesting, Type};
use smol_str::SmolStr;

use crate::planning::member::{self, MAX_DEPTH, Member, is_within, join};
use crate::plugin::Value;

/// Beyond this many members even one call is slow, and only the top level is probed.
const SIZE_LIMIT: usize = 2_000;
/// Paths of up to this many names are probed, if the type has at most `MAX_DEEP_ARGUMENTS` arguments down to there.
const DEEPEST: usize = 8;
const MAX_DEEP_ARGUMENTS: usize = 600;
/// The value of a required string in a filled outline. Objections that quote it are not about the experiment.
pub const FILLER: &str = "filler";

/// By path. The blocks around a setting are there too, unless it is `Unset`.
pub type Settings = BTreeMap<String, Setting>;

#[derive(Debug, Clone, PartialEq)]
pub enum Setting {
    Unset,
    /// The emptiest value that is not null, or one block.
    Set,
    /// A string or a number, or a collection of that one element.
    Text(String),
    /// A map with this one key.
    Key(String),
    /// A collection of this many different elements, or this many empty blocks.
    Length(usize),
}

/// The old SDK gives some blocks as attributes of an object type. Here they are blocks again.
pub struct Outline(Vec<Node>);

struct Node {
    name: SmolStr,
    kind: Kind,
    is_settable: bool,
    is_required: bool,
    is_attribute: bool,
    /// The schema does not limit the number of elements, so only validation can.
    is_unbounded: bool,
    /// It gets a value whenever the block around it is written.
    is_filled: bool,
}

enum Kind {
    Leaf(Type),
    Nested(Nesting, Outline),
}

pub struct Argument {
    pub path: String,
    pub is_required: bool,
    pub holds: Holds,
    pub is_map: bool,
    /// Whether [`Setting::Length`] applies, and the schema does not give the limit.
    pub has_length: bool,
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
            is_unbounded: !matches!(member, Member::Block(block) if block.max_items > 0),
            is_filled: false,
        };
        Self(member::members(block).map(node).collect())
    }

    /// Gives the required attributes of nested blocks a value, for a provider that crashes when they are null.
    pub fn fill_required(&mut self) {
        for node in &mut self.0 {
            if let Kind::Nested(_, inner) = &mut node.kind {
                inner.0.iter_mut().for_each(|member| member.is_filled = member.is_required);
                inner.fill_required();
            }
        }
    }

    fn size(&self) -> usize {
        let size = |node: &Node| if let Kind::Nested(_, inner) = &node.kind { 1 + inner.size() } else { 1 };
        self.0.iter().map(size).sum()
    }

    pub fn arguments(&self) -> Vec<Argument> {
        let down_to = |depth| {
            let mut arguments = Vec::new();
            self.list("", depth, &mut arguments);
            arguments
        };
        let mut arguments = if self.size() > SIZE_LIMIT {
            down_to(1)
        } else {
            let mut deeper = (MAX_DEPTH + 1..=DEEPEST).rev().map(down_to);
            deeper.find(|arguments| arguments.len() <= MAX_DEEP_ARGUMENTS).unwrap_or_else(|| down_to(MAX_DEPTH))
        };
        arguments.retain(|argument| argument.path != "id" && !is_within(&argument.path, "timeouts"));
        arguments
    }

    fn list(&self, parent: &str, depth: usize, arguments: &mut Vec<Argument>) {
        for node in self.0.iter().filter(|node| node.is_settable) {
            let path = join(parent, &node.name);
            let holds = match &node.kind {
                Kind::Leaf(ty) => match element_of(ty).unwrap_or(ty) {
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
            let has_length = match &node.kind {
                Kind::Leaf(ty) => element_of(ty).is_some() && holds != Holds::Other,
                // Empty blocks are equal, so a set would hold only one.
                Kind::Nested(nesting, _) => *nesting == Nesting::List && node.is_unbounded,
            };
            let is_map = matches!(node.kind, Kind::Leaf(Type::Map(_)));
            arguments.push(Argument { path, is_required: node.is_required, holds, is_map, has_length });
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
                (Some(Setting::Key(key)), Kind::Leaf(ty)) => {
                    Value::Map([(key.into(), holding(element_of(ty).unwrap_or(ty), "1"))].into())
                }
                (Some(Setting::Length(length)), Kind::Leaf(ty)) => of_length(ty, *length),
                (Some(Setting::Length(length)), Kind::Nested(nesting, inner)) => {
                    member::collect(*nesting, vec![inner.object(&path, settings); *length])
                }
                (None, Kind::Leaf(ty)) if node.is_filled => {
                    if *ty == Type::String {
                        holding(ty, FILLER)
                    } else {
                        emptiest(ty)
                    }
                }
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
            is_unbounded: true,
            is_filled: false,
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

fn element_of(ty: &Type) -> Option<&Type> {
    if let Type::List(element) | Type::Set(element) | Type::Map(element) = ty { Some(element) } else { None }
}

fn of_length(ty: &Type, length: usize) -> Value {
    let elements = (1..=length).map(|number| holding(element_of(ty).unwrap_or(ty), &number.to_string()));
    match ty {
        Type::Map(_) => Value::Map((0..).map(|index| format!("key{index}").into()).zip(elements).collect()),
        _ => Value::List(elements.collect()),
    }
}

fn holding(ty: &Type, text: &str) -> Value {
    match ty {
        Type::List(element) | Type::Set(element) => Value::List(vec![holding(element, text)]),
        Type::Map(element) => Value::Map([("key0".into(), holding(element, text))].into()),
        Type::Number => text.parse().map_or(Value::Unknown, Value::Number),
        _ => Value::String(text.into()),
    }
}
