//! A provider's schema as it crosses the wire. Reading it here is several times quicker than through Terraform.

use std::collections::BTreeMap;
use std::fmt::Debug;

use anyhow::{Context, Result};
use foreplan_schemas::{Attribute, Block, Descriptions, Facts, Mode, NestedBlock, Nesting, Type};
use prost::Message;
use smol_str::SmolStr;

use crate::planning::member::join;

pub struct Schema {
    pub configuration: Block,
    pub types: BTreeMap<(Mode, SmolStr), TypeSchema>,
}

pub struct TypeSchema {
    pub block: Block,
    pub is_deprecated: bool,
    /// Of the type and of its nested blocks, as in [`Details::descriptions`](foreplan_schemas::Details::descriptions).
    pub descriptions: Descriptions,
    /// Of its state.
    pub version: i64,
}

/// `A` is the attribute of protocol 5 or 6, which differ from their tenth field on.
#[derive(Message)]
pub(super) struct Reply<A: Message + Default + Debug> {
    #[prost(message, tag = "1")]
    provider: Option<Versioned<A>>,
    #[prost(message, repeated, tag = "2")]
    resources: Vec<Named<A>>,
    #[prost(message, repeated, tag = "3")]
    data_sources: Vec<Named<A>>,
    #[prost(message, repeated, tag = "8")]
    ephemeral_resources: Vec<Named<A>>,
}

#[derive(Message)]
struct Named<A: Message + Default + Debug> {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(message, required, tag = "2")]
    schema: Versioned<A>,
}

#[derive(Message)]
struct Versioned<A: Message + Default + Debug> {
    #[prost(int64, tag = "1")]
    version: i64,
    #[prost(message, required, tag = "2")]
    block: WireBlock<A>,
}

#[derive(Message)]
struct WireBlock<A: Message + Default + Debug> {
    #[prost(message, repeated, tag = "2")]
    attributes: Vec<A>,
    #[prost(message, repeated, tag = "3")]
    blocks: Vec<WireNestedBlock<A>>,
    #[prost(bytes, tag = "4")]
    description: Vec<u8>,
    #[prost(bool, tag = "6")]
    deprecated: bool,
}

#[derive(Message)]
struct WireNestedBlock<A: Message + Default + Debug> {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(message, required, tag = "2")]
    block: WireBlock<A>,
    #[prost(int32, tag = "3")]
    nesting: i32,
    #[prost(int64, tag = "4")]
    min_items: i64,
    #[prost(int64, tag = "5")]
    max_items: i64,
}

macro_rules! wire_attribute {
    ($name:ident { $($rest:tt)* }) => {
        #[derive(Message)]
        pub(super) struct $name {
            #[prost(string, tag = "1")]
            name: String,
            #[prost(bytes, tag = "2")]
            ty: Vec<u8>,
            #[prost(bytes, tag = "3")]
            description: Vec<u8>,
            #[prost(bool, tag = "4")]
            required: bool,
            #[prost(bool, tag = "5")]
            optional: bool,
            #[prost(bool, tag = "6")]
            computed: bool,
            #[prost(bool, tag = "7")]
            sensitive: bool,
            #[prost(bool, tag = "9")]
            deprecated: bool,
            $($rest)*
        }
    };
}

wire_attribute!(Attribute5 {
    #[prost(bool, tag = "10")]
    write_only: bool,
});

wire_attribute!(Attribute6 {
    #[prost(message, tag = "10")]
    nested: Option<NestedType>,
    #[prost(bool, tag = "11")]
    write_only: bool,
});

#[derive(Message)]
struct NestedType {
    #[prost(message, repeated, tag = "1")]
    attributes: Vec<Attribute6>,
    #[prost(int32, tag = "3")]
    nesting: i32,
}

impl From<Attribute5> for Attribute6 {
    fn from(old: Attribute5) -> Self {
        let Attribute5 { name, ty, description, required, optional, computed, sensitive, deprecated, write_only } = old;
        Self { name, ty, description, required, optional, computed, sensitive, deprecated, nested: None, write_only }
    }
}

impl<A: Message + Default + Debug + Into<Attribute6>> Reply<A> {
    pub fn lower(self) -> Result<Schema> {
        let mut types = BTreeMap::new();
        for (mode, group) in Mode::ALL.into_iter().zip([self.resources, self.data_sources, self.ephemeral_resources]) {
            for Named { name, schema: Versioned { version, block } } in group {
                let (is_deprecated, mut descriptions) = (block.deprecated, Descriptions::new());
                let block =
                    block.lower("", &mut descriptions).with_context(|| format!("{name} has an invalid schema"))?;
                types.insert((mode, name.into()), TypeSchema { block, is_deprecated, descriptions, version });
            }
        }
        anyhow::ensure!(!types.is_empty() || self.provider.is_some(), "it gave no schema");
        let configuration = self.provider.unwrap_or_default().block.lower("", &mut Descriptions::new())?;
        Ok(Schema { configuration, types })
    }
}

impl<A: Message + Default + Debug + Into<Attribute6>> WireBlock<A> {
    fn lower(self, path: &str, descriptions: &mut Descriptions) -> Result<Block> {
        descriptions.extend(text(&self.description).map(|text| (path.into(), text)));
        let nested_block = |nested: WireNestedBlock<A>| {
            let path = join(path, &nested.name);
            Ok(NestedBlock {
                name: nested.name.into(),
                nesting: nesting(nested.nesting)?,
                min_items: nested.min_items.try_into().unwrap_or(u32::MAX),
                max_items: nested.max_items.try_into().unwrap_or(0),
                deprecated: nested.block.deprecated,
                block: nested.block.lower(&path, descriptions)?,
                facts: Facts::default(),
            })
        };
        let mut blocks = self.blocks.into_iter().map(nested_block).collect::<Result<Vec<_>>>()?;
        blocks.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(Block { attributes: attributes(self.attributes.into_iter().map(Into::into).collect())?, blocks })
    }
}

fn attributes(wire: Vec<Attribute6>) -> Result<Vec<Attribute>> {
    let attribute = |wire: Attribute6| {
        let Attribute6 {
            name,
            ty,
            description,
            required,
            optional,
            computed,
            sensitive,
            deprecated,
            nested,
            write_only,
        } = wire;
        let (ty, nested) = match nested {
            Some(nested) => {
                let block = Block { attributes: attributes(nested.attributes)?, blocks: Vec::new() };
                let nesting = nesting(nested.nesting)?;
                (Type::of_nested(nesting, &block), Some(Box::new((nesting, block))))
            }
            None => (Type::from_terraform_json(&ty).with_context(|| format!("{name} has no valid type"))?, None),
        };
        let (name, description, facts) = (name.into(), text(&description), Facts::default());
        Ok(Attribute {
            name,
            ty,
            nested,
            required,
            optional,
            computed,
            sensitive,
            deprecated,
            write_only,
            description,
            facts,
        })
    };
    let mut attributes = wire.into_iter().map(attribute).collect::<Result<Vec<_>>>()?;
    attributes.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(attributes)
}

fn nesting(number: i32) -> Result<Nesting> {
    let modes = [Nesting::Single, Nesting::List, Nesting::Set, Nesting::Map, Nesting::Group];
    (1..).zip(modes).find(|(known, _)| *known == number).map(|(_, mode)| mode).context("an unknown nesting mode")
}

fn text(bytes: &[u8]) -> Option<String> {
    Some(String::from_utf8_lossy(bytes).trim().to_owned()).filter(|text| !text.is_empty())
}
