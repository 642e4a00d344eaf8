use foreplan_analysis::{Argument, Basis, Config, Location};
use foreplan_schemas::history::Release;
use foreplan_schemas::validation::{Check, Constraint, Format, NameFlaw};
use foreplan_syntax::{Name, Span};
use foreplan_value::{Kind, Marks, TextShape, Trail, Value};

use super::instances::{CheckedInstance, last_name};
use super::{collections, partial_text, policy_document};
use crate::finding::{Fix, Message, Severity};
use crate::fix::names::respell;
use crate::rules::Rule;
use crate::wording::{closest, did_you_mean, is_misspelling};

pub static RULE: Rule = Rule {
    id: "invalid-value",
    summary: "A value fails the provider's validation",
    page: r#"## What it does
Checks for strings and numbers that the provider rejects: a value that is not one of the allowed values, is out of
range, is too long or too short, or is not in the required format, such as a CIDR range, an ARN or JSON. It also checks
the elements of lists and maps, the keys of maps, and the number of elements. The constraints
of each version are [found by testing the provider's binary](../provider-data.md#validation). If another version accepts
the value, the message says which.

A string that is only partly known, such as `"orders_${var.stage}"` or a name with a `random_id` in it, is reported if it
is invalid [whatever the rest is](../expressions.md#partly-known-strings). The rule also reports the errors that the
provider raises when it builds an IAM policy document, such as a repeated `sid`.

Providers add allowed values over time. A value that is missing from a list is therefore only a hint if the list has
grown before and your provider version may be newer than any that Foreplan knows. This does not apply to a value that
is a misspelling of an allowed one.

## Why it is bad
Terraform fails with the provider's error message, even if the argument is listed in `ignore_changes`. If the block
contains an unknown value, the plan may succeed and the apply then fails.

## Example
```terraform
resource "aws_ecr_repository" "api" {
  name                 = "api"
  image_tag_mutability = "immutable"
}
```

## Fix safety
The fix replaces the value with the most similar allowed value. It is unsafe, because you may have meant another value.
"#,
    check: |context| CheckedInstance::for_each(context, in_instance),
};

/// A message does not list more allowed values than this.
const MAX_LISTED: usize = 8;
/// A message does not quote a longer value in full.
const LONGEST_QUOTE: usize = 60;
const QUOTED_PREFIX: usize = 24;

/// What is known about a string or a number.
enum CheckedText<'a> {
    Whole(Name),
    Partial(&'a TextShape),
}

impl CheckedText<'_> {
    fn fails_all(&self, checks: &[Check]) -> bool {
        !checks.iter().any(|check| match self {
            CheckedText::Whole(text) => check.passes(text),
            CheckedText::Partial(shape) => partial_text::may_pass(check, shape),
        })
    }

    fn whole(&self) -> Option<&str> {
        if let CheckedText::Whole(text) = self { Some(text) } else { None }
    }
}

pub(super) fn in_instance(instance: &CheckedInstance) {
    policy_document::in_instance(instance);
    collections::in_instance(instance);
    let mut refused: Vec<&Name> = Vec::new();
    for constraint in &instance.constraints.by_release[0] {
        let Constraint::Value { path, any_of } = constraint else { continue };
        let mut check = |argument: &Argument, value: &Value, premise: &Trail| {
            let text = match (&value.kind, value.text_shape()) {
                (Kind::String(text), _) => CheckedText::Whole(text.clone()),
                (Kind::Number(number), _) => CheckedText::Whole(number.to_string().into()),
                (_, Some(shape)) if instance.is_planned() => CheckedText::Partial(shape),
                _ => return,
            };
            if text.fails_all(any_of)
                && refuses(&instance.constraints.by_release[1], path, &text)
                && !refused.contains(&path)
            {
                refused.push(path);
                report(instance, InvalidValue { path, any_of, argument, value, text: &text }, premise);
            }
        };
        in_config(instance.config, path, &Trail::EMPTY, &mut |argument, value, premise| match value
            .items()
            .or_else(|| Some(value.entries()?.into_iter().map(|(_, it)| it).collect()))
        {
            Some(elements) => elements.iter().for_each(|element| check(argument, element, premise)),
            None => check(argument, value, premise),
        });
    }
}

fn refuses(constraints: &[&Constraint], at: &str, text: &CheckedText) -> bool {
    let breaks =
        |it: &&Constraint| matches!(it, Constraint::Value { path, any_of } if path == at && text.fails_all(any_of));
    constraints.iter().any(breaks)
}

type ValueVisitor<'a> = dyn FnMut(&Argument, &Value, &Trail) + 'a;

/// Visits each value at a path, through blocks and objects.
pub(super) fn in_config(config: &Config, path: &str, premise: &Trail, visit: &mut ValueVisitor) {
    let (name, rest) = path.split_once('.').unwrap_or((path, ""));
    if let Some(argument) = config.argument(name) {
        in_value(argument, &argument.value, rest, premise, visit);
    }
    for (body, own) in config.blocks_of(name).flat_map(|block| &block.bodies).filter(|_| !rest.is_empty()) {
        in_config(body, rest, &premise.join(own), visit);
    }
}

fn in_value(argument: &Argument, value: &Value, path: &str, premise: &Trail, visit: &mut ValueVisitor) {
    if path.is_empty() {
        return visit(argument, value, premise);
    }
    let (name, rest) = path.split_once('.').unwrap_or((path, ""));
    match value.items() {
        Some(items) => items.iter().for_each(|item| in_value(argument, item, path, premise, visit)),
        None => value.get(name).iter().for_each(|member| in_value(argument, member, rest, premise, visit)),
    }
}

struct InvalidValue<'a> {
    path: &'a Name,
    any_of: &'a [Check],
    argument: &'a Argument,
    value: &'a Value,
    text: &'a CheckedText<'a>,
}

