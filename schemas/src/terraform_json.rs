//! Reads the output of `terraform providers schema -json`.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use smol_str::SmolStr;

use crate::{Attribute, Block, Descriptions, Details, Error, Facts, Mode, NestedBlock, Nesting, Resource, Sdk, Type};

const PUBLIC_HOSTS: [&str; 3] = ["registry.terraform.io/", "registry.opentofu.org/", "terraform.io/"];

pub(crate) struct Schema {
    pub configuration: Block,
    pub types: BTreeMap<(Mode, SmolStr), (Resource, Details)>,
}

/// A provider's address as [`Provider::source`](crate::Provider::source) has it.
pub fn short_source(source: &str) -> String {
    let source = source.to_lowercase();
    PUBLIC_HOSTS.iter().find_map(|host| source.strip_prefix(host)).unwrap_or(&source).to_owned()
}

pub(crate) fn read(json: &[u8], source: &str) -> Result<Schema, Error> {
    let invalid = |error: serde_json::Error| Error::InvalidJson(error.to_string());
    let document: Document = serde_json::from_slice(json).map_err(invalid)?;
    if !matches!(document.format_version.split('.').next(), Some("0" | "1")) {
        return Err(Error::UnsupportedJsonVersion(document.format_version));
    }
    let (schemas, source) = (&document.provider_schemas, source.to_lowercase());
    let short = short_source(&source);
    let by_short_source = || schemas.iter().find(|(key, _)| short_source(key) == short).map(|(_, raw)| raw);
    let Some(raw) = schemas.get(&source).or_else(by_short_source) else {
        return Err(Error::ProviderMissing { source, present: schemas.keys().map(|key| short_source(key)).collect() });
    };
    let provider: JsonProvider = serde_json::from_str(raw.get()).map_err(invalid)?;
    let groups = [provider.resource_schemas, provider.data_source_schemas, provider.ephemeral_resource_schemas];
    let mut types = BTreeMap::new();
    for (mode, group) in Mode::ALL.into_iter().zip(groups) {
        for (name, schema) in group {
            let mut details = Details { is_deprecated: schema.block.deprecated, ..Details::default() };
            schema.block.add_descriptions("", &mut details.descriptions);
            let block = schema.block.lower().map_err(|reason| Error::InvalidJson(format!("{name}: {reason}")))?;
            types.insert((mode, name), (Resource { block, sdk: Sdk::NotProbed }, details));
        }
    }
    Ok(Schema { configuration: provider.provider.block.lower().map_err(Error::InvalidJson)?, types })
}

