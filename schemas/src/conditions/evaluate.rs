//! Applies a condition to a configuration. A test is true, false or undecided (`None`), and a condition is violated
//! only if the tests that show it are all decided.

use std::sync::LazyLock;

use super::{Condition, Limit, Literal, Matcher, Operator};
use crate::validation::matches;

static UNSET: LazyLock<Matcher> = LazyLock::new(|| Matcher::Operator(Box::new(Operator::Set(false))));

/// A part of a configuration: a body, the blocks of one type, or a value.
pub trait Node: Clone {
    fn content(&self) -> Content<Self>;

    /// It is only called on a node whose content is [`Content::Object`].
    fn member(&self, name: &str) -> Self;

    /// Whether two values are in different blocks that are equal. A provider merges such blocks if they make a set.
    fn is_in_copy_of(&self, _other: &Self) -> bool {
        false
    }

    /// All the members of a node whose content is [`Content::Object`]. None if they cannot be listed.
    fn members(&self) -> Option<Vec<Self>> {
        None
    }

    /// The type and the attribute, as `TYPE.ATTRIBUTE`, if the value is an attribute that is not known.
    fn origin(&self) -> Option<String> {
        None
    }
}

pub enum Content<N> {
    /// Opaque or unknown.
    Undetermined,
    /// Null, not written, or no blocks.
    Unset,
    Literal(Literal),
    /// A string that is not known, and not empty. Its text has a placeholder for each part that is not known.
    Partial(String),
    /// Elements or blocks.
    List(Vec<N>),
    /// A body, an object or a map.
    Object {
        is_empty: bool,
    },
}

/// One value that a condition found at a path.
#[derive(Clone)]
pub struct Reading<'c, N> {
    pub path: &'c str,
    pub node: N,
    /// The value that is used because the node is unset.
    pub default: Option<&'c Literal>,
}

pub struct Violation<'c, N> {
    /// The values that satisfy `when`.
    pub reasons: Vec<Reading<'c, N>>,
    /// The test that fails. There are several if they are the alternatives of `require_any`.
    pub failed: Vec<(Reading<'c, N>, &'c Matcher)>,
    /// The values of other arguments that those were compared with.
    pub compared: Vec<Reading<'c, N>>,
}

struct Scope<'c, 'n, N> {
    condition: &'c Condition,
    resource: &'n N,
    body: &'n N,
}

impl Condition {
    /// The first violation in each block that the condition applies to.
    pub fn violations<N: Node>(&self, resource: &N) -> Vec<Violation<'_, N>> {
        let bodies = elements(nodes_at(resource, &self.within));
        let bodies = bodies.iter().filter(|body| matches!(body.content(), Content::Object { .. }));
        bodies.filter_map(|body| Scope { condition: self, resource, body }.violation()).collect()
    }
}

/// A path through several blocks leads to several nodes. It ends early at a node that is unset or undetermined.
fn nodes_at<N: Node>(start: &N, path: &str) -> Vec<N> {
    path.split('.').filter(|name| !name.is_empty()).fold(vec![start.clone()], |nodes, name| {
        let step = |node: N| if matches!(node.content(), Content::Object { .. }) { node.member(name) } else { node };
        elements(nodes).into_iter().map(step).collect()
    })
}

/// Replaces each list with its elements.
fn elements<N: Node>(nodes: Vec<N>) -> Vec<N> {
    nodes
        .into_iter()
        .flat_map(|node| if let Content::List(items) = node.content() { items } else { vec![node] })
        .collect()
}

fn any(results: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let mut result = Some(false);
    for next in results {
        match next {
            Some(true) => return next,
            Some(false) => {}
            None => result = None,
        }
    }
    result
}

fn not(result: Option<bool>) -> Option<bool> {
    result.map(|holds| !holds)
}

fn all(results: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    not(any(results.map(not)))
}

/// A list of blocks is empty if its only block is.
fn is_empty<N: Node>(node: &N) -> Option<bool> {
    let is_blank = |member: &N| match member.content() {
        Content::Unset => Some(true),
        Content::List(items) => Some(items.is_empty()),
        _ => is_empty(member),
    };
    match node.content() {
        Content::Undetermined => None,
        Content::Unset | Content::Partial(_) => Some(false),
        Content::Literal(literal) => Some(literal.to_string().is_empty()),
        Content::List(items) => match &items[..] {
            [only] if matches!(only.content(), Content::Object { .. }) => is_empty(only),
            _ => Some(items.is_empty()),
        },
        Content::Object { .. } => all(node.members()?.iter().map(is_blank)),
    }
}

impl<N: Node> Reading<'_, N> {
    pub fn literal(&self) -> Option<Literal> {
        if let Content::Literal(literal) = self.node.content() { Some(literal) } else { self.default.cloned() }
    }

    /// Whether it has this value. An unset argument has no value.
    fn has(&self, value: &Literal) -> Option<bool> {
        match self.literal() {
            Some(own) => own.equals(value),
            None => matches!(self.node.content(), Content::Unset).then_some(false),
        }
    }
}

