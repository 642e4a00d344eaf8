//! Finds the provider schema that applies inside a block.

use std::sync::Arc;

use foreplan_analysis::{
    Basis, Field, FieldKind, ProviderChoice, ProviderName, ResourceName, ResourceType, Shape, is_meta_block,
};
use foreplan_schemas::Mode;
use foreplan_schemas::validation::Constraint;
use foreplan_syntax::Block;
use foreplan_value::Type;

use crate::Document;

/// The schema of a resource or a `provider` block.
pub struct BlockSchema {
    pub provider: Arc<ProviderChoice>,
    pub kind: Arc<ResourceType>,
    /// None for a `provider` block.
    pub resource: Option<ResourceName>,
}

/// A body inside a resource or a `provider` block.
pub struct SchemaScope<'a> {
    pub shape: &'a Shape,
    /// The nested blocks that lead to it.
    pub path: Vec<&'a Field>,
}

impl SchemaScope<'_> {
    /// The names of the nested blocks.
    pub fn names(&self) -> Vec<&str> {
        self.path.iter().map(|field| field.name.as_str()).collect()
    }
}

impl Document<'_> {
    /// The schema of the resource or provider among these blocks, and the blocks inside it.
    pub(crate) fn schema_around<'b, 'n>(&self, blocks: &'b [&'n Block]) -> Option<(BlockSchema, &'b [&'n Block])> {
        let (owner, nested) = split_at_owner(blocks)?;
        Some((self.schema_of(owner)?, nested))
    }

    /// Like [`Self::schema_around`], with the schema of [`Self::planned_schema_of`].
    pub(crate) fn planned_schema_around<'b, 'n>(
        &self,
        blocks: &'b [&'n Block],
    ) -> Option<(BlockSchema, &'b [&'n Block])> {
        let (owner, nested) = split_at_owner(blocks)?;
        Some((self.planned_schema_of(owner)?, nested))
    }

    /// The schema that `check` validates the block against: that of the version which `init` would install.
    /// Use this to decide what may be written.
    pub(crate) fn schema_of(&self, block: &Block) -> Option<BlockSchema> {
        self.schema_with(block, ProviderChoice::installed_type)
    }

    /// The schema that the block is planned with, which may be of another version if the installed one does not fit.
    /// Use this to explain what is already written.
    pub(crate) fn planned_schema_of(&self, block: &Block) -> Option<BlockSchema> {
        self.schema_with(block, ProviderChoice::resource_type)
    }

    fn schema_with(
        &self,
        block: &Block,
        find_type: fn(&ProviderChoice, &ResourceName) -> Option<Arc<ResourceType>>,
    ) -> Option<BlockSchema> {
        if block.kind.text == "provider" {
            let provider = self.root().providers.named(&self.module, block.label(0)?)?.clone();
            return Some(BlockSchema { kind: provider.installed_configuration()?, provider, resource: None });
        }
        let name = ResourceName::of(block)?;
        let provider = self.root().providers.named(&self.module, &ProviderName::asked_for_by(block).local)?.clone();
        let kind = find_type(&provider, &name)?;
        Some(BlockSchema { provider, kind, resource: Some(name) })
    }
}

/// The block that may have a schema, and the blocks inside it. A `check` block holds its data source one level down.
fn split_at_owner<'b, 'n>(blocks: &'b [&'n Block]) -> Option<(&'n Block, &'b [&'n Block])> {
    let depth = usize::from(blocks.first()?.kind.text == "check");
    Some((blocks.get(depth)?, &blocks[depth + 1..]))
}

impl BlockSchema {
    /// Finds the schema inside nested blocks. None where Terraform defines the content: in `lifecycle`, or directly in
    /// `dynamic`.
    pub fn scope(&self, nested: &[&Block]) -> Option<SchemaScope<'_>> {
        let mut scope = SchemaScope { shape: &self.kind.shape, path: Vec::new() };
        let mut blocks = nested.iter();
        while let Some(block) = blocks.next() {
            let name = match block.kind.text.as_str() {
                "dynamic" => blocks.next().and(block.label(0))?,
                kind if scope.path.is_empty() && is_meta_block(kind) => return None,
                _ => &block.kind.text,
            };
            let field = scope.shape.field(name)?;
            scope.path.push(field);
            scope.shape = field.inner()?;
        }
        Some(scope)
    }

    /// Whether a field must be set in the blocks at `path`.
    pub fn requires(&self, path: &[&Field], field: &Field) -> bool {
        let (FieldKind::Member(_), Some(resource)) = (field.kind, &self.resource) else { return field.is_required() };
        let names = || path.iter().chain([&field]).map(|it| it.name.as_str());
        self.provider.required_members(resource).iter().any(|required| required.split('.').eq(names()))
    }

    /// What the provider's validation requires of the type.
    pub fn constraints(&self) -> Vec<&'static Constraint> {
        let Some(name) = &self.resource else { return Vec::new() };
        match (self.provider.probed(name), self.provider.releases) {
            (Some(probed), _) => probed.constraints.iter().collect(),
            (None, Some(releases)) => releases.history.constraints(name.mode, &name.kind, releases.upper),
            (None, None) => Vec::new(),
        }
    }

    /// Names the provider version of the schema, such as `aws 5.100.0`.
    pub fn origin(&self) -> String {
        let release =
            self.provider.releases.map(|releases| &releases.upper.version).filter(|_| self.resource.is_some());
        let version =
            self.provider.added.map(|it| it.version()).or(release).or(self.provider.schema.map(|it| it.version()));
        let version = version.map(|version| format!(" {version}")).unwrap_or_default();
        format!("{}{version}", self.provider.name())
    }

    /// Returns the URL of the provider's documentation for this block.
    pub fn documentation(&self) -> Option<String> {
        let source = self.provider.source.as_str();
        let version = self.provider.schema?.version();
        let is_exact = self.provider.basis == Basis::Pinned;
        let version = self.provider.version.as_ref().filter(|_| is_exact).unwrap_or(version);
        let url = match (source, &self.resource) {
            ("builtin/terraform", Some(name)) => {
                let page = if name.mode == Mode::Data { "state/remote-state-data" } else { "resources/terraform-data" };
                format!("https://developer.hashicorp.com/terraform/language/{page}")
            }
            (_, None) => format!("https://registry.terraform.io/providers/{source}/{version}/docs"),
            (_, Some(name)) => {
                let section = match name.mode {
                    Mode::Managed => "resources",
                    Mode::Data => "data-sources",
                    Mode::Ephemeral => "ephemeral-resources",
                };
                let page = name.kind.split_once('_').map_or(name.kind.as_str(), |(_, page)| page);
                format!("https://registry.terraform.io/providers/{source}/{version}/docs/{section}/{page}")
            }
        };
        url.chars().all(|it| it.is_ascii_alphanumeric() || ":/._-+".contains(it)).then_some(url)
    }
}

/// Formats a type as a type constraint, without the attributes of objects.
pub fn brief(ty: &Type) -> String {
    match ty {
        Type::List(element) => format!("list({})", brief(element)),
        Type::Set(element) => format!("set({})", brief(element)),
        Type::Map(element) => format!("map({})", brief(element)),
        Type::Object(_) => "object".into(),
        Type::Tuple(_) => "tuple".into(),
        Type::Dynamic => "any".into(),
        primitive => primitive.to_string(),
    }
}
