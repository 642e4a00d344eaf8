//! Documents the items that come from a provider's schema, and the items that are documented on request.

use foreplan_analysis::{Field, ResourceName};
use foreplan_schemas::Mode;
use foreplan_syntax::Name;
use serde::{Deserialize, Serialize};

use super::Completion;
use crate::provider_docs::MemberDocs;
use crate::schema::BlockSchema;
use crate::{Document, argument};

/// Documentation that is too slow to make for every item of a list.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum DeferredDocumentation {
    /// The requirements of this module on a variable.
    Requirements,
    /// The description of a type, given its mode and the source of its provider.
    ResourceType(Mode, Name),
}

impl Document<'_> {
    /// Returns the Markdown to add to the documentation of the item with this label.
    pub fn deferred_documentation(&self, label: &str, deferred: &DeferredDocumentation) -> Option<String> {
        match deferred {
            DeferredDocumentation::Requirements => self.requirements_on(label),
            DeferredDocumentation::ResourceType(mode, source) => {
                let provider = match self.root().providers.get(source.as_str()) {
                    Some(used) => used.clone(),
                    None => self.unused_providers().into_iter().find(|it| it.source == *source)?,
                };
                let name = ResourceName { mode: *mode, kind: label.into(), name: Name::default() };
                let schema = BlockSchema { kind: provider.installed_type(&name)?, provider, resource: Some(name) };
                Some(self.provider_docs(&schema).of_type()?.markdown)
            }
        }
    }

    /// Documents the attributes of the object at a path in a schema.
    pub(super) fn document_members(&self, schema: &BlockSchema, path: &[&str], items: &mut [Completion]) {
        let docs = self.provider_docs(schema);
        let members = docs.inside(path);
        for item in items {
            let allowed = argument::allowed_values(schema, &[path, &[&item.label]].concat());
            item.documentation = paragraphs([members.get(&item.label).map(|it| it.markdown), allowed]);
        }
    }
}

/// Documents an argument or a nested block inside the blocks at `outer`.
pub(super) fn of_field(schema: &BlockSchema, docs: &MemberDocs, outer: &[&Field], field: &Field) -> Option<String> {
    let path: Vec<&str> = outer.iter().chain([&field]).map(|it| it.name.as_str()).collect();
    paragraphs([
        docs.get(&field.name).map(|it| it.markdown),
        argument::allowed_values(schema, &path),
        argument::default_value(field).map(|value| format!("Default: {value}.")),
        argument::replacement(schema, outer, field),
    ])
}

fn paragraphs(texts: impl IntoIterator<Item = Option<String>>) -> Option<String> {
    texts.into_iter().flatten().reduce(|all, next| format!("{all}\n\n{next}"))
}