impl<'c, N: Node> Scope<'c, '_, N> {
    fn violation(&self) -> Option<Violation<'c, N>> {
        let Condition { when, require, require_any, forbid, .. } = self.condition;
        let reasons = when.iter().map(|(path, matcher)| self.find(path, matcher, true)).collect::<Option<_>>()?;
        let failure =
            |(path, matcher): (&'c smol_str::SmolStr, &'c Matcher)| Some((self.find(path, matcher, false)?, matcher));
        let failed: Vec<_> = match require.iter().chain(forbid.iter().map(|path| (path, &*UNSET))).find_map(failure) {
            Some(failure) => vec![failure],
            None => require_any.iter().map(failure).collect::<Option<_>>()?,
        };
        let matchers = when.values().chain(failed.iter().map(|(_, matcher)| *matcher));
        let compared = matchers.flat_map(Matcher::compared_paths).flat_map(|path| self.read(path, false)).collect();
        (!failed.is_empty()).then_some(Violation { reasons, failed, compared })
    }

    fn read(&self, path: &'c str, is_whole: bool) -> Vec<Reading<'c, N>> {
        let nodes = path.strip_prefix('/').map_or_else(|| nodes_at(self.body, path), |it| nodes_at(self.resource, it));
        let reading = |node: N| {
            let default = self.condition.defaults.get(path).filter(|_| matches!(node.content(), Content::Unset));
            Reading { path, node, default }
        };
        if is_whole { nodes } else { elements(nodes) }.into_iter().map(reading).collect()
    }

    /// The first value at a path for which the matcher certainly has the wanted result.
    fn find(&self, path: &'c str, matcher: &'c Matcher, wanted: bool) -> Option<Reading<'c, N>> {
        let mut all = self.read(path, matcher.tests_whole());
        let position = (0..all.len()).find(|index| self.test(matcher, &all[*index], &all[..*index]) == Some(wanted))?;
        Some(all.swap_remove(position))
    }

    /// `earlier` are the values before this one at the same path.
    fn test(&self, matcher: &'c Matcher, reading: &Reading<N>, earlier: &[Reading<N>]) -> Option<bool> {
        let inner = |matcher| self.test(matcher, reading, earlier);
        let operator = match matcher {
            Matcher::Equals(literal) => return reading.literal()?.equals(literal),
            Matcher::AnyOf(alternatives) => return any(alternatives.iter().map(inner)),
            Matcher::Operator(operator) => &**operator,
        };
        let text = || Some(reading.literal()?.to_string());
        let number = || reading.literal()?.as_number();
        match operator {
            Operator::Set(wanted) => match reading.node.content() {
                Content::Undetermined => None,
                Content::Unset => Some(!wanted),
                Content::Partial(_) => Some(*wanted),
                Content::Literal(literal) => (!literal.is_zero()).then_some(*wanted),
                Content::List(items) => (!items.is_empty()).then_some(*wanted),
                Content::Object { is_empty } => (!is_empty).then_some(*wanted),
            },
            Operator::Empty(wanted) => Some(is_empty(&reading.node)? == *wanted),
            Operator::Contains(part) => match reading.node.content() {
                Content::Partial(text) => text.contains(part.as_str()).then_some(true),
                _ => Some(text()?.contains(part.as_str())),
            },
            Operator::From(attributes) => match reading.node.origin() {
                Some(origin) => Some(attributes.iter().any(|it| *it == origin)),
                None => reading.literal().map(|_| false),
            },
            Operator::Not(matcher) => not(inner(matcher)),
            Operator::All(matchers) => all(matchers.iter().map(inner)),
            Operator::StartsWith(prefix) => Some(text()?.starts_with(prefix.as_str())),
            Operator::EndsWith(suffix) => Some(text()?.ends_with(suffix.as_str())),
            Operator::Matches(pattern) => Some(matches(pattern, &text().filter(|text| text.is_ascii())?)),
            Operator::AtLeast(limit) => Some(number()? >= self.limit(limit)?),
            Operator::AtMost(limit) => Some(number()? <= self.limit(limit)?),
            Operator::Among(paths) => {
                let value = reading.literal().filter(|value| !value.is_zero())?;
                any(paths.iter().flat_map(|path| self.read(path, false)).map(|other| other.has(&value)))
            }
            Operator::Unique(wanted) => {
                let value = reading.literal()?;
                let repeats = |other: &Reading<N>| Some(other.has(&value)? && !reading.node.is_in_copy_of(&other.node));
                any(earlier.iter().map(repeats)).map(|is_repeated| is_repeated != *wanted)
            }
            Operator::Count(matcher) => {
                let count = match reading.node.content() {
                    Content::Unset => 0,
                    Content::List(items) => items.len(),
                    _ => return None,
                };
                self.test_count(matcher, count as f64)
            }
        }
    }

    fn test_count(&self, matcher: &'c Matcher, count: f64) -> Option<bool> {
        match matcher {
            Matcher::Equals(literal) => Some(count == literal.as_number()?),
            Matcher::Operator(operator) => match &**operator {
                Operator::AtLeast(limit) => Some(count >= self.limit(limit)?),
                Operator::AtMost(limit) => Some(count <= self.limit(limit)?),
                _ => None,
            },
            Matcher::AnyOf(alternatives) => any(alternatives.iter().map(|it| self.test_count(it, count))),
        }
    }

    fn limit(&self, limit: &'c Limit) -> Option<f64> {
        match limit {
            Limit::Number(number) => Some(*number),
            Limit::Argument(path) => match &self.read(path, false)[..] {
                [only] => only.literal()?.as_number(),
                _ => None,
            },
        }
    }
}
