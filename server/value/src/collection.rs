//! Collections of known shape.

use std::sync::{Arc, OnceLock};

use foreplan_syntax::Name;

use crate::types::{find_by_name, sorted_by_name};
use crate::{Kind, Marks, Trail, Type, Value, limits};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum SequenceKind {
    List,
    Set,
    Tuple,
}

/// A list, a set or a tuple.
#[derive(Debug)]
pub struct Sequence {
    kind: SequenceKind,
    pub(crate) items: Box<[Value]>,
    /// For a tuple, this is computed on demand.
    ty: OnceLock<Type>,
    pub(crate) summary: Summary,
    /// See [`Value::members_trail`].
    pub(crate) members_trail: OnceLock<Trail>,
}

/// A map or an object.
#[derive(Debug)]
pub struct Mapping {
    is_map: bool,
    /// Sorted by key.
    pub(crate) entries: Box<[(Name, Value)]>,
    /// For an object, this is computed on demand.
    ty: OnceLock<Type>,
    pub(crate) summary: Summary,
    /// See [`Value::members_trail`].
    pub(crate) members_trail: OnceLock<Trail>,
}

bitflags::bitflags! {
    #[derive(Debug, Clone, Copy)]
    pub(crate) struct ContentFlags: u8 {
        const UNKNOWN = 1;
        const SURE_UNKNOWN = 1 << 1;
        const VAGUE = 1 << 2;
        const OPAQUE = 1 << 3;
        const UNSEEN = 1 << 4;
    }
}

/// What a value contains at any depth, cached so that nothing has to search it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Summary {
    pub nodes: u32,
    pub bytes: u32,
    pub depth: u8,
    pub holds: ContentFlags,
    pub marks: Marks,
}

impl Summary {
    pub const LEAF: Summary =
        Summary { nodes: 1, bytes: 0, depth: 0, holds: ContentFlags::empty(), marks: Marks::empty() };

    pub fn holding(self, member: Summary) -> Summary {
        Summary {
            nodes: self.nodes.saturating_add(member.nodes),
            bytes: self.bytes.saturating_add(member.bytes),
            depth: self.depth.max(member.depth.saturating_add(1)),
            holds: self.holds | member.holds,
            marks: self.marks | member.marks,
        }
    }

    pub fn is_within_limits(self) -> bool {
        self.nodes as usize <= limits::VALUE_NODES
            && self.bytes as usize <= limits::TEXT_BYTES
            && usize::from(self.depth) <= limits::VALUE_DEPTH
    }
}

impl Sequence {
    pub fn kind(&self) -> SequenceKind {
        self.kind
    }

    /// The members with their own trails only. [`Value::items`] adds that of the whole.
    pub fn items(&self) -> &[Value] {
        &self.items
    }

    pub(crate) fn ty(&self) -> &Type {
        self.ty.get_or_init(|| Type::Tuple(self.items.iter().map(Value::ty).collect()))
    }

    /// A sequence of the same kind and element type. A set's members must be in order already.
    pub(crate) fn with_items(&self, items: Vec<Value>) -> Value {
        Value::sequence(self.kind, (self.kind != SequenceKind::Tuple).then(|| self.ty().clone()), items)
    }
}

impl Mapping {
    /// Whether it is a map, and not an object.
    pub fn is_map(&self) -> bool {
        self.is_map
    }

    /// The members in order of key, with their own trails only. [`Value::entries`] adds that of the whole.
    pub fn entries(&self) -> &[(Name, Value)] {
        &self.entries
    }

    pub(crate) fn ty(&self) -> &Type {
        self.ty
            .get_or_init(|| Type::Object(self.entries.iter().map(|(key, value)| (key.clone(), value.ty())).collect()))
    }

    pub(crate) fn with_entries(&self, entries: Vec<(Name, Value)>) -> Value {
        Value::mapping(self.is_map.then(|| self.ty().clone()), entries)
    }
}

impl Value {
    pub fn tuple(items: Vec<Value>) -> Value {
        Value::sequence(SequenceKind::Tuple, None, items)
    }

    pub fn list(element: Type, items: Vec<Value>) -> Value {
        Value::sequence(SequenceKind::List, Some(Type::list(element)), items)
    }

    /// The entries may come in any order, and the last of a key wins.
    pub fn object(entries: Vec<(Name, Value)>) -> Value {
        Value::mapping(None, entries)
    }

    pub fn map(element: Type, entries: Vec<(Name, Value)>) -> Value {
        Value::mapping(Some(Type::map(element)), entries)
    }

    pub(crate) fn strings<T: Into<Name>>(texts: impl IntoIterator<Item = T>) -> Value {
        let items = texts.into_iter().take(limits::VALUE_NODES).map(Value::string);
        Value::list(Type::String, items.collect())
    }

