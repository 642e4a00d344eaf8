//! The bodies that can be held against a provider's schema.

use foreplan_analysis::{At, Field, Location, Shape};
use foreplan_syntax::{Attribute, Block};

use super::modules;
use crate::context::Context;

/// The body of a resource or of a block in one, without the meta-arguments, and the schema that it must meet.
pub struct SchemaBody<'a> {
    pub header: Location,
    /// The resource type, or the kind of the nested block.
    pub name: &'a str,
    /// Such as `aws 5.100.0`.
    pub provider: &'a str,
    pub shape: &'a Shape,
    pub attributes: Vec<At<'a, Attribute>>,
    pub blocks: Vec<At<'a, Block>>,
}

impl SchemaBody<'_> {
    /// Visits the bodies whose schema is that of the very provider version in use.
    pub fn for_each(context: &Context, visit: &dyn Fn(&SchemaBody)) {
        if !context.root.providers.values().any(|choice| choice.has_exact_schema()) {
            return;
        }
        for module in modules(context).map(|node| &node.module) {
            for (index, (name, declaration)) in module.resources.iter().enumerate() {
                let choice = context.root.provider(module, &module.provider_of(index).local);
                let Some(choice) = choice.filter(|choice| choice.has_exact_schema()) else { continue };
                let (Some(kind), Some(version)) = (choice.resource_type(name), &choice.version) else {
                    continue;
                };
                let body = SchemaBody {
                    header: declaration.block().location_of(declaration.block().header()),
                    name: &name.kind,
                    provider: &format!("{} {version}", choice.name()),
                    shape: &kind.shape,
                    attributes: declaration.own_arguments().collect(),
                    blocks: declaration.own_blocks().collect(),
                };
                body.descend(visit);
            }
        }
    }

    fn descend(&self, visit: &dyn Fn(&SchemaBody)) {
        visit(self);
        for block in &self.blocks {
            let name = block.generated_kind();
            let (Some(shape), Some(content)) = (self.shape.field(name).and_then(Field::inner), block.content()) else {
                continue;
            };
            let (attributes, blocks) = (content.attributes().collect(), content.blocks().collect());
            let header = block.location_of(block.header());
            SchemaBody { header, name, provider: self.provider, shape, attributes, blocks }.descend(visit);
        }
    }
}
