use foreplan_analysis::{Argument, Location, resource_kind};
use foreplan_schemas::cloud::IdentifierKind;
use foreplan_value::{Trail, Value};

use super::{CloudObject, elements, objects, possible_objects, quoted};
use crate::context::{Context, Rejection};
use crate::finding::{Fix, Message};
use crate::fix::names::rewrite;
use crate::rules::Rule;

pub static RULE: Rule = Rule {
    id: "wrong-reference",
    summary: "An argument gets another kind of identifier than the cloud expects",
    page: r#"## What it does
Reports an argument that refers to an object by the wrong attribute, or to the wrong kind of object. Examples are the ARN
of a role where its name is needed, and the ID of a VPC in `subnet_id`. It follows the value through locals, loops and
modules. It also reports a reference that is written in quotes, so that it is only text.

## Why it is bad
The value is usually unknown during the plan, so nothing checks it before the apply.

## Example
```terraform
resource "aws_iam_role" "app" {
  assume_role_policy = var.trust_policy
}

resource "aws_iam_role_policy_attachment" "logs" {
  role       = aws_iam_role.app.arn
  policy_arn = "arn:aws:iam::aws:policy/ReadOnlyAccess"
}

variable "trust_policy" {}
```
Use `aws_iam_role.app.name`.

## Fix safety
The fix reads the right attribute, if the reference is written in the argument. It is unsafe, because it changes the
request.
"#,
    check,
};

const ARN_PREFIX: &str = "arn:";

/// What an argument was given instead of what it needs.
struct Given<'a> {
    /// With its article.
    description: String,
    kind: Option<&'static IdentifierKind>,
    /// The address of the resource that it comes from, and the attribute.
    source: Option<(&'a str, &'a str)>,
}

fn check(context: &Context) {
    for object in possible_objects(&context.create) {
        let general = object.provider.of_any_type().into_iter().flat_map(|facts| &facts.wanted);
        for (path, wanted) in object.facts.wanted.iter().chain(general) {
            for (argument, premise) in object.subject.config().arguments_at(path) {
                for value in elements(&argument.value) {
                    if let Some(given) =
                        wrong_attribute(object, &value, wanted).or_else(|| wrong_text(context, object, &value, wanted))
                    {
                        report(context, object, (path, argument), wanted, &given, &value.trail.join(&premise));
                    }
                }
            }
        }
    }
}

fn is_among(kind: &IdentifierKind, wanted: &[&IdentifierKind]) -> bool {
    wanted.iter().any(|it| std::ptr::eq(*it, kind))
}

fn takes_arn(wanted: &[&IdentifierKind]) -> bool {
    wanted.iter().any(|kind| kind.prefix.as_deref() == Some(ARN_PREFIX))
}

/// For a value that is an attribute of a resource or a data source.
fn wrong_attribute<'a>(object: CloudObject, value: &'a Value, wanted: &[&IdentifierKind]) -> Option<Given<'a>> {
    let symbol = value.symbol().filter(|symbol| symbol.address != "var")?;
    let attributes = object.provider.of_type(resource_kind(&symbol.address)).into_iter().flat_map(|facts| &facts.given);
    let kind = attributes.into_iter().find(|(name, _)| symbol.attribute == *name).map(|(_, kind)| *kind);
    let description = match kind {
        Some(kind) if !is_among(kind, wanted) => kind.name.clone(),
        None if symbol.attribute == "arn" && !takes_arn(wanted) => "an ARN".into(),
        _ => return None,
    };
    Some(Given { description, kind, source: Some((&symbol.address, &symbol.attribute)) })
}

/// For a known string. Any other text than these may be a placeholder in an example.
fn wrong_text<'a>(
    context: &'a Context,
    object: CloudObject,
    value: &Value,
    wanted: &[&IdentifierKind],
) -> Option<Given<'a>> {
    let text = value.as_str()?;
    let has_prefix =
        |kind: &IdentifierKind| kind.prefix.as_ref().is_some_and(|prefix| text.starts_with(prefix.as_str()));
    // The provider's own validation reports a text that is not an ARN or a path.
    let is_validated = |kind: &&IdentifierKind| kind.prefix.as_ref().is_some_and(|prefix| !prefix.ends_with('-'));
    if wanted.iter().any(|kind| has_prefix(kind) || is_validated(kind)) {
        return None;
    }
    let plain = |description: String, kind| Some(Given { description, kind, source: None });
    if is_quoted_reference(object, text) {
        return plain(quoted(text, &value.trail).map(|text| format!("the text {text}"))?, None);
    }
    if text.starts_with(ARN_PREFIX) {
        return plain("an ARN".into(), None);
    }
    // A name can be anything.
    if wanted.iter().any(|kind| kind.prefix.is_none()) {
        return None;
    }
    let is_generated_id =
        text.rsplit_once('-').is_some_and(|(_, id)| id.len() >= 8 && id.chars().all(|it| it.is_ascii_hexdigit()));
    if let Some(kind) = object.provider.cloud.kinds.iter().find(|kind| is_generated_id && has_prefix(kind)) {
        return plain(kind.name.clone(), Some(kind));
    }
    let is_named = |other: &CloudObject| {
        other.facts.given.iter().any(|(_, kind)| is_among(kind, wanted))
            && other.subject.config().argument("name").is_some_and(|name| name.value.as_str() == Some(text))
    };
    let named = objects(&context.create).find(is_named)?;
    Some(Given { description: "a name".into(), kind: None, source: Some((&named.subject.plan.address, "name")) })
}