fn report(
    instance: &CheckedInstance,
    InvalidValue { path, any_of, argument, value, text }: InvalidValue,
    premise: &Trail,
) {
    let Some(place) = instance.value_of(argument) else { return };
    let history = instance.confidence.releases.map(|releases| releases.history);
    let is_secret = value.trail.has(Marks::HIDDEN) || instance.is_secret(path);
    let allowed =
        any_of.iter().find_map(|check| if let Check::OneOf { values, .. } = check { Some(values) } else { None });
    let near = allowed
        .filter(|_| !is_secret && value.as_str().is_some())
        .and_then(|it| closest(text.whole()?, it.iter().map(Name::as_str)));
    let constraints_in = |release: &Release| {
        history.map(|it| it.constraints(instance.name.mode, &instance.name.kind, release)).unwrap_or_default()
    };
    let is_checked = |constraints: &[&Constraint]| {
        constraints.iter().any(|it| matches!(it, Constraint::Value { path: at, .. } if at == path))
    };
    let accepts = |release: &Release| {
        Some(constraints_in(release)).is_some_and(|it| is_checked(&it) && !refuses(&it, path, text))
    };
    let elsewhere = instance.confidence.in_other_versions("accepts", accepts);

    let is_typo = text.whole().is_some_and(|text| is_misspelling(text, near));
    let is_shorter_list = |constraint: &&Constraint| match (constraint, allowed) {
        (Constraint::Value { path: at, any_of }, Some(allowed)) if at == path => {
            any_of.iter().any(|check| matches!(check, Check::OneOf { values, .. } if values.len() < allowed.len()))
        }
        _ => false,
    };
    let has_grown = || {
        history.is_none_or(|it| it.releases().iter().any(|release| constraints_in(release).iter().any(is_shorter_list)))
    };
    let may_be_new = allowed.is_some() && !is_typo && elsewhere.is_none();
    let severity = match instance.confidence.severity {
        Severity::Hint if may_be_new && has_grown() => return,
        _ if may_be_new && instance.confidence.may_be_newer() && has_grown() => {
            match instance.confidence.choice.basis {
                Basis::Pinned => return,
                _ => Severity::Hint,
            }
        }
        severity => severity,
    };

    let shown = Some(value).filter(|_| !is_secret);
    let (name, provider) = (last_name(path), instance.provider());
    let checks: Vec<&Check> = any_of.iter().filter(|check| **check != Check::Empty).collect();
    let message = match text {
        CheckedText::Whole(text) => describe(name, shown, text, &checks, &provider),
        CheckedText::Partial(shape) => describe_partial(name, shown.map(|_| *shape), &checks, &provider),
    };
    let message = match &elsewhere {
        Some(versions) => message.explained(versions),
        None => message.with_help(did_you_mean(near)),
    };
    let is_deferred = value.is_unknown() || instance.is_deferred(path);
    let Some(rejection) = instance.timed_rejection(place, is_deferred, message, &premise.join(&value.trail)) else {
        return;
    };
    let marked = text.whole().and_then(|text| literal_in(&rejection.location, text));
    let fixes = |places: &[Location]| -> Vec<Fix> {
        let literal = places.iter().find_map(|place| literal_in(place, text.whole()?));
        literal
            .zip(near.filter(|_| elsewhere.is_none()))
            .and_then(|(literal, near)| respell(&literal, near))
            .into_iter()
            .collect()
    };
    let stays = marked.is_some();
    let fails_apply_of = value.is_unknown().then(|| instance.address()).flatten();
    instance.report(crate::context::Rejection { marked, stays, fails_apply_of, ..rejection.at_most(severity) }, fixes);
}

pub(super) fn is_quotable(text: &str) -> bool {
    text.len() <= LONGEST_QUOTE && !text.contains(['\n', '`'])
}

