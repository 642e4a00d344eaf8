//! The entries of a quirks file that do not involve an unknown value, or that are about the `provider` block.

use serde::Deserialize;
use smol_str::SmolStr;

use super::Test;

/// Two resource types that conflict. An `owner` manages a complete set of items of one parent, so it removes the items
/// that an `other` adds.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Overlap {
    /// What they both manage, as in "the ingress rules".
    pub what: String,
    pub owner: Side,
    /// None if a parent can have only one owner.
    pub other: Option<Side>,
    /// Arguments that must be equal in both.
    #[serde(default)]
    pub same: Vec<SmolStr>,
    /// The folder under tests/cases that proves it. Without one it was only read, in `report`.
    pub case: Option<String>,
    pub report: Option<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Side {
    /// With none, every type that has `holds`. A name that starts with `*` stands for every type with that ending, and
    /// the two sides then conflict only if the rest of their names is equal.
    #[serde(default)]
    pub resources: Vec<SmolStr>,
    /// The argument that names the parent. None if the resource is the parent itself.
    pub link: Option<SmolStr>,
    /// Instead of `link`: all the arguments except these name the parent together.
    #[serde(default)]
    pub links_all_but: Vec<SmolStr>,
    /// Of a parent: what a link may read of it, besides its id and ARN.
    pub named_by: Option<SmolStr>,
    /// Of an owner, the argument or block that holds all there is. Of the other, the name of its one item in that.
    pub holds: Option<SmolStr>,
    /// Of an owner: it undoes the other even if `holds` is not set.
    #[serde(default)]
    pub always: bool,
    /// A block of the provider that may spare the item.
    pub spared_by: Option<SmolStr>,
    #[serde(default)]
    pub when: Vec<Test>,
}

impl Side {
    /// Whether its arguments name the parent. Otherwise the resource is the parent itself.
    pub fn has_link(&self) -> bool {
        self.link.is_some() || !self.links_all_but.is_empty()
    }

    /// None if the side does not list the type. Otherwise, the part of its name that a `*` stands for.
    pub fn family_of<'k>(&self, kind: &'k str) -> Option<&'k str> {
        self.resources.iter().find_map(|name| match name.strip_prefix('*') {
            Some(ending) => kind.strip_suffix(ending),
            None => (name == kind).then_some(""),
        })
    }
}

/// The settings of a provider that it needs to refresh its resources.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Connection {
    /// The names of arguments at any depth of the `provider` block.
    pub settings: Vec<SmolStr>,
}

/// Resources that cannot be planned without the server that the `provider` block names.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LivePlan {
    pub resources: Vec<SmolStr>,
    /// What to use in their place.
    pub advice: String,
    pub case: String,
    pub report: Option<String>,
}
