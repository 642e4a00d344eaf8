//! Describes a violated condition in words.

use foreplan_schemas::conditions::{Condition, Content, Limit, Matcher, Node, Operator, Reading, Violation};
use foreplan_value::Marks;

use super::super::instances::CheckedInstance;
use super::super::invalid_value::is_quotable;
use super::part::Part;
use crate::finding::Message;

const LONGEST_SUMMARY: usize = 100;

/// `may_exist` says that the provider may accept the combination in an existing resource.
pub fn describe(
    instance: &CheckedInstance,
    condition: &Condition,
    violation: &Violation<Part>,
    may_exist: bool,
) -> Message {
    let [requirement, here] = sentences(condition, violation, &|path| instance.is_secret(path));
    let first = violation.failed.first().map(|(reading, _)| reading);
    let message = match first {
        Some(first) if requirement.chars().count() > LONGEST_SUMMARY => {
            let summary = match first.node.content() {
                Content::Unset if violation.failed.len() > 1 => {
                    format!("{} or an alternative to it is missing.", name_of(first))
                }
                Content::Unset => format!("{} must be set in this configuration.", name_of(first)),
                _ => format!("{} does not fit the other arguments.", name_of(first)),
            };
            Message::new(summary).explained(requirement)
        }
        _ => Message::new(requirement),
    };
    let provider = instance.provider();
    let effect = match may_exist {
        true => format!(
            "With {provider}, the plan that creates the resource fails. An existing resource may not be affected."
        ),
        false => format!("With {provider}, the plan fails."),
    };
    message.explained(here).explained(effect).with_help(&condition.help)
}

/// Says what the condition requires, and what the values are instead. `is_secret` tests the path of an argument.
pub fn requirement(condition: &Condition, violation: &Violation<Part>, is_secret: &dyn Fn(&str) -> bool) -> String {
    sentences(condition, violation, is_secret).join(" ").trim_end().to_owned()
}

/// The second sentence is empty if no value can be shown.
fn sentences(condition: &Condition, violation: &Violation<Part>, is_secret: &dyn Fn(&str) -> bool) -> [String; 2] {
    let shown = |reading: &Reading<Part>| {
        let is_secret = reading.node.trail().has(Marks::HIDDEN) || is_secret(&condition.full_path(reading.path));
        reading.literal().map(|value| value.to_string()).filter(|text| !is_secret && is_quotable(text))
    };
    let fact = |reading: &Reading<Part>| match (shown(reading), reading.node.content()) {
        (Some(value), _) if reading.default.is_some() => format!("{} is `{value}` (the default)", name_of(reading)),
        (Some(value), _) => format!("{} is `{value}`", name_of(reading)),
        (None, Content::Unset) if reading.default.is_some() => format!("{} has its default", name_of(reading)),
        (None, Content::Unset) => format!("{} is not set", name_of(reading)),
        (None, _) => format!("{} is set", name_of(reading)),
    };
    let reason = |reading: &Reading<Part>| match condition.when.get(reading.path) {
        Some(matcher) if matcher.is_set(true) => format!("{} is set", name_of(reading)),
        _ => fact(reading),
    };
    let reasons: Vec<String> = violation.reasons.iter().map(reason).collect();
    let when = if reasons.is_empty() { String::new() } else { format!(" when {}", joined(&reasons, "and")) };
    let values = violation.failed.iter().filter(|(it, matcher)| !matcher.is_set(false) && shown(it).is_some());
    let values: Vec<String> = values.map(|(reading, _)| fact(reading)).collect();
    let here = if values.is_empty() { String::new() } else { format!("Here, {}.", joined(&values, "and")) };
    [format!("{}{when}.", demand(&violation.failed)), here]
}

/// The path of a value, in backticks.
pub fn name_of(reading: &Reading<Part>) -> String {
    let path = reading.path.trim_start_matches('/');
    match path.strip_prefix('@').and_then(|path| path.split_once('.')) {
        Some((link, rest)) => format!("`{rest}` of the resource in `{link}`"),
        None => format!("`{path}`"),
    }
}

/// What the failed tests require, of which one would be enough.
fn demand(failed: &[(Reading<Part>, &Matcher)]) -> String {
    if failed.iter().all(|(_, matcher)| matcher.is_set(true)) {
        return format!(
            "{} must be set",
            joined(&failed.iter().map(|(reading, _)| name_of(reading)).collect::<Vec<_>>(), "or")
        );
    }
    let clause = |(reading, matcher): &(Reading<Part>, &Matcher)| match matcher.is_set(false) {
        true => format!("{} cannot be set", name_of(reading)),
        false => format!("{} must {}", name_of(reading), wanted(matcher)),
    };
    failed.iter().map(clause).collect::<Vec<_>>().join(", or ")
}

/// Words that complete "it must".
fn wanted(matcher: &Matcher) -> String {
    let all = |matchers: &[Matcher]| matchers.iter().map(wanted).collect::<Vec<_>>();
    let limit = |limit: &Limit| match limit {
        Limit::Number(number) => number.to_string(),
        Limit::Argument(path) => format!("`{}`", path.trim_start_matches('/')),
    };
    match matcher {
        Matcher::AnyOf(matchers) if matchers.iter().any(|it| !matches!(it, Matcher::Equals(_))) => {
            joined(&all(matchers), "or")
        }
        Matcher::Equals(_) | Matcher::AnyOf(_) => format!("be {}", quoted(matcher.literals())),
        Matcher::Operator(operator) => match &**operator {
            Operator::Set(true) => "be set".into(),
            Operator::Set(false) => "not be set".into(),
            Operator::Empty(true) => "be empty".into(),
            Operator::Empty(false) => "not be empty".into(),
            Operator::Contains(part) => format!("contain `{part}`"),
            Operator::From(attributes) => format!("come from {}", quoted(attributes.iter())),
            Operator::Not(inner) => format!("not {}", wanted(inner)),
            Operator::All(matchers) => joined(&all(matchers), "and"),
            Operator::StartsWith(prefix) => format!("start with `{prefix}`"),
            Operator::EndsWith(suffix) => format!("end with `{suffix}`"),
            Operator::Matches(pattern) => format!("match `{pattern}`"),
            Operator::AtLeast(least) => format!("be at least {}", limit(least)),
            Operator::AtMost(most) => format!("be at most {}", limit(most)),
            Operator::Among(paths) => {
                format!("appear in {}", quoted(paths.iter().map(|it| it.trim_start_matches('/'))))
            }
            Operator::Unique(true) => "be unique".into(),
            Operator::Unique(false) => "be repeated".into(),
            Operator::Count(inner) => format!("have a length of {}", wanted(inner).trim_start_matches("be ")),
        },
    }
}

fn quoted(alternatives: impl Iterator<Item = impl std::fmt::Display>) -> String {
    joined(&alternatives.map(|it| format!("`{it}`")).collect::<Vec<_>>(), "or")
}

fn joined(parts: &[String], conjunction: &str) -> String {
    match parts {
        [others @ .., last] if !others.is_empty() => format!("{} {conjunction} {last}", others.join(", ")),
        _ => parts.concat(),
    }
}