/// Says what is wrong with a value. `value` is None if nothing about it may be shown, not even its length.
fn describe(name: &str, value: Option<&Value>, text: &str, checks: &[&Check], provider: &str) -> Message {
    let quoted = value.filter(|_| is_quotable(text));
    if let ([Check::MaxLength(most)], Some(_)) = (checks, value) {
        let length = text.chars().count();
        // The prefix must be spelled as in the file, so that a secret in it is found and masked.
        let prefix: String = text.chars().take(QUOTED_PREFIX).take_while(|it| !"\n`\"\\".contains(*it)).collect();
        let quotation = match quoted {
            Some(value) => format!("The value is `{value}`."),
            None if prefix.trim().is_empty() => String::new(),
            None => format!("The value starts with `{prefix}`."),
        };
        let summary = format!("`{name}` is {length} characters long, but the limit in {provider} is {most}.");
        return Message::new(summary).explained(quotation);
    }
    let summary = match quoted {
        Some(value) => format!("`{value}` is not a valid value for `{name}`."),
        None => format!("The value of `{name}` is not valid."),
    };
    Message::new(summary).explained(requirement(checks, provider))
}

/// Like [`describe`], for a partly known string. It quotes no literal part, because those are not marked as secrets.
fn describe_partial(name: &str, shape: Option<&TextShape>, checks: &[&Check], provider: &str) -> Message {
    let message = match (checks, shape.map(TextShape::as_gap)) {
        ([Check::MaxLength(most)], Some(whole)) => {
            let (bound, length) =
                (if whole.longest == Some(whole.shortest) { "" } else { "at least " }, whole.shortest);
            Message::new(format!("`{name}` is {bound}{length} characters long, but the limit in {provider} is {most}."))
        }
        _ => Message::new(format!("The value of `{name}` is not valid.")).explained(requirement(checks, provider)),
    };
    message.explained("A part of the value is not known yet, but no value of that part makes it valid.")
}

pub(super) fn requirement(checks: &[&Check], provider: &str) -> String {
    let wanted: Vec<String> = checks.iter().copied().map(wanted).collect();
    format!("In {provider}, it must {}.", wanted.join(", or "))
}

/// The string literal within a place that has this text.
fn literal_in(place: &Location, text: &str) -> Option<Location> {
    let mut found: Option<Span> = None;
    place.source.attribute_at(place.span.start)?.value.walk(&mut |expr| {
        found = found
            .or((place.span.contains(expr.span) && expr.as_str().is_some_and(|it| it == text)).then_some(expr.span));
    });
    Some(Location { source: place.source.clone(), span: found? }).filter(|it| it.text().starts_with('"'))
}

/// What a check requires, as words that complete "it must".
pub fn wanted(check: &Check) -> String {
    match check {
        Check::OneOf { values, .. }
            if values.len() > MAX_LISTED && values.iter().any(|it| it.parse::<f64>().is_err()) =>
        {
            format!("be one of {} values, such as `{}`", values.len(), values[values.len() - 1])
        }
        Check::OneOf { values, .. } => {
            let mut values: Vec<&str> = values.iter().map(Name::as_str).collect();
            values.sort_by_key(|value| value.parse::<i64>().ok());
            let last = values.pop().unwrap_or_default();
            match values.is_empty() {
                true => format!("be `{last}`"),
                false => format!("be `{}` or `{last}`", values.join("`, `")),
            }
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
                Format::AzureId => "an Azure resource ID, which starts with `/`",
                Format::Base64 => "Base64-encoded",
                Format::Cidr => "a range in CIDR notation",
                Format::CidrNetwork =>
                    "a range in CIDR notation that starts at its network address \
                     (such as `10.0.0.0/16`, not `10.0.1.0/16`)",
                Format::IpAddress => "an IP address",
                Format::Json => "valid JSON",
                Format::Timestamp => "an RFC 3339 timestamp",
                Format::Url => "a URL",
                Format::Uuid => "a UUID",
                Format::AwsAccountId => "an AWS account ID of 12 digits",
                Format::AwsRegion => "an AWS region, such as `eu-west-1`",
                Format::DailyWindow => "a time window such as `03:00-04:30`",
                Format::WeeklyWindow => "a time window such as `mon:03:00-mon:04:30`",
                Format::Duration => "a duration such as `90s` or `1h30m`",
                Format::IsoDuration => "an ISO 8601 duration, such as `PT5M`",
                Format::Email => "an email address",
                Format::IamMember => "a member with its type, such as `user:EMAIL` or `serviceAccount:EMAIL`",
                Format::Integer => "a whole number",
            }
        ),
        Check::Without(flaw) => match flaw {
            NameFlaw::Capital => "not contain upper-case letters",
            NameFlaw::Dot => "not contain dots",
            NameFlaw::DoubleHyphen => "not contain two hyphens in a row",
            NameFlaw::Hyphen => "not contain hyphens",
            NameFlaw::LeadingDigit => "not start with a digit",
            NameFlaw::Space => "not contain spaces",
            NameFlaw::TrailingHyphen => "not end with a hyphen",
            NameFlaw::Underscore => "not contain underscores",
        }
        .into(),
        _ => "have a different value".into(),
    }
}