    pub(crate) fn sequence(kind: SequenceKind, ty: Option<Type>, items: Vec<Value>) -> Value {
        let summary = items.iter().map(Value::summary).fold(Summary::LEAF, Summary::holding);
        let ty = ty.map(OnceLock::from).unwrap_or_default();
        Value::from(Kind::Sequence(Arc::new(Sequence {
            kind,
            items: items.into(),
            ty,
            summary,
            members_trail: OnceLock::new(),
        })))
        .within_limits()
    }

    fn mapping(ty: Option<Type>, entries: Vec<(Name, Value)>) -> Value {
        let entries: Box<[(Name, Value)]> = sorted_by_name(entries).into();
        let summary = entries.iter().fold(Summary::LEAF, |summary, (key, value)| {
            Summary { bytes: summary.bytes.saturating_add(key.len() as u32), ..summary }.holding(value.summary())
        });
        let (is_map, ty) = (ty.is_some(), ty.map(OnceLock::from).unwrap_or_default());
        Value::from(Kind::Mapping(Arc::new(Mapping { is_map, entries, ty, summary, members_trail: OnceLock::new() })))
            .within_limits()
    }

    pub fn items(&self) -> Option<Vec<Value>> {
        let (items, inherited) = (&self.as_sequence()?.items, self.inherited());
        Some(items.iter().map(|item| item.clone().with(&inherited)).collect())
    }

    pub fn entries(&self) -> Option<Vec<(Name, Value)>> {
        let (entries, inherited) = (&self.as_mapping()?.entries, self.inherited());
        Some(entries.iter().map(|(key, value)| (key.clone(), value.clone().with(&inherited))).collect())
    }

    /// A member of a mapping of known shape.
    pub fn get(&self, key: &str) -> Option<Value> {
        Some(find_by_name(&self.as_mapping()?.entries, key)?.clone().with(&self.inherited()))
    }

    /// Each key and value as `for` sees them, if the shape is known.
    pub fn iterate(&self) -> Option<Vec<(Value, Value)>> {
        let inherited = self.inherited();
        let pair = |key: Value, value: &Value| (key.with(&inherited), value.clone().with(&inherited));
        match &self.kind {
            Kind::Sequence(set) if set.kind == SequenceKind::Set => {
                Some(set.items.iter().map(|item| pair(item.clone(), item)).collect())
            }
            Kind::Sequence(sequence) => {
                Some(sequence.items.iter().enumerate().map(|(index, item)| pair(Value::count(index), item)).collect())
            }
            Kind::Mapping(mapping) => {
                Some(mapping.entries.iter().map(|(key, value)| pair(Kind::String(key.clone()).into(), value)).collect())
            }
            _ => None,
        }
    }

    /// What a member inherits when it is taken out.
    pub(crate) fn inherited(&self) -> Trail {
        self.trail.without(Marks::OF_THE_WHOLE)
    }

    /// The values one level down, with their own trails only. Of an opaque value: `seen` as a whole, and `typical`.
    pub(crate) fn children(&self) -> impl Iterator<Item = &Value> {
        let items = self.as_sequence().map_or(&[][..], |sequence| &sequence.items);
        let entries = self.as_mapping().map_or(&[][..], |mapping| &mapping.entries);
        let opaque = self.as_opaque().filter(|opaque| !opaque.is_primitive());
        let hidden = opaque.into_iter().flat_map(|opaque| opaque.seen.iter().chain(&opaque.typical));
        items.iter().chain(entries.iter().map(|(_, value)| value)).chain(hidden)
    }

    /// The same value around other children, which must keep their type and, in a set, their order.
    pub(crate) fn map_children(&self, mut change: impl FnMut(&Value) -> Value) -> Value {
        let changed = match &self.kind {
            Kind::Sequence(sequence) => sequence.with_items(sequence.items.iter().map(change).collect()),
            Kind::Mapping(mapping) => {
                mapping.with_entries(mapping.entries.iter().map(|(key, value)| (key.clone(), change(value))).collect())
            }
            Kind::Opaque(opaque) if self.children().next().is_some() => Value::partly(crate::Opaque {
                ty: opaque.ty.clone(),
                at_plan: opaque.at_plan,
                seen: opaque.seen.as_ref().map(&mut change),
                typical: opaque.typical.as_ref().map(&mut change),
                text: None,
            }),
            _ => return self.clone(),
        };
        Value { kind: changed.kind, trail: self.trail.clone() }
    }

    /// The number of members, if the shape is known. A set with unknown members may turn out smaller.
    pub(crate) fn member_count(&self) -> Option<usize> {
        self.as_sequence().map(|it| it.items.len()).or_else(|| self.as_mapping().map(|it| it.entries.len()))
    }
}
