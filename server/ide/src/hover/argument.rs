//! Describes a resource type and its arguments, from the provider's schema and its recorded behaviour.

use foreplan_analysis::Field;
use foreplan_syntax::Block;

use super::{HoverPage, Section, quirks};
use crate::provider_docs::{Description, ProviderDocs};
use crate::schema::{BlockSchema, brief};
use crate::{Document, argument, markdown};

impl Document<'_> {
    pub(super) fn describe_argument(
        &self,
        page: &mut HoverPage,
        schema: &BlockSchema,
        nested: &[&Block],
        name: &str,
    ) -> Option<()> {
        let scope = schema.scope(nested)?;
        let (field, path) = (scope.shape.field(name)?, [scope.names(), vec![name]].concat());
        self.describe_path(page, schema, &path);
        page.add(Section::Type, [signature(field, schema.requires(&scope.path, field))]);
        if let Some(replacement) = argument::replacement(schema, &scope.path, field) {
            page.add(Section::Behaviour, [replacement]);
            page.add(Section::Behaviour, quirks::on_argument(schema, &path.join(".")));
        }
        page.add(Section::Link, link(schema));
        Some(())
    }

    /// Adds the description and the allowed values of what a schema has at a path.
    pub(super) fn describe_path(&self, page: &mut HoverPage, schema: &BlockSchema, path: &[&str]) {
        let docs = self.provider_docs(schema);
        add_description(page, &docs, docs.at(path));
        page.add(Section::Behaviour, argument::allowed_values(schema, path));
    }

    /// Adds the description of the attribute that a reference reads, or of the type if the path is empty.
    pub(super) fn describe_attribute(&self, page: &mut HoverPage, schema: &BlockSchema, path: &[&str]) {
        let docs = self.provider_docs(schema);
        page.add_provider_description(if path.is_empty() { docs.of_type() } else { docs.at(path) });
    }

    pub(super) fn describe_type(&self, page: &mut HoverPage, schema: &BlockSchema) {
        let name = schema.resource.as_ref().map_or(&schema.provider.source, |name| &name.kind);
        let (name, origin) = (markdown::code(name), markdown::text(&schema.origin()));
        page.add(Section::Description, [format!("{name}, as defined in the provider {origin}.")]);
        let docs = self.provider_docs(schema);
        add_description(page, &docs, docs.of_type());
        page.add(Section::Link, link(schema));
    }
}

fn add_description(page: &mut HoverPage, docs: &ProviderDocs, description: Option<Description>) {
    page.add(Section::Hint, docs.download_hint().filter(|_| description.is_none()));
    page.add_provider_description(description);
}

pub(super) fn link(schema: &BlockSchema) -> Option<String> {
    Some(format!("[Provider documentation]({})", schema.documentation()?))
}

fn signature(field: &Field, is_required: bool) -> String {
    let ty = if field.is_block() { "block".into() } else { markdown::code(&brief(field.ty())) };
    let need = match (is_required, field.is_settable()) {
        (true, _) => "required",
        (false, true) => "optional",
        (false, false) => "read-only",
    };
    let flags = [
        (field.attribute().is_some_and(|it| it.sensitive), ", sensitive"),
        (field.attribute().is_some_and(|it| it.write_only), ", write-only"),
        (field.is_deprecated(), ", deprecated"),
    ];
    let flags: String = flags.into_iter().filter_map(|(is_on, flag)| is_on.then_some(flag)).collect();
    let default = argument::default_value(field).map(|value| format!(", default {value}")).unwrap_or_default();
    format!("{}: {ty}, {need}{flags}{default}", markdown::code(&field.name))
}
