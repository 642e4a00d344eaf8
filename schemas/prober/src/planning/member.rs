//! Attributes and nested blocks seen alike. A path is their names joined by dots, and means the first element of
//! each collection on the way.

use foreplan_schemas::{Attribute, Block, Facts, NestedBlock, Nesting, Type};
use smol_str::SmolStr;

use crate::plugin::Value;

/// How many names the longest probed path has.
pub const MAX_DEPTH: usize = 4;

#[derive(Clone, Copy)]
pub enum Member<'a> {
    Attribute(&'a Attribute),
    Block(&'a NestedBlock),
}

pub fn members(block: &Block) -> impl Iterator<Item = Member<'_>> {
    block.attributes.iter().map(Member::Attribute).chain(block.blocks.iter().map(Member::Block))
}

pub fn find<'a>(block: &'a Block, path: &str) -> Option<Member<'a>> {
    let named = |name| block.attribute(name).map(Member::Attribute).or(block.nested_block(name).map(Member::Block));
    match path.split_once('.') {
        Some((name, rest)) => find(named(name)?.inner()?.1, rest),
        None => named(path),
    }
}

/// Everything that a user can set, down to `MAX_DEPTH`, the shallowest first. Left out are `timeouts` and the
/// old SDK's optional `id`, which are no properties of the resource.
pub fn arguments(root: &Block) -> Vec<(String, Member<'_>)> {
    let is_plumbing = |member: &Member| member.name() == "timeouts" || (member.name() == "id" && member.is_computed());
    let top = members(root).filter(|member| member.is_settable() && !is_plumbing(member));
    let mut found: Vec<(String, Member)> = top.map(|member| (member.name().to_string(), member)).collect();
    let mut next = 0;
    while let Some((path, member)) = found.get(next).cloned() {
        if let Some((_, block)) = member.inner().filter(|_| depth(&path) < MAX_DEPTH) {
            found.extend(
                members(block).filter(|inner| inner.is_settable()).map(|inner| (join(&path, inner.name()), inner)),
            );
        }
        next += 1;
    }
    found
}

pub fn size(block: &Block) -> usize {
    members(block).map(|member| 1 + member.inner().map_or(0, |(_, inner)| size(inner))).sum()
}

pub fn join(parent: &str, name: &str) -> String {
    if parent.is_empty() { name.to_owned() } else { [parent, ".", name].concat() }
}

pub fn parent(path: &str) -> &str {
    path.rsplit_once('.').map_or("", |(parent, _)| parent)
}

pub fn last_name(path: &str) -> &str {
    path.rsplit_once('.').map_or(path, |(_, name)| name)
}

pub fn top_name(path: &str) -> &str {
    path.split_once('.').map_or(path, |(name, _)| name)
}

pub fn depth(path: &str) -> usize {
    path.split('.').count()
}

/// Whether `path` is `outer` or lies inside it.
pub fn is_within(path: &str, outer: &str) -> bool {
    path.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// The objects that a block's value holds.
pub fn elements(nesting: Nesting, value: &Value) -> Vec<&Value> {
    match (nesting, value) {
        (Nesting::Map, Value::Map(items)) => items.values().collect(),
        (_, Value::List(items)) => items.iter().collect(),
        (_, Value::Map(_)) => vec![value],
        _ => Vec::new(),
    }
}

/// The reverse of [`elements`].
pub fn collect(nesting: Nesting, elements: Vec<Value>) -> Value {
    match nesting {
        Nesting::Single | Nesting::Group => elements.into_iter().next().unwrap_or(Value::Null),
        Nesting::List | Nesting::Set => Value::List(elements),
        Nesting::Map => Value::Map((0..).map(|index| format!("key{index}").into()).zip(elements).collect()),
    }
}

impl<'a> Member<'a> {
    pub fn name(self) -> &'a SmolStr {
        match self {
            Self::Attribute(attribute) => &attribute.name,
            Self::Block(block) => &block.name,
        }
    }

    pub fn facts(self) -> &'a Facts {
        match self {
            Self::Attribute(attribute) => &attribute.facts,
            Self::Block(block) => &block.facts,
        }
    }

    pub fn inner(self) -> Option<(Nesting, &'a Block)> {
        match self {
            Self::Attribute(attribute) => attribute.nested.as_deref().map(|(nesting, block)| (*nesting, block)),
            Self::Block(nested) => Some((nested.nesting, &nested.block)),
        }
    }

    /// The type of a member that has no members of its own.
    pub fn leaf_type(self) -> Option<&'a Type> {
        match self {
            Self::Attribute(attribute) if attribute.nested.is_none() => Some(&attribute.ty),
            _ => None,
        }
    }

    pub fn is_required(self) -> bool {
        match self {
            Self::Attribute(attribute) => attribute.required,
            Self::Block(block) => block.min_items > 0 || block.nesting == Nesting::Group,
        }
    }

    pub fn is_settable(self) -> bool {
        !matches!(self, Self::Attribute(attribute) if !attribute.required && !attribute.optional)
    }

    pub fn is_computed(self) -> bool {
        matches!(self, Self::Attribute(attribute) if attribute.computed)
    }

    pub fn is_write_only(self) -> bool {
        matches!(self, Self::Attribute(attribute) if attribute.write_only)
    }

    /// A block that is always there exactly once, and so is never added or removed.
    pub fn is_fixed(self) -> bool {
        let single = matches!(self.inner(), Some((Nesting::Single | Nesting::Group, _)));
        self.is_required() && (single || matches!(self, Self::Block(block) if block.max_items == 1))
    }

    /// What a configuration holds when it leaves this out.
    pub fn absent(self) -> Value {
        match self {
            Self::Attribute(_) => Value::Null,
            Self::Block(block) => collect(block.nesting, Vec::new()),
        }
    }
}
