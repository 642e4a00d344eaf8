//! Computed attributes that follow, wholly or in part, from the configuration.

use std::collections::BTreeMap;

use serde::Deserialize;
use smol_str::SmolStr;

use super::VersionRange;
use crate::Mode;

/// Formulas for the string attributes of some types.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Computed {
    pub resources: Vec<SmolStr>,
    pub data_sources: Vec<SmolStr>,
    /// The arguments of the provider block that the formulas read.
    pub provider_arguments: Vec<SmolStr>,
    /// An expression for each attribute. It may use `self`, `provider`, the function `text`, and the names of the
    /// other attributes.
    pub attributes: BTreeMap<SmolStr, String>,
}

impl Computed {
    pub fn types(&self, mode: Mode) -> &[SmolStr] {
        match mode {
            Mode::Managed => &self.resources,
            Mode::Data => &self.data_sources,
            _ => &[],
        }
    }
}

/// A data source that builds an IAM policy in JSON from its arguments.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PolicyDocument {
    pub data_source: SmolStr,
    /// The versions whose JSON is known exactly.
    pub versions: VersionRange,
    /// The versions that reject a merged document whose `Statement` is one object. Other errors are in all versions.
    pub needs_statement_list: VersionRange,
}
