//! The contents of foreplan.toml. The doc comments here are the descriptions in its JSON schema.

use std::collections::BTreeMap;

use serde::Deserialize;
use toml::Spanned;

/// Settings for Foreplan. Paths are relative to this file.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(title = "foreplan.toml"))]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct SettingsFile {
    /// Patterns for the folders and files that are not checked.
    #[cfg_attr(test, schemars(with = "Vec<String>"))]
    pub exclude: Vec<Spanned<String>>,
    /// A baseline file. The findings in it are shown as hints.
    #[cfg_attr(test, schemars(with = "String"))]
    pub baseline: Option<Spanned<String>>,
    /// The engine that applies the configuration.
    #[cfg_attr(test, schemars(with = "EngineName"))]
    pub engine: Option<EngineName>,
    /// The version of the engine, such as "1.5.7".
    #[cfg_attr(test, schemars(with = "String"))]
    pub engine_version: Option<Spanned<String>>,
    /// Provider versions, by provider name or source. They override the versions in the lock file.
    #[cfg_attr(test, schemars(with = "BTreeMap<String, String>"))]
    pub providers: ProviderVersions,
    /// The level of each rule, by rule id.
    #[cfg_attr(test, schemars(schema_with = "super::tests::levels"))]
    pub rules: Levels,
    /// Settings that apply only to some paths. A later entry overrides an earlier one.
    pub overrides: Vec<Override>,
    /// Whether Foreplan infers the environments of a root module that has none in this file. The default is true.
    #[cfg_attr(test, schemars(with = "bool"))]
    pub infer_environments: Option<bool>,
    /// Sets of inputs, by name. A root is checked once in each environment that it has. The name "*" stands for every name that "{environment}" matches in the variable files.
    pub environments: BTreeMap<String, Environment>,
}

pub type Levels = BTreeMap<Spanned<String>, Level>;
pub type ProviderVersions = BTreeMap<String, Spanned<String>>;

/// The settings for the paths that match some patterns.
#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Override {
    /// Path patterns. Rule levels are matched against the file of a finding, and versions against the folder of a root module.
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

/// One set of inputs that a root is applied with. In any value, "{environment}" stands for the name of the environment, and "{name}" for the name of the root module's folder.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Environment {
    /// Patterns for the root modules that have this environment. If there are none, all root modules have it.
    #[cfg_attr(test, schemars(with = "Vec<String>"))]
    pub roots: Vec<Spanned<String>>,
    /// Variable files. A later file overrides an earlier one. A path that starts with "{root}/" is relative to each root module, and a root module without that file does not have this environment.
    #[cfg_attr(test, schemars(with = "Vec<String>"))]
    pub var_files: Vec<Spanned<String>>,
    /// The value of `terraform.workspace`.
    #[cfg_attr(test, schemars(with = "String"))]
    pub workspace: Option<String>,
    /// Values for variables, as with `-var`. They override the variable files.
    #[cfg_attr(test, schemars(with = "BTreeMap<String, serde_json::Value>"))]
    pub variables: BTreeMap<String, toml::Value>,
    /// Environment variables, for Terragrunt's `get_env`. Those that start with `TF_VAR_` also set variables.
    pub env: BTreeMap<String, String>,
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
