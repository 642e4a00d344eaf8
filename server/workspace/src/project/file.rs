//! What foreplan.toml may hold. The comments here are the descriptions in its JSON schema.

use std::collections::BTreeMap;

use serde::Deserialize;
use toml::Spanned;

/// Settings for Foreplan. Paths are relative to this file.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(title = "foreplan.toml"))]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct File {
    /// Patterns for the folders and files that are not checked.
    #[cfg_attr(test, schemars(with = "Vec<String>"))]
    pub exclude: Vec<Spanned<String>>,
    /// A baseline file. The findings in it are shown as hints.
    #[cfg_attr(test, schemars(with = "String"))]
    pub baseline: Option<Spanned<String>>,
    /// The engine that applies the configuration.
    #[cfg_attr(test, schemars(with = "EngineName"))]
    pub engine: Option<EngineName>,
    /// Its version, such as "1.5.7".
    #[cfg_attr(test, schemars(with = "String"))]
    pub engine_version: Option<Spanned<String>>,
    /// Provider versions, by name or source. They take the place of the lock file's.
    #[cfg_attr(test, schemars(with = "BTreeMap<String, String>"))]
    pub providers: ProviderVersions,
    /// Levels, by rule id.
    #[cfg_attr(test, schemars(schema_with = "super::tests::levels"))]
    pub rules: Levels,
    /// Settings for some paths only. A later one wins.
    pub overrides: Vec<Override>,
    /// Sets of inputs, by name. A root is checked once in each environment that it has.
    pub environments: BTreeMap<String, Environment>,
}

pub type Levels = BTreeMap<Spanned<String>, Level>;
pub type ProviderVersions = BTreeMap<String, Spanned<String>>;

/// The settings for the paths that match some patterns.
#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Override {
    /// Patterns. Levels go by the file of a finding, and versions by the folder of a root.
    #[cfg_attr(test, schemars(with = "Vec<String>"))]
    pub paths: Vec<Spanned<String>>,
    #[serde(default)]
    #[cfg_attr(test, schemars(with = "EngineName"))]
    pub engine: Option<EngineName>,
    #[serde(default)]
    #[cfg_attr(test, schemars(with = "String"))]
    pub engine_version: Option<Spanned<String>>,
    #[serde(default)]
    #[cfg_attr(test, schemars(with = "BTreeMap<String, String>"))]
    pub providers: ProviderVersions,
    #[serde(default)]
    #[cfg_attr(test, schemars(schema_with = "super::tests::levels"))]
    pub rules: Levels,
}

/// One set of variable files that a root is applied with.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Environment {
    /// Patterns for the roots that have this environment. With none, all do.
    #[cfg_attr(test, schemars(with = "Vec<String>"))]
    pub roots: Vec<Spanned<String>>,
    /// Variable files, a later one winning. One that starts with "{root}/" is looked for in each root, and a root without it does not have this environment.
    #[cfg_attr(test, schemars(with = "Vec<String>"))]
    pub var_files: Vec<Spanned<String>>,
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum EngineName {
    Terraform,
    OpenTofu,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Off,
    Hint,
    Warning,
    Error,
}
