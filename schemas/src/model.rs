//! What is known of one resource type: its schema, and the facts probed from its provider.
//!
//! The order of fields and variants is the stored format: changing it needs a new format version.

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

/// Whether a block is `resource`, `data` or `ephemeral`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Mode {
    Managed,
    Data,
    Ephemeral,
}

impl Mode {
    pub const ALL: [Self; 3] = [Self::Managed, Self::Data, Self::Ephemeral];
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Type {
    Dynamic,
    Bool,
    Number,
    String,
    List(Box<Type>),
    Set(Box<Type>),
    Map(Box<Type>),
    Tuple(Vec<Type>),
    /// Sorted by name.
    Object(Vec<(SmolStr, Type)>),
}

/// A managed resource, a data source or an ephemeral resource.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Resource {
    pub block: Block,
    pub sdk: Sdk,
}

/// The library that a resource is written with.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Sdk {
    #[default]
    NotProbed,
    /// The old SDK, whose plans Terraform checks loosely.
    Legacy,
    Framework,
}

/// The attributes and nested blocks of a block. Both lists are sorted by name.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Block {
    pub attributes: Vec<Attribute>,
    pub blocks: Vec<NestedBlock>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Attribute {
    pub name: SmolStr,
    pub ty: Type,
    /// The fields of an attribute with a nested type, which `ty` also reflects.
    pub nested: Option<Box<(Nesting, Block)>>,
    pub required: bool,
    pub optional: bool,
    pub computed: bool,
    pub sensitive: bool,
    pub deprecated: bool,
    pub write_only: bool,
    /// Only schemas that the user added have descriptions.
    pub description: Option<String>,
    pub facts: Facts,
}

impl Attribute {
    /// Whether a plan hides its value.
    pub fn is_secret(&self) -> bool {
        self.sensitive || self.write_only
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct NestedBlock {
    pub name: SmolStr,
    pub nesting: Nesting,
    pub min_items: u32,
    /// Zero for no limit.
    pub max_items: u32,
    pub deprecated: bool,
    pub block: Block,
    /// Here a change is the block being added or removed, and `at_create` is its value when none is written.
    pub facts: Facts,
}

/// The kind of value that the nested blocks of one type form: an object, a list, a set or a map.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Nesting {
    Single,
    Group,
    List,
    Set,
    Map,
}

/// What the provider was seen to plan for one argument or attribute.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Facts {
    /// Whether a change to another known value replaces the resource.
    pub replaces: Replaces,
    /// Whether a change to an unknown value does.
    pub replaces_when_unknown: Replaces,
    /// The plan leaves the change out when the new value is unknown.
    pub drops_unknown: bool,
    /// What the plan holds when the resource is created with this left unset.
    pub at_create: AtCreate,
    /// The top-level arguments whose update in place makes this unknown, when it is left unset.
    pub unknown_after: UnknownAfter,
}

/// Whether a change replaces the resource.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Replaces {
    #[default]
    NotProbed,
    Never,
    Conditionally,
    Always,
}

/// What the first plan holds for an attribute that is not set.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum AtCreate {
    #[default]
    NotProbed,
    Unknown,
    Null,
    /// The same value whatever the other arguments are, as JSON.
    Default(SmolStr),
    /// Planned in whole or in part from other arguments, or only for some of them.
    Derived,
}

/// The updates that turn an attribute unknown.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum UnknownAfter {
    #[default]
    Nothing,
    AnyUpdate,
    Arguments(Vec<SmolStr>),
}

impl Block {
    pub fn drop_descriptions(&mut self) {
        for attribute in &mut self.attributes {
            attribute.description = None;
            attribute.nested.iter_mut().for_each(|nested| nested.1.drop_descriptions());
        }
        self.blocks.iter_mut().for_each(|nested| nested.block.drop_descriptions());
    }

    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        let index = self.attributes.binary_search_by(|attribute| attribute.name.as_str().cmp(name)).ok()?;
        Some(&self.attributes[index])
    }

    pub fn nested_block(&self, name: &str) -> Option<&NestedBlock> {
        let index = self.blocks.binary_search_by(|block| block.name.as_str().cmp(name)).ok()?;
        Some(&self.blocks[index])
    }
}
