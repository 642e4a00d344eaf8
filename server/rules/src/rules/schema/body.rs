//! The block bodies that can be checked against a provider's schema.

use foreplan_analysis::{At, Declaration, Field, Location, Module, Providers, ResourceName, Shape};
use foreplan_schemas::history::Release;
use foreplan_schemas::quirks;
use foreplan_syntax::grammar::PROVIDER;
use foreplan_syntax::{Attribute, Block, Name};

use crate::context::{Harm, SchemaConfidence};
use crate::finding::Fix;
use crate::fix::{Draft, operand};

/// The body of a resource, a provider or a nested block, without its meta-arguments, together with its schema.
pub struct SchemaBody<'a> {
    pub module: &'a Module,
    /// The block that holds the arguments, and the header that names it.
    pub block: At<'a, Block>,
    pub header: Location,
    /// None for a provider.
    pub resource: Option<&'a ResourceName>,
    /// The kinds of the nested blocks that lead here.
    pub path: Vec<&'a str>,
    pub confidence: &'a SchemaConfidence<'a>,
    pub shape: &'a Shape,
    pub harm: Harm,
    pub attributes: Vec<At<'a, Attribute>>,
    pub blocks: Vec<At<'a, Block>>,
}

impl<'a> SchemaBody<'a> {
    pub fn for_each(module: &Module, providers: &Providers, visit: &mut dyn FnMut(&SchemaBody)) {
        for (index, (name, declaration)) in module.resources.iter().enumerate() {
            let Some(choice) = providers.of_resource(module, index) else { continue };
            if let Some((confidence, kind)) = SchemaConfidence::of_installed(choice).zip(choice.installed_type(name)) {
                SchemaBody::of(module, declaration, Some(name), &confidence, &kind.shape, Harm::Always).descend(visit);
            }
        }
        for (name, declaration) in module.providers.iter().filter(|(name, _)| module.configures(name)) {
            let Some(choice) = providers.named(module, &name.local) else { continue };
            if let Some((confidence, kind)) =
                SchemaConfidence::of_installed(choice).zip(choice.installed_configuration())
            {
                let mut body =
                    SchemaBody::of(module, declaration, None, &confidence, &kind.shape, Harm::WithUser(name.clone()));
                body.attributes.retain(|it| PROVIDER.argument(&it.name.text).is_none());
                body.descend(visit);
            }
        }
    }

    fn of(
        module: &'a Module,
        declaration: &'a Declaration,
        resource: Option<&'a ResourceName>,
        confidence: &'a SchemaConfidence,
        shape: &'a Shape,
        harm: Harm,
    ) -> Self {
        let (block, path) = (declaration.block(), Vec::new());
        let (attributes, blocks) = (declaration.own_arguments().collect(), declaration.own_blocks().collect());
        SchemaBody {
            module,
            block,
            header: block.location_of(block.header()),
            resource,
            path,
            confidence,
            shape,
            harm,
            attributes,
            blocks,
        }
    }

    fn descend(&self, visit: &mut dyn FnMut(&SchemaBody)) {
        visit(self);
        for block in &self.blocks {
            let name = block.generated_kind();
            let (Some(shape), Some(content)) = (self.shape.field(name).and_then(Field::inner), block.content()) else {
                continue;
            };
            let (attributes, blocks) = (content.attributes().collect(), content.blocks().collect());
            let (header, path) = (block.location_of(block.header()), [&self.path[..], &[name.as_str()]].concat());
            SchemaBody { block: content, header, path, shape, harm: self.harm.clone(), attributes, blocks, ..*self }
                .descend(visit);
        }
    }

    /// The resource type, the provider, or the kind of the nested block.
    pub fn name(&self) -> &str {
        self.path
            .last()
            .copied()
            .or(self.resource.map(|name| name.kind.as_str()))
            .unwrap_or(self.confidence.choice.name())
    }

    pub fn is_written(&self, name: &str) -> bool {
        self.attributes.iter().any(|it| it.name.text == name)
            || self.blocks.iter().any(|it| it.generated_kind() == name)
    }

    /// The argument that has taken the place of an old one, unless the block sets that too.
    pub fn successor_of(&self, name: &str) -> Option<Name> {
        let (resource, releases) = self.resource.zip(self.confidence.releases)?;
        let path = [&self.path[..], &[name]].concat();
        let successor = releases.history.successor(resource.mode, &resource.kind, &path, releases.lower)?;
        (self.shape.field(&successor).is_some() && !self.is_written(&successor)).then_some(successor)
    }

    /// Rewrites an old argument whose successor takes other values.
    pub fn replacement_of(&self, name: &str) -> Option<Fix> {
        let (resource, attribute) = (self.resource?, self.attributes.iter().find(|it| it.name.text == name)?);
        let text = quirks::replacement(&self.confidence.choice.source, &resource.kind, name)?;
        let successor = text.split(' ').next().filter(|it| self.shape.field(it).is_some() && !self.is_written(it))?;
        let mut draft = Draft::default();
        draft.replace(attribute.source, attribute.span, text.replace("VALUE", &operand(attribute.expr())));
        draft
            .finish(format!("Replace with `{successor}`"), false)
            .filter(|_| self.path.is_empty() && resource.is_managed())
    }

    /// Whether a release has an argument or a block of this name here.
    pub fn is_in(&self, name: &str, release: &Release) -> bool {
        let path = [&self.path[..], &[name]].concat();
        self.confidence.releases.is_some_and(|releases| match self.resource {
            Some(resource) => releases.history.has(resource.mode, &resource.kind, &path, release),
            None => releases.history.configuration_has(&path, release),
        })
    }
}
