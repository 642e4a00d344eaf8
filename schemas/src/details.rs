//! What an added schema records about a type besides its [`Resource`](crate::Resource).
//!
//! The order of fields is the stored format: changing it needs a new format version.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use crate::validation::Constraint;

/// Texts by the path of a nested block, with dots. The empty path stands for the type itself.
pub type Descriptions = BTreeMap<SmolStr, String>;

/// A bundled provider has none of this, because its [history](crate::history) has the same facts.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Details {
    /// An attribute holds its own description.
    pub descriptions: Descriptions,
    pub is_deprecated: bool,
    /// `None` if the type has not been probed.
    pub probed: Option<Probed>,
}

/// What probing a type found besides the facts about its plans.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Probed {
    /// The revision of the prober. A later one probes the type again.
    pub revision: u32,
    /// Whether some of its arguments were left out for lack of time.
    pub is_partial: bool,
    pub constraints: Vec<Constraint>,
    /// The paths that [`crate::members::required`] gives for a bundled provider.
    pub required_members: Vec<SmolStr>,
}
