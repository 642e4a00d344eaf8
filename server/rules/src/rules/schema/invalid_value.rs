use foreplan_analysis::{Argument, Config, Location};
use foreplan_schemas::history::Release;
use foreplan_schemas::validation::{Check, Constraint, Format, NameFlaw};
use foreplan_syntax::{Name, Span};
use foreplan_value::{Kind, Marks, Trail, Value};

use super::instances::{Instance, last_name};

use crate::finding::{Fix, Severity};
use crate::fix::names::respell;
use crate::rules::Rule;
use crate::wording::{closest, meant};

pub static RULE: Rule = Rule {
    id: "invalid-value",
    summary: "The provider's own validation refuses a value",
    page: r#"## What it does
Reports a string or a number that is not among the allowed values, is out of range, too long or too short, or not in the
format that the provider asks for, such as a CIDR range, an ARN or JSON. What each version refuses is
[probed from its binary](../provider-data.md#validation). If other versions accept the value, it says which.

Lists of allowed values grow. Where the version in use may be newer than all that are known, a value that is missing from
a list that has grown before is only a hint, unless it differs from an allowed one in case alone.

## Why it is bad
Terraform stops with the provider's message, also if `ignore_changes` covers the argument. If the block holds an unknown
value, the plan may pass, and then the apply stops.

## Example
```terraform
resource "aws_ecr_repository" "api" {
  name                 = "api"
  image_tag_mutability = "immutable"
}
```

## Fix safety
The fix takes the nearest allowed value. That is a guess, and so unsafe.
"#,
    check: |context| Instance::for_each(context, in_instance),
};

/// A longer list is not spelt out.
const MAX_LISTED: usize = 8;
const LONGEST_QUOTE: usize = 60;

pub(super) fn in_instance(instance: &Instance) {
    let mut refused: Vec<&Name> = Vec::new();
    for constraint in &instance.constraints.by_release[0] {
        let Constraint::Value { path, any_of } = constraint else { continue };
        in_config(instance.config, path, &Trail::EMPTY, &mut |argument, value, premise| {
            let text = match &value.kind {
                Kind::String(text) => text.clone(),
                Kind::Number(number) => number.to_string().into(),
                _ => return,
            };
            if !any_of.iter().any(|check| check.passes(&text))
                && refuses(&instance.constraints.by_release[1], path, &text)
                && !refused.contains(&path)
            {
                refused.push(path);
                report(instance, InvalidValue { path, any_of, argument, value, text: &text }, premise);
            }
        });
    }
}

fn refuses(constraints: &[&Constraint], at: &str, text: &str) -> bool {
    let breaks = |it: &&Constraint| matches!(it, Constraint::Value { path, any_of } if path == at && !any_of.iter().any(|check| check.passes(text)));
    constraints.iter().any(breaks)
}

type Visitor<'a> = dyn FnMut(&Argument, &Value, &Trail) + 'a;

fn in_config(config: &Config, path: &str, premise: &Trail, visit: &mut Visitor) {
    let (name, rest) = path.split_once('.').unwrap_or((path, ""));
    if let Some(argument) = config.argument(name) {
        in_value(argument, &argument.value, rest, premise, visit);
    }
    for (body, own) in config.blocks_of(name).flat_map(|block| &block.bodies).filter(|_| !rest.is_empty()) {
        in_config(body, rest, &premise.join(own), visit);
    }
}

fn in_value(argument: &Argument, value: &Value, path: &str, premise: &Trail, visit: &mut Visitor) {
    let (name, rest) = path.split_once('.').unwrap_or((path, ""));
    match value.items() {
        Some(items) => items.iter().for_each(|item| in_value(argument, item, path, premise, visit)),
        None if path.is_empty() => visit(argument, value, premise),
        None => value.get(name).iter().for_each(|member| in_value(argument, member, rest, premise, visit)),
    }
}

struct InvalidValue<'a> {
    path: &'a Name,
    any_of: &'a [Check],
    argument: &'a Argument,
    value: &'a Value,
    text: &'a str,
}

