//! Conditions across the arguments of a resource, which a provider checks while it plans, or a cloud during the apply,
//! or that decide whether the resource is read back as it was written.
//! docs/contributing/conditions.md describes the format.

mod evaluate;
mod matcher;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::sync::OnceLock;

use semver::Version;
use serde::Deserialize;
use serde_json::{Map, Value as Json};
use smol_str::SmolStr;

use crate::quirks::VersionRange;
pub use evaluate::{Content, Node, Reading, Violation};
pub use matcher::{Limit, Literal, Matcher, Operator};

/// The conditions that providers check while they plan.
static OF_PROVIDERS: Files = Files::new(include!(concat!(env!("OUT_DIR"), "/conditions.rs")));
/// The conditions that clouds check during the apply. They have no examples and no versions.
static OF_CLOUDS: Files = Files::new(include!(concat!(env!("OUT_DIR"), "/refusals.rs")));
/// The conditions that a resource must meet to be read back as it was written.
static OF_DRIFT: Files = Files::new(include!(concat!(env!("OUT_DIR"), "/drift.rs")));

/// What the argument at each path must match. A path is names joined by dots.
pub type Tests = BTreeMap<SmolStr, Matcher>;
/// The arguments that matter in a configuration. The generator adds the other required ones.
pub type Example = Map<String, Json>;

/// If all of `when` holds, then `require`, `require_any` and `forbid` must hold too.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Condition {
    /// The condition applies to each block at this path. Other paths start there, or at the resource after a `/`.
    pub within: SmolStr,
    /// The values that the provider uses for arguments that are not set.
    pub defaults: BTreeMap<SmolStr, Literal>,
    pub when: Tests,
    pub require: Tests,
    pub require_any: Tests,
    /// The paths that must not be set.
    pub forbid: Vec<SmolStr>,
    pub help: String,
    /// Where the condition is stated, if no real plan confirms it.
    pub source: String,
    /// If a cloud refuses the request only by chance: the reason, which replaces the description of the tests.
    pub by_chance: Option<String>,
    pub fails: Example,
    pub passes: Example,
    /// The releases in which the generator confirmed the condition. For drift, those affected, or none if all are.
    pub versions: Vec<VersionRange>,
    /// The generator found that the provider may plan an existing resource that violates the condition.
    pub only_new: bool,
    /// Only in the files about drift: what happens if the condition is violated.
    pub drift: Option<Drift>,
}

/// What happens to a resource that is not read back as it was written.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Drift {
    pub effect: Effect,
    /// The cause, in whole sentences.
    pub because: String,
    /// The folder under tests/cases that reproduces it.
    pub case: Option<String>,
    /// The argument that takes the same value without harm.
    pub instead: Option<SmolStr>,
    /// An expression over `self` and `now` that must be true too. It is for what no test can say.
    pub only_if: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Effect {
    /// Every plan updates the resource.
    Update,
    /// Every plan replaces the resource.
    Replacement,
    /// The apply fails with "Provider produced inconsistent result after apply".
    InconsistentResult,
}

impl Condition {
    pub fn holds_in(&self, version: &Version) -> bool {
        self.versions.iter().any(|range| range.allows(version))
    }

    /// Each path that a test names, from the resource down.
    pub fn paths(&self) -> impl Iterator<Item = String> {
        let tests = || self.when.iter().chain(&self.require).chain(&self.require_any);
        let compared = tests().flat_map(|(_, matcher)| matcher.compared_paths());
        tests().map(|(path, _)| path).chain(&self.forbid).chain(compared).map(|path| self.full_path(path))
    }

    pub fn full_path(&self, path: &str) -> String {
        match path.strip_prefix('/') {
            Some(from_resource) => from_resource.to_owned(),
            None if self.within.is_empty() => path.to_owned(),
            None => format!("{}.{path}", self.within),
        }
    }
}

/// The text of one condition in a file.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub resource: &'a str,
    /// Everything between the header and the next one.
    pub body: &'a str,
}

impl<'a> Entry<'a> {
    /// Splits a file at its headers, so that only the types in use need to be parsed. Also returns the leading text.
    pub fn split(text: &'a str) -> (&'a str, Vec<Self>) {
        let mut parts = text.split("\n[[");
        let introduction = parts.next().unwrap_or_default();
        let entries = parts.filter_map(|part| part.split_once("]]")).map(|(resource, body)| Self { resource, body });
        (introduction, entries.collect())
    }

    /// A header in quotes lists several types, with spaces between them.
    fn types(self) -> impl Iterator<Item = &'a str> {
        self.resource.trim_matches('"').split_whitespace()
    }

    pub fn parse(self) -> Result<Condition, toml::de::Error> {
        toml::from_str(self.body)
    }
}

/// The entries of each type, and their conditions once they are parsed.
type Index = BTreeMap<&'static str, (Vec<Entry<'static>>, OnceLock<Vec<Condition>>)>;

struct Files {
    /// The source of each provider, and the text of its file.
    texts: &'static [(&'static str, &'static str)],
    indexes: OnceLock<Vec<OnceLock<Index>>>,
}

impl Files {
    const fn new(texts: &'static [(&'static str, &'static str)]) -> Files {
        Files { texts, indexes: OnceLock::new() }
    }

    fn index(&self, source: &str) -> Option<&Index> {
        let indexes = self.indexes.get_or_init(|| self.texts.iter().map(|_| OnceLock::new()).collect());
        let ((_, text), index) = self.texts.iter().zip(indexes).find(|((known, _), _)| *known == source)?;
        Some(index.get_or_init(|| {
            let mut index = Index::new();
            for entry in Entry::split(text).1 {
                entry.types().for_each(|name| index.entry(name).or_default().0.push(entry));
            }
            index
        }))
    }

    fn of(&self, source: &str, resource: &str) -> &[Condition] {
        let parse = |entry: &Entry| entry.parse().expect("a test parses each embedded condition");
        let found = self.index(source).and_then(|index| index.get(resource));
        found.map_or(&[], |(entries, parsed)| parsed.get_or_init(|| entries.iter().map(parse).collect()))
    }

    fn types(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        self.texts
            .iter()
            .flat_map(|(source, _)| self.index(source).into_iter().flatten().map(|(name, _)| (*source, *name)))
    }
}

/// The conditions of a managed resource type, for all versions of its provider.
pub fn of(source: &str, resource: &str) -> &'static [Condition] {
    OF_PROVIDERS.of(source, resource)
}

/// The conditions that the cloud has for a managed resource type. A beta provider has those of its sibling.
pub fn of_cloud(source: &str, resource: &str) -> &'static [Condition] {
    OF_CLOUDS.of(source.trim_end_matches("-beta"), resource)
}

/// The conditions that a managed resource type must meet to settle. A beta provider has those of its sibling.
pub fn of_drift(source: &str, resource: &str) -> &'static [Condition] {
    OF_DRIFT.of(source.trim_end_matches("-beta"), resource)
}

/// The source of the provider and the name of each type that has conditions about drift.
pub fn drift_types() -> impl Iterator<Item = (&'static str, &'static str)> {
    OF_DRIFT.types()
}

/// The source of the provider and the name of each type that has conditions.
pub fn types() -> impl Iterator<Item = (&'static str, &'static str)> {
    OF_PROVIDERS.types()
}

#[cfg(test)]
pub(crate) fn cloud_types() -> impl Iterator<Item = (&'static str, &'static str)> {
    OF_CLOUDS.types()
}