#[derive(Deserialize)]
struct Document<'a> {
    format_version: String,
    #[serde(default, borrow)]
    provider_schemas: BTreeMap<String, &'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct JsonProvider {
    provider: JsonSchema,
    resource_schemas: BTreeMap<SmolStr, JsonSchema>,
    data_source_schemas: BTreeMap<SmolStr, JsonSchema>,
    ephemeral_resource_schemas: BTreeMap<SmolStr, JsonSchema>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct JsonSchema {
    block: JsonBlock,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct JsonBlock {
    attributes: BTreeMap<SmolStr, JsonAttribute>,
    block_types: BTreeMap<SmolStr, JsonNestedBlock>,
    description: Option<String>,
    deprecated: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct JsonAttribute {
    r#type: Value,
    nested_type: Option<JsonNestedType>,
    description: Option<String>,
    required: bool,
    optional: bool,
    computed: bool,
    sensitive: bool,
    deprecated: bool,
    write_only: bool,
}

#[derive(Deserialize)]
struct JsonNestedType {
    nesting_mode: String,
    #[serde(default)]
    attributes: BTreeMap<SmolStr, JsonAttribute>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct JsonNestedBlock {
    nesting_mode: String,
    block: JsonBlock,
    min_items: u64,
    max_items: u64,
}

impl JsonBlock {
    fn add_descriptions(&self, path: &str, descriptions: &mut Descriptions) {
        descriptions.extend(self.description.clone().filter(|text| !text.is_empty()).map(|text| (path.into(), text)));
        for (name, nested) in &self.block_types {
            nested.block.add_descriptions(format!("{path}.{name}").trim_start_matches('.'), descriptions);
        }
    }

    fn lower(self) -> Result<Block, String> {
        let attributes = self.attributes.into_iter().map(|(name, attribute)| attribute.lower(name));
        let blocks = self.block_types.into_iter().map(|(name, block)| block.lower(name));
        Ok(Block { attributes: attributes.collect::<Result<_, _>>()?, blocks: blocks.collect::<Result<_, _>>()? })
    }
}

impl JsonNestedBlock {
    fn lower(self, name: SmolStr) -> Result<NestedBlock, String> {
        Ok(NestedBlock {
            name,
            nesting: nesting(&self.nesting_mode)?,
            min_items: self.min_items.try_into().unwrap_or(u32::MAX),
            max_items: self.max_items.try_into().unwrap_or(0),
            deprecated: self.block.deprecated,
            block: self.block.lower()?,
            facts: Facts::default(),
        })
    }
}

impl JsonAttribute {
    fn lower(self, name: SmolStr) -> Result<Attribute, String> {
        let (ty, nested) = match self.nested_type {
            Some(JsonNestedType { nesting_mode, attributes }) => {
                let (nesting, block) =
                    (nesting(&nesting_mode)?, JsonBlock { attributes, ..Default::default() }.lower()?);
                (Type::of_nested(nesting, &block), Some(Box::new((nesting, block))))
            }
            None => (lower_type(&self.r#type).ok_or_else(|| format!("{name} has no valid type"))?, None),
        };
        Ok(Attribute {
            name,
            ty,
            nested,
            required: self.required,
            optional: self.optional,
            computed: self.computed,
            sensitive: self.sensitive,
            deprecated: self.deprecated,
            write_only: self.write_only,
            description: self.description.filter(|text| !text.is_empty()),
            facts: Facts::default(),
        })
    }
}

fn nesting(mode: &str) -> Result<Nesting, String> {
    Ok(match mode {
        "single" => Nesting::Single,
        "group" => Nesting::Group,
        "list" => Nesting::List,
        "set" => Nesting::Set,
        "map" => Nesting::Map,
        _ => return Err(format!("unknown nesting_mode {mode:?}")),
    })
}

fn lower_type(json: &Value) -> Option<Type> {
    let (kind, inner) = match json {
        Value::String(kind) => (kind.as_str(), &Value::Null),
        _ => (json.get(0)?.as_str()?, json.get(1)?),
    };
    let element = || lower_type(inner).map(Box::new);
    Some(match kind {
        "dynamic" => Type::Dynamic,
        "bool" => Type::Bool,
        "number" => Type::Number,
        "string" => Type::String,
        "list" => Type::List(element()?),
        "set" => Type::Set(element()?),
        "map" => Type::Map(element()?),
        "tuple" => Type::Tuple(inner.as_array()?.iter().map(lower_type).collect::<Option<_>>()?),
        "object" => {
            let fields = inner.as_object()?.iter().map(|(name, ty)| Some((SmolStr::new(name), lower_type(ty)?)));
            Type::Object(fields.collect::<Option<BTreeMap<_, _>>>()?.into_iter().collect())
        }
        _ => return None,
    })
}

impl Type {
    /// The type of an attribute whose fields are `block`.
    pub fn of_nested(nesting: Nesting, block: &Block) -> Type {
        let object =
            Type::Object(block.attributes.iter().map(|field| (field.name.clone(), field.ty.clone())).collect());
        match nesting {
            Nesting::Single | Nesting::Group => object,
            Nesting::List => Type::List(Box::new(object)),
            Nesting::Set => Type::Set(Box::new(object)),
            Nesting::Map => Type::Map(Box::new(object)),
        }
    }

    /// Reads a type as Terraform writes it, such as `["list","string"]`.
    pub fn from_terraform_json(json: &[u8]) -> Option<Self> {
        lower_type(&serde_json::from_slice(json).ok()?)
    }
}
