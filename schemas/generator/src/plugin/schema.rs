//! A provider's schema in the plugin protocol. Reading it directly is several times faster than through Terraform.

use std::collections::BTreeMap;
use std::fmt::Debug;

use anyhow::{Context, Result};
use foreplan_schemas::{Attribute, Block, Facts, Mode, NestedBlock, Nesting, Type};
use prost::Message;
use smol_str::SmolStr;

pub struct Schema {
    pub configuration: Block,
    pub types: BTreeMap<(Mode, SmolStr), TypeSchema>,
}

pub struct TypeSchema {
    pub block: Block,
    pub is_deprecated: bool,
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
        let Attribute5 { name, ty, required, optional, computed, sensitive, deprecated, write_only } = old;
        Self { name, ty, required, optional, computed, sensitive, deprecated, nested: None, write_only }
    }
}

impl<A: Message + Default + Debug + Into<Attribute6>> Reply<A> {
    pub fn lower(self) -> Result<Schema> {
        let mut types = BTreeMap::new();
        for (mode, group) in Mode::ALL.into_iter().zip([self.resources, self.data_sources, self.ephemeral_resources]) {
            for Named { name, schema: Versioned { version, block } } in group {
                types.insert(
                    (mode, name.into()),
                    TypeSchema { version, is_deprecated: block.deprecated, block: block.lower()? },
                );
            }
        }
        anyhow::ensure!(!types.is_empty(), "the provider gave no schema");
        Ok(Schema { configuration: self.provider.unwrap_or_default().block.lower()?, types })
    }
}

impl<A: Message + Default + Debug + Into<Attribute6>> WireBlock<A> {
    fn lower(self) -> Result<Block> {
        let nested_block = |nested: WireNestedBlock<A>| {
            Ok(NestedBlock {
                name: nested.name.into(),
                nesting: nesting(nested.nesting)?,
                min_items: nested.min_items.try_into().unwrap_or(u32::MAX),
                max_items: nested.max_items.try_into().unwrap_or(0),
                deprecated: nested.block.deprecated,
                block: nested.block.lower()?,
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
        let Attribute6 { name, ty, required, optional, computed, sensitive, deprecated, nested, write_only } = wire;
        let (ty, nested) = match nested {
            // A history works the type out from the fields.
            Some(nested) => {
                let block = Block { attributes: attributes(nested.attributes)?, blocks: Vec::new() };
                (Type::Dynamic, Some(Box::new((nesting(nested.nesting)?, block))))
            }
            None => (Type::from_terraform_json(&ty).with_context(|| format!("{name} has no valid type"))?, None),
        };
        let (name, description, facts) = (name.into(), None, Facts::default());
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