fn report(instance: &Instance, InvalidValue { path, any_of, argument, value, text }: InvalidValue, premise: &Trail) {
    let Some((releases, place)) = instance.confidence.releases.zip(instance.value_of(argument)) else { return };
    let field = instance.kind.shape.field_at(path).and_then(|field| field.attribute());
    let is_secret = value.trail.has(Marks::HIDDEN) || field.is_some_and(|it| it.is_secret());
    let allowed =
        any_of.iter().find_map(|check| if let Check::OneOf { values, .. } = check { Some(values) } else { None });
    let near = allowed
        .filter(|_| !is_secret && value.as_str().is_some())
        .and_then(|it| closest(text, it.iter().map(Name::as_str)));
    let constraints_in =
        |release: &Release| releases.history.constraints(instance.name.mode, &instance.name.kind, release);
    let is_checked = |constraints: &[&Constraint]| {
        constraints.iter().any(|it| matches!(it, Constraint::Value { path: at, .. } if at == path))
    };
    let accepts = |release: &Release| {
        Some(constraints_in(release)).is_some_and(|it| is_checked(&it) && !refuses(&it, path, text))
    };
    let elsewhere = instance.confidence.elsewhere("accept", accepts);

    let is_slip = near.is_some_and(|near| near.eq_ignore_ascii_case(text));
    let is_shorter_list = |constraint: &&Constraint| match (constraint, allowed) {
        (Constraint::Value { path: at, any_of }, Some(allowed)) if at == path => {
            any_of.iter().any(|check| matches!(check, Check::OneOf { values, .. } if values.len() < allowed.len()))
        }
        _ => false,
    };
    let has_grown =
        || releases.history.releases().iter().any(|release| constraints_in(release).iter().any(is_shorter_list));
    let may_be_new = allowed.is_some() && !is_slip && elsewhere.is_none();
    let severity = match instance.confidence.severity {
        Severity::Hint if may_be_new && has_grown() => return,
        _ if may_be_new && instance.confidence.is_open_ended() && has_grown() => Severity::Hint,
        severity => severity,
    };

    let is_shown = !is_secret && text.len() <= LONGEST_QUOTE && !text.contains(['\n', '`']);
    let subject = if is_shown { format!("`{value}`") } else { "This".to_owned() };
    let wanted: Vec<String> = any_of.iter().filter(|check| **check != Check::Empty).map(wanted).collect();
    let advice = elsewhere.as_deref().map_or_else(|| meant(near), str::to_owned);
    let message = format!(
        "{subject} is not valid for `{}` in {}: it must {}.{advice}",
        last_name(path),
        instance.provider(),
        wanted.join(", or ")
    );
    let Some(rejection) = instance.rejection(place, path, message, &premise.join(&value.trail)) else { return };
    let marked = literal_in(&rejection.location, text);
    let fixes = |places: &[Location]| -> Vec<Fix> {
        let literal = places.iter().find_map(|place| literal_in(place, text));
        literal
            .zip(near.filter(|_| elsewhere.is_none()))
            .and_then(|(literal, near)| respell(&literal, near))
            .into_iter()
            .collect()
    };
    let stays = marked.is_some();
    instance.report(crate::context::Rejection { marked, stays, ..rejection.at_most(severity) }, fixes);
}

/// The string within a place that spells the value out.
fn literal_in(place: &Location, text: &str) -> Option<Location> {
    let mut found: Option<Span> = None;
    place.source.attribute_at(place.span.start)?.value.walk(&mut |expr| {
        found = found
            .or((place.span.contains(expr.span) && expr.as_str().is_some_and(|it| it == text)).then_some(expr.span));
    });
    Some(Location { source: place.source.clone(), span: found? }).filter(|it| it.text().starts_with('"'))
}

/// Completes "it must".
fn wanted(check: &Check) -> String {
    match check {
        Check::OneOf { values, .. }
            if values.len() > MAX_LISTED && values.iter().any(|it| it.parse::<f64>().is_err()) =>
        {
            format!("be one of {} values, such as `{}`", values.len(), values[values.len() - 1])
        }
        Check::OneOf { values, .. } => {
            let mut values: Vec<&str> = values.iter().map(Name::as_str).collect();
            values.sort_by_key(|value| value.parse::<i64>().ok());
            format!("be {}", crate::wording::listed(&values).replace("` and `", "` or `"))
        }
        Check::AtLeast(least) => format!("be at least {least}"),
        Check::AtMost(most) => format!("be at most {most}"),
        Check::MinLength(1) => "not be empty".into(),
        Check::MinLength(least) => format!("have at least {least} characters"),
        Check::MaxLength(most) => format!("have at most {most} characters"),
        Check::Pattern(pattern) => format!("match `{pattern}`"),
        Check::Format(format) => format!(
            "be {}",
            match format {
                Format::Arn => "an ARN",
                Format::AzureId => "a resource id, which starts with `/`",
                Format::Base64 => "Base64",
                Format::Cidr => "a range in CIDR notation",
                Format::CidrNetwork => "a range in CIDR notation with no host bits set",
                Format::IpAddress => "an IP address",
                Format::Json => "JSON",
                Format::Timestamp => "an RFC 3339 timestamp",
                Format::Url => "a URL",
                Format::Uuid => "a UUID",
            }
        ),
        Check::Without(flaw) => match flaw {
            NameFlaw::Capital => "have no capital letter",
            NameFlaw::Dot => "have no dot",
            NameFlaw::DoubleHyphen => "not have two hyphens in a row",
            NameFlaw::Hyphen => "have no hyphen",
            NameFlaw::LeadingDigit => "not start with a digit",
            NameFlaw::Space => "have no space",
            NameFlaw::TrailingHyphen => "not end in a hyphen",
            NameFlaw::Underscore => "have no underscore",
        }
        .into(),
        _ => "be another value".into(),
    }
}
