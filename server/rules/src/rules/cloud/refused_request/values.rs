//! The part of `refused-request` that checks single values.

use foreplan_analysis::{Argument, Target, ignored_paths};
use foreplan_schemas::cloud::{TextPart, TextRule, TextTest};
use foreplan_schemas::limits::{self, Limit};
use foreplan_schemas::validation::Check;
use foreplan_syntax::Name;
use foreplan_value::{HOLE, Kind, Trail, Value};

use super::super::{CloudObject, elements, quoted};
use super::is_secret;
use crate::context::Context;
use crate::finding::Message;
use crate::rules::schema::{may_pass, provider_rejects, wanted};
use crate::wording::{closest, did_you_mean, is_misspelling};

/// A message does not show a longer pattern.
const LONGEST_PATTERN: usize = 100;
/// A shorter word that differs from a listed one is more likely a new value, such as the next instance family.
const SHORTEST_MISSPELLING: usize = 4;

/// Why the cloud refuses a value.
struct Reason {
    explanation: String,
    help: String,
}

pub(super) fn check(context: &Context, object: CloudObject) {
    let general = object.provider.of_any_type().into_iter().flat_map(|facts| &facts.texts);
    for (path, rule) in object.facts.texts.iter().chain(general) {
        check_values(context, object, path, rule.part, &|value| against_rule(rule, value));
    }
    for limit in limits::of(object.source(), object.kind()) {
        check_values(context, object, &limit.path, limit.part, &|value| against_limit(limit, value));
    }
}

fn check_values(
    context: &Context,
    object: CloudObject,
    path: &str,
    part: Option<TextPart>,
    objection: &dyn Fn(&Value) -> Option<Reason>,
) {
    // A project generator fills in such a placeholder before Terraform runs.
    let is_placeholder = |value: &Value| value.text_with_holes().contains("{{");
    let (plan, module) = (object.subject.plan, object.subject.visit.module());
    let is_reported = |value: &Value| {
        plan.provider.as_ref().is_some_and(|it| provider_rejects(it, &module.resources.keys()[plan.index], path, value))
    };
    // The value of an ignored argument is often a placeholder, which someone replaces outside Terraform.
    let is_set_elsewhere =
        |target| matches!(target, Target::Resource(index) if !ignored_paths(&module.resources[index]).is_empty());
    for (argument, premise) in object.subject.config().arguments_at(path) {
        let refused = values(argument, part).into_iter().find_map(|value| Some((objection(&value)?, value)));
        let Some((reason, value)) = refused.filter(|(_, it)| !is_placeholder(it) && !is_reported(it)) else { continue };
        if object.references(context, argument).into_iter().any(is_set_elsewhere) {
            continue;
        }
        let (name, address) = (&argument.name, &plan.address);
        let (subject, noun) = match part {
            None => (format!("`{name}`"), "value"),
            Some(TextPart::Keys) => (format!("a key of `{name}`"), "key"),
            Some(TextPart::Values) => (format!("a value in `{name}`"), "value"),
        };
        let text = number(&value).map_or_else(|| value.text_with_holes().replace(HOLE, "…"), |it| it.to_string());
        let is_hidden = is_secret(object, path);
        let shown = quoted(&text, &value.trail).filter(|_| !is_hidden);
        let message = Message::new(format!("The apply will fail because {subject} of `{address}` is not valid."))
            .explained(shown.as_ref().map(|text| format!("The {noun} is {text}.")).unwrap_or_default())
            .explained(reason.explanation)
            .with_help(if shown.is_some() { reason.help } else { String::new() });
        let trail: Trail = value.trail.join(&premise);
        context.reject(object.refusal(context, argument, message, &trail), |_| Vec::new());
    }
}

fn values(argument: &Argument, part: Option<TextPart>) -> Vec<Value> {
    let entries = || argument.value.entries().unwrap_or_default().into_iter().filter(|(_, it)| !it.is_null());
    match part {
        None => elements(&argument.value),
        Some(TextPart::Keys) => entries().map(|(key, _)| Value::string(key).with(&argument.value.trail)).collect(),
        Some(TextPart::Values) => entries().map(|(_, value)| value).collect(),
    }
}

fn against_rule(rule: &TextRule, value: &Value) -> Option<Reason> {
    let fails = match &rule.test {
        TextTest::Matches(pattern) => fails(&Check::Pattern(pattern.clone()), value),
        TextTest::Avoids(pattern) => {
            text(value).is_some_and(|text| text.is_ascii() && Check::Pattern(pattern.clone()).passes(text))
        }
        TextTest::Lacks(characters) => value.text_with_holes().contains(|it| characters.contains(it)),
    };
    fails.then(|| Reason { explanation: format!("It must {}.", rule.must), help: String::new() })
}

fn against_limit(limit: &Limit, value: &Value) -> Option<Reason> {
    limit.checks.iter().find_map(|check| {
        let (requirement, near) = match check {
            Check::OneOf { values, .. } => {
                let text = text(value).filter(|text| !check.passes(text))?;
                (wanted(check), Some(near_miss(text, values)?))
            }
            _ if !fails(check, value) => return None,
            Check::Pattern(pattern) if pattern.len() > LONGEST_PATTERN => ("have another form".into(), None),
            _ => (wanted(check), None),
        };
        let explanation = format!("In the request `{}`, it must {requirement}.", limit.operation);
        Some(Reason { explanation, help: did_you_mean(near) })
    })
}

/// The listed value that was meant, unless the text can be a value that is newer than the list.
fn near_miss<'a>(text: &str, listed: &'a [Name]) -> Option<&'a str> {
    let near = closest(text, listed.iter().map(Name::as_str)).filter(|near| is_misspelling(text, Some(near)))?;
    let words = |text: &str| text.split(|it: char| !it.is_alphanumeric()).map(str::to_lowercase).collect::<Vec<_>>();
    let is_respelled = words(text).concat() == words(near).concat();
    let is_unknown_word = |word: &String| {
        word.matches(char::is_alphabetic).count() >= SHORTEST_MISSPELLING
            && !listed.iter().any(|value| words(value).contains(word))
    };
    (is_respelled || words(text).iter().any(is_unknown_word)).then_some(near)
}

/// Whether a value fails a check, whatever its unknown parts are.
fn fails(check: &Check, value: &Value) -> bool {
    match (value.text_shape(), number(value)) {
        (Some(shape), _) => !may_pass(check, shape),
        (_, Some(number)) => !check.passes(&number.to_string()),
        _ => text(value).is_some_and(|text| !check.passes(text)),
    }
}

/// Providers leave out an empty string.
fn text(value: &Value) -> Option<&str> {
    value.as_str().map(Name::as_str).filter(|text| !text.is_empty())
}

/// Providers leave out a zero, and often give a negative number a meaning of their own.
fn number(value: &Value) -> Option<f64> {
    let Kind::Number(number) = &value.kind else { return None };
    number.to_string().parse().ok().filter(|number| *number > 0.0)
}
