//! The limits that a vendor's API model puts on the arguments of resources, and the names of its IAM actions.
//! The generator writes the files, and docs/contributing/cloud-facts.md describes its method.

use std::collections::HashMap;
use std::sync::{LazyLock, OnceLock};

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use crate::cloud::TextPart;
use crate::validation::Check;

/// The source of each provider, and its file. A line has a resource type, a tab, and its limits as JSON.
const LIMITS: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/limits.rs"));
/// A line has the prefix of an AWS service, a tab, and its actions with spaces between them.
const ACTIONS: &str = include_str!("../limits/aws_actions.txt");

/// What the model requires of the field of a request that receives an argument.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Limit {
    pub path: SmolStr,
    /// The part of a map that is meant. Without it, the limit is on a value, or on each one in a list.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub part: Option<TextPart>,
    pub operation: SmolStr,
    /// A value must pass all of them, except that a list of values may have grown.
    pub checks: Vec<Check>,
}

impl Limit {
    pub fn listed_values(&self) -> &[SmolStr] {
        let mut lists = self.checks.iter().filter_map(|check| match check {
            Check::OneOf { values, .. } if self.part.is_none() => Some(values.as_slice()),
            _ => None,
        });
        lists.next().unwrap_or_default()
    }
}

/// The text of each line by its first column, and that text once it is parsed.
type Lines<T> = HashMap<&'static str, (&'static str, OnceLock<Vec<T>>)>;

fn lines<T>(text: &'static str) -> Lines<T> {
    text.lines().filter_map(|line| line.split_once('\t')).map(|(name, rest)| (name, (rest, OnceLock::new()))).collect()
}

/// The limits of a managed resource type. They hold for every version of the provider.
pub fn of(source: &str, resource: &str) -> &'static [Limit] {
    static FILES: [OnceLock<Lines<Limit>>; LIMITS.len()] = [const { OnceLock::new() }; LIMITS.len()];
    let Some(((_, text), file)) = LIMITS.iter().zip(&FILES).find(|((known, _), _)| *known == source) else {
        return &[];
    };
    let parse = |json| serde_json::from_str(json).expect("a test parses each embedded line");
    file.get_or_init(|| lines(text)).get(resource).map_or(&[], |(json, limits)| limits.get_or_init(|| parse(json)))
}

static SERVICES: LazyLock<Lines<&'static str>> = LazyLock::new(|| lines(ACTIONS));

/// The prefixes of the AWS services, in lower case and in no order.
pub fn aws_services() -> impl Iterator<Item = &'static str> {
    SERVICES.keys().copied()
}

/// The IAM actions of a service, whose prefix is given in lower case. Empty if the service is not known.
pub fn aws_actions(service: &str) -> &'static [&'static str] {
    SERVICES.get(service).map_or(&[], |(text, actions)| actions.get_or_init(|| text.split(' ').collect()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_can_be_read_and_every_pattern_is_valid() {
        let types = LIMITS.iter().flat_map(|(source, text)| lines::<()>(text).into_keys().map(|name| (*source, name)));
        let checks: Vec<&Check> = types.flat_map(|(source, name)| of(source, name)).flat_map(|it| &it.checks).collect();
        let patterns = checks.iter().filter_map(|it| if let Check::Pattern(text) = it { Some(text) } else { None });
        let patterns: std::collections::BTreeSet<&String> = patterns.collect();
        assert!(!patterns.is_empty());
        for pattern in patterns {
            assert!(regex_lite::Regex::new(pattern).is_ok(), "{pattern}");
        }
    }

    #[test]
    fn actions_are_spelled_as_their_operations() {
        assert!(aws_actions("s3").contains(&"GetObject"));
        assert!(aws_actions("s4").is_empty());
    }
}
