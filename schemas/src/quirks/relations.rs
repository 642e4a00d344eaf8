//! The entries of a quirks file that do not involve an unknown value, or that are about the `provider` block.

use serde::Deserialize;
use smol_str::SmolStr;

use super::{Test, VersionRange};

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
    /// With none, every type that has `holds`.
    #[serde(default)]
    pub resources: Vec<SmolStr>,
    /// The argument that names the parent. None if the resource is the parent itself.
    pub link: Option<SmolStr>,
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

/// Arguments under which every plan has a change.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Drift {
    pub resources: Vec<SmolStr>,
    #[serde(default)]
    pub versions: VersionRange,
    /// The argument that the user must change.
    pub argument: SmolStr,
    /// An expression over `self` and `now`.
    pub condition: String,
    /// It also holds if the argument is given this.
    pub fed_by: Option<Feed>,
    /// Why the resource is replaced, as a sentence.
    pub because: String,
    /// What to do, as a sentence.
    pub advice: String,
    /// The argument that takes the same value without harm.
    pub instead: Option<SmolStr>,
    pub case: String,
    pub report: Option<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Feed {
    pub resource: SmolStr,
    pub attribute: SmolStr,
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
