//! Words what a provider's schema and probed facts say about an argument, for hover and completion.

use foreplan_analysis::Field;
use foreplan_schemas::validation::{Check, Constraint};
use foreplan_schemas::{AtCreate, Mode, Replaces};

use crate::markdown;
use crate::schema::BlockSchema;

/// A longer list of allowed values is cut. Completion offers all of them.
const MAX_VALUES: usize = 20;

/// The value of an argument that is not set, as inline code.
pub fn default_value(field: &Field) -> Option<String> {
    match &field.facts.at_create {
        AtCreate::Default(json) if !field.is_block() => Some(markdown::code(json)),
        _ => None,
    }
}

/// Says which values the provider's validation accepts at a path, as far as that is a list, a range or a length.
pub fn allowed_values(schema: &BlockSchema, path: &[&str]) -> Option<String> {
    let (mut sentences, mut range, mut length) = (Vec::new(), (None, None), (None, None));
    let path = path.join(".");
    for constraint in schema.constraints() {
        let alternatives = match constraint {
            Constraint::Value { path: own, any_of } if *own == path => any_of.as_slice(),
            _ => continue,
        };
        match alternatives {
            [Check::AtLeast(least)] => range.0 = Some(*least),
            [Check::AtMost(most)] => range.1 = Some(*most),
            [Check::MinLength(least)] => length.0 = Some(*least),
            [Check::MaxLength(most)] => length.1 = Some(*most),
            _ => sentences.extend(listed_values(constraint.listed_values(&path).map(|it| it.as_str()), alternatives)),
        }
    }
    sentences.extend(bounds(range).map(|bounds| format!("Allowed range: {bounds}.")));
    let limits_length = length.1.is_some() || length.0 > Some(1);
    sentences.extend(bounds(length).filter(|_| limits_length).map(|it| format!("Allowed length: {it} characters.")));
    (!sentences.is_empty()).then(|| sentences.join(" "))
}

fn listed_values<'a>(values: impl Iterator<Item = &'a str>, alternatives: &[Check]) -> Option<String> {
    let values: Vec<&str> = values.filter(|value| !value.is_empty()).collect();
    let is_complete = alternatives.iter().all(|check| matches!(check, Check::OneOf { .. } | Check::Empty));
    let mut shown: Vec<String> = values.iter().take(MAX_VALUES).map(|value| markdown::code(value)).collect();
    shown.extend((values.len() > MAX_VALUES).then(|| format!("and {} more", values.len() - MAX_VALUES)));
    let start = if is_complete { "Allowed values:" } else { "Allowed values include" };
    (!values.is_empty()).then(|| format!("{start} {}.", shown.join(", ")))
}

fn bounds<T: std::fmt::Display>(bounds: (Option<T>, Option<T>)) -> Option<String> {
    match bounds {
        (Some(least), Some(most)) => Some(format!("{least} to {most}")),
        (Some(least), None) => Some(format!("at least {least}")),
        (None, Some(most)) => Some(format!("at most {most}")),
        (None, None) => None,
    }
}

/// Says whether a change to a field inside the blocks at `outer` replaces the resource. None unless the field is an
/// argument or a block of a managed resource.
pub fn replacement(schema: &BlockSchema, outer: &[&Field], field: &Field) -> Option<String> {
    schema.resource.as_ref().filter(|name| name.mode == Mode::Managed && field.is_settable())?;
    // Inside an attribute that is written as blocks, the facts are those of the attribute.
    let field = outer.iter().copied().find(|outer| outer.attribute().is_some()).unwrap_or(field);
    let provider = markdown::text(&schema.origin());
    let change = if field.is_block() { "adding or removing it" } else { "changing it" };
    Some(match (field.facts.replaces, field.replaces_when_unknown()) {
        (Replaces::Always, _) => format!("**Forces replacement**: {change} replaces the resource in {provider}."),
        (Replaces::Conditionally, _) => {
            format!("**May force replacement**: some changes to it replace the resource in {provider}.")
        }
        (_, true) => format!("**Forces replacement** in {provider} if its new value is not known until apply."),
        (Replaces::Never, false) => {
            format!("Does not force replacement: {change} updates the resource in place in {provider}.")
        }
        (Replaces::NotProbed, false) => "Foreplan has no data on whether changing it forces replacement.".into(),
    })
}