/// Whether a text starts with the name of something that its module declares, as `aws_vpc.main.id` does.
fn is_quoted_reference(object: CloudObject, text: &str) -> bool {
    let module = object.subject.visit.module();
    let names_it =
        |name: String| text.strip_prefix(&name).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']));
    text.contains('.')
        && (module.resources.keys().map(ToString::to_string))
            .chain(module.variables.keys().map(|name| format!("var.{name}")))
            .chain(module.locals.keys().map(|name| format!("local.{name}")))
            .chain(module.calls.keys().map(|name| format!("module.{name}")))
            .any(names_it)
}

fn report(
    context: &Context,
    object: CloudObject,
    (path, argument): (&str, &Argument),
    wanted: &[&IdentifierKind],
    given: &Given,
    trail: &Trail,
) {
    let (address, full_path) = (&object.subject.plan.address, format!("{}.{path}", object.kind()));
    let right_attribute = given.source.and_then(|(source, _)| {
        let mut attributes = object.provider.of_type(resource_kind(source))?.given.iter();
        attributes.find(|(_, kind)| is_among(kind, wanted)).map(|(name, _)| *name)
    });
    let right_argument = given.kind.and_then(|kind| {
        let is_sibling = |other: &str| other.rsplit_once('.').map(|it| it.0) == path.rsplit_once('.').map(|it| it.0);
        object.facts.wanted.iter().find(|(other, kinds)| is_sibling(other) && is_among(kind, kinds)).map(|it| it.0)
    });
    let help = match (right_attribute, right_argument) {
        (Some(attribute), _) => format!("Use its attribute `{attribute}`."),
        (None, Some(other)) => format!("Pass this value in `{other}`."),
        (None, None) if given.description.starts_with("the text") => "Remove the quotes to make it a reference.".into(),
        (None, None) => String::new(),
    };
    let never_settles = given.kind.is_some_and(|kind| kind.misread_by.iter().any(|it| *it == full_path));
    let summary = match never_settles {
        true => format!("`{address}` will change in every plan because `{path}` is {}.", given.description),
        false => format!("The apply will fail because `{path}` of `{address}` is {}.", given.description),
    };
    let needed = wanted.iter().map(|kind| kind.name.as_str()).collect::<Vec<_>>().join(" or ");
    let source = given.source.map(|(source, attribute)| format!("The value is `{attribute}` of `{source}`."));
    let message = Message::new(summary)
        .explained(format!("It must be {needed}."))
        .explained(source.unwrap_or_default())
        .with_help(help);
    let rejection = Rejection { never_settles, ..object.refusal(context, argument, message, trail) };
    let change = given.source.zip(right_attribute);
    context.reject(rejection, |places| {
        change.and_then(|((source, wrong), right)| other_attribute(places, source, wrong, right)).into_iter().collect()
    });
}

/// Replaces the attribute in the first of the places that is a plain reference to the resource.
fn other_attribute(places: &[Location], source: &str, wrong: &str, right: &str) -> Option<Fix> {
    let local_name = &source[source.rfind(&format!("{}.", resource_kind(source)))?..];
    let start = |place: &Location| {
        let start = place.text().strip_suffix(wrong)?.strip_suffix('.')?;
        let keys = start.trim_start_matches("data.").strip_prefix(local_name)?;
        (keys.is_empty() || keys.starts_with('[') && keys.ends_with(']')).then(|| start.to_owned())
    };
    let (place, start) = places.iter().find_map(|place| Some((place, start(place)?)))?;
    rewrite(place, format!("{start}.{right}"), format!("Use `{right}` instead of `{wrong}`"))
}
