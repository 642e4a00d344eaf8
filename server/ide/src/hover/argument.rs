//! Describes a resource type and its arguments, from the provider's schema and its recorded behaviour.

use foreplan_analysis::Field;
use foreplan_schemas::{AtCreate, Mode, Replaces};
use foreplan_syntax::Block;

use super::{HoverPage, Section, quirks};
use crate::markdown;
use crate::schema::{BlockSchema, brief};

pub(super) fn describe(page: &mut HoverPage, schema: &BlockSchema, nested: &[&Block], name: &str) -> Option<()> {
    let scope = schema.scope(nested)?;
    let field = scope.shape.field(name)?;
    page.add(Section::Type, [signature(field, schema.requires(&scope.path, field))]);
    page.add(Section::Description, field.attribute().and_then(|it| it.description.as_deref()).map(markdown::prose));
    if schema.resource.as_ref().is_some_and(|name| name.mode == Mode::Managed) && field.is_settable() {
        // Inside an attribute that is written as blocks, the facts are those of the attribute.
        let owner = scope.path.iter().copied().find(|outer| outer.attribute().is_some()).unwrap_or(field);
        page.add(Section::Behaviour, [replacement(owner, &schema.origin())]);
        let path: Vec<&str> = scope.path.iter().map(|outer| outer.name.as_str()).chain([name]).collect();
        page.add(Section::Behaviour, quirks::on_argument(schema, &path.join(".")));
    }
    page.add(Section::Link, link(schema));
    Some(())
}

pub(super) fn describe_type(page: &mut HoverPage, schema: &BlockSchema) {
    let name = schema.resource.as_ref().map_or(&schema.provider.source, |name| &name.kind);
    let (name, origin) = (markdown::code(name), markdown::text(&schema.origin()));
    page.add(Section::Description, [format!("{name}, as defined in the provider {origin}.")]);
    page.add(Section::Link, link(schema));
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
    let default = match &field.facts.at_create {
        AtCreate::Default(json) if !field.is_block() => format!(", default {}", markdown::code(json)),
        _ => String::new(),
    };
    format!("{}: {ty}, {need}{flags}{default}", markdown::code(&field.name))
}

fn replacement(field: &Field, provider: &str) -> String {
    let (provider, change) =
        (markdown::text(provider), if field.is_block() { "adding or removing it" } else { "changing it" });
    match (field.facts.replaces, field.replaces_when_unknown()) {
        (Replaces::Always, _) => format!("**Forces replacement**: {change} replaces the resource in {provider}."),
        (Replaces::Conditionally, _) => {
            format!("**May force replacement**: some changes to it replace the resource in {provider}.")
        }
        (_, true) => format!("**Forces replacement** in {provider} if its new value is not known until apply."),
        (Replaces::Never, false) => {
            format!("Does not force replacement: {change} updates the resource in place in {provider}.")
        }
        (Replaces::NotProbed, false) => "Foreplan has no data on whether changing it forces replacement.".into(),
    }
}
