//! What a module's `terraform` and `provider` blocks ask for.

use std::fmt;
use std::sync::Arc;

use foreplan_schemas::quirks::VersionRange;
use foreplan_syntax::grammar::{self, Entry};
use foreplan_syntax::{Attribute, Block, Body, Expr, ExprKind, Name};
use smol_str::format_smolstr;

use super::{Declaration, Table, is_override, static_path};
use crate::Source;

/// A provider configuration as a module names it: `aws` or `aws.west`.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ProviderName {
    pub local: Name,
    pub alias: Option<Name>,
}

impl ProviderName {
    pub fn declared_by(block: &Block) -> Option<ProviderName> {
        let alias = block.body.attribute("alias").and_then(|alias| alias.value.as_str()).cloned();
        Some(ProviderName { local: block.label(0)?.clone(), alias })
    }

    pub(super) fn used_by(declaration: &Declaration) -> ProviderName {
        ProviderName::asked_for(declaration.block().node, declaration.attribute("provider").map(|it| it.node))
    }

    /// The one that a resource's block asks for by itself, whatever an override says.
    pub fn asked_for_by(block: &Block) -> ProviderName {
        ProviderName::asked_for(block, block.body.attribute("provider"))
    }

    /// Without a `provider` argument, the first word of the block's type names it.
    fn asked_for(block: &Block, argument: Option<&Attribute>) -> ProviderName {
        argument.and_then(|argument| ProviderName::written_as(&argument.value)).unwrap_or_else(|| {
            let local = block.label(0).and_then(|kind| kind.split('_').next()).unwrap_or_default().into();
            ProviderName { local, alias: None }
        })
    }

    pub fn written_as(expr: &Expr) -> Option<ProviderName> {
        let mut path = static_path(expr)?.into_iter();
        Some(ProviderName { local: path.next()?, alias: path.next() })
    }
}

impl fmt::Display for ProviderName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.local)?;
        self.alias.iter().try_for_each(|alias| write!(formatter, ".{alias}"))
    }
}

/// The versions and providers that a module asks for.
#[derive(Debug, Default)]
pub struct Requirements {
    pub engine: VersionRange,
    /// The source and the allowed versions, by local name.
    pub providers: Table<Name, (Name, VersionRange)>,
    /// The module says where its state is kept, so it is meant to be applied by itself.
    pub has_backend: bool,
}

impl Requirements {
    pub(super) fn of(sources: &[Arc<Source>]) -> Requirements {
        let mut requirements = Requirements::default();
        for source in sources {
            for block in source.tree.body.blocks_of("terraform") {
                if let Some(range) = block.body.attribute("required_version").and_then(engine_range) {
                    if is_override(&source.path) {
                        requirements.engine = VersionRange::default();
                    }
                    requirements.engine.narrow(&range);
                }
                requirements.has_backend |=
                    block.body.blocks.iter().any(|inner| grammar::stores_state(&inner.kind.text));
            }
            for entry in required_providers(source) {
                requirements.providers.insert(entry.name.text.clone(), required_provider(entry));
            }
            let compatible = source.tree.body.blocks_of("language").flat_map(|it| it.body.blocks_of("compatible_with"));
            for range in compatible.filter_map(|block| engine_range(block.body.attribute("opentofu")?)) {
                requirements.engine.narrow(&range);
            }
        }
        // Before Terraform 0.13 the version stood in the provider block.
        for block in sources.iter().flat_map(|source| source.tree.body.blocks_of("provider")) {
            if let (Some(local), Some(range)) =
                (block.label(0), block.body.attribute("version").and_then(|version| range(&version.value)))
            {
                let default = (provider_source(local), VersionRange::default());
                requirements.providers.entry(local.clone()).or_insert(default).1.narrow(&range);
            }
        }
        requirements
    }

    pub fn source_of(&self, local: &Name) -> Name {
        self.providers.get(local).map_or_else(|| provider_source(local), |(source, _)| source.clone())
    }
}

/// Whether the file, or a `terraform` block in it, has a block that only OpenTofu has.
pub(super) fn needs_opentofu(source: &Source) -> bool {
    let has_one = |body: &Body, outer: &Entry| {
        let mut known = body.blocks.iter().filter_map(|block| outer.block(&block.kind.text));
        known.any(|entry| entry.since.terraform.is_none() && entry.since.opentofu.is_some())
    };
    let file = &source.tree.body;
    has_one(file, &grammar::FILE) || file.blocks_of("terraform").any(|block| has_one(&block.body, &grammar::TERRAFORM))
}

fn engine_range(attribute: &Attribute) -> Option<VersionRange> {
    VersionRange::parse_module_constraint(attribute.value.as_str()?)
}

fn range(expr: &Expr) -> Option<VersionRange> {
    VersionRange::parse(expr.as_str()?)
}

fn required_provider(entry: &Attribute) -> (Name, VersionRange) {
    let (address, constraint) = written_requirement(entry);
    (provider_source(address), range(constraint).unwrap_or_default())
}

/// The entries of the `required_providers` blocks in a file.
pub(crate) fn required_providers(source: &Source) -> impl Iterator<Item = &Attribute> {
    let blocks = source.tree.body.blocks_of("terraform").flat_map(|block| block.body.blocks_of("required_providers"));
    blocks.flat_map(|block| &block.body.attributes)
}

/// The address and the version constraint in an entry of `required_providers`, as they are written.
pub(crate) fn written_requirement(entry: &Attribute) -> (&Name, &Expr) {
    let field = |name: &str| match &entry.value.kind {
        ExprKind::Object(items) => {
            items.iter().find(|item| item.key.as_str().is_some_and(|key| key == name)).map(|item| &item.value)
        }
        _ => None,
    };
    (field("source").and_then(Expr::as_str).unwrap_or(&entry.name.text), field("version").unwrap_or(&entry.value))
}

/// A provider's address as `namespace/name`. The host is dropped, since mirrors serve the same providers.
pub fn provider_source(address: &str) -> Name {
    let address = address.to_lowercase();
    let mut parts = address.rsplit('/');
    match (parts.next().unwrap_or_default(), parts.next()) {
        ("terraform", None) => Name::new_static("builtin/terraform"),
        (name, None | Some("-" | "opentofu" | "terraform-providers")) => format_smolstr!("hashicorp/{name}"),
        (name, Some(namespace)) => format_smolstr!("{namespace}/{name}"),
    }
}
