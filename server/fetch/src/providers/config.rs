//! The settings of the CLI configuration that say where providers come from.

use std::env;
use std::path::PathBuf;

use foreplan_syntax::{Body, ExprKind};
use foreplan_value::Engine;
use regex_lite::{Captures, Regex};
use serde_json::Value;

use super::release::ProviderAddress;
use crate::address::{default_registry, host_key};
use crate::cli_config::path_variable;

/// The kinds of block in `provider_installation`, each with the argument that holds its location. JSON objects have no
/// order, so their methods are tried in this one.
const KINDS: [(&str, &str); 4] =
    [("filesystem_mirror", "path"), ("network_mirror", "url"), ("oci_mirror", ""), ("direct", "")];

#[derive(Clone, Default)]
pub struct InstallationConfig {
    plugin_cache: Option<String>,
    /// `None` if there is no `provider_installation` block.
    methods: Option<Vec<MethodBlock>>,
}

#[derive(Clone)]
struct MethodBlock {
    kind: &'static str,
    location: String,
    include: Vec<String>,
    exclude: Vec<String>,
}

/// A place that providers are installed from.
#[derive(Debug, PartialEq)]
pub enum Method {
    FilesystemMirror(PathBuf),
    NetworkMirror(String),
    /// An OCI registry, which is not supported.
    OciMirror,
    /// The registry that the provider's address names.
    Direct,
}

impl InstallationConfig {
    pub fn add_hcl(&mut self, file: &Body, text: &str) {
        if let Some(value) = file.attribute("plugin_cache_dir").map(|it| &it.value) {
            // Terraform reads `"${HOME}/plugins"` as a plain string here, but the parser sees a template.
            let written = || Some(text.get(value.span.start as usize..value.span.end as usize)?.trim_matches('"'));
            self.plugin_cache = value.as_str().map(|it| it.as_str()).or_else(written).map(String::from);
        }
        for outer in file.blocks_of("provider_installation") {
            let methods = outer.body.blocks.iter().filter_map(|block| {
                let (kind, argument) = KINDS.into_iter().find(|(kind, _)| block.kind.text == *kind)?;
                let value = |name| block.body.attribute(name).map(|it| &it.value);
                let list = |name| match value(name).map(|it| &it.kind) {
                    Some(ExprKind::Tuple(items)) => {
                        items.iter().filter_map(|it| Some(it.as_str()?.to_string())).collect()
                    }
                    _ => Vec::new(),
                };
                let location = value(argument).and_then(|it| Some(it.as_str()?.to_string())).unwrap_or_default();
                Some(MethodBlock { kind, location, include: list("include"), exclude: list("exclude") })
            });
            self.methods = Some(methods.collect());
        }
    }

    pub fn add_json(&mut self, file: &Value) {
        if let Some(folder) = file["plugin_cache_dir"].as_str() {
            self.plugin_cache = Some(folder.into());
        }
        for outer in items_of(&file["provider_installation"]) {
            let methods = KINDS.into_iter().flat_map(|(kind, argument)| {
                items_of(&outer[kind]).iter().map(move |block| {
                    let list =
                        |name| items_of(&block[name]).iter().filter_map(Value::as_str).map(String::from).collect();
                    let location = block[argument].as_str().unwrap_or_default().into();
                    MethodBlock { kind, location, include: list("include"), exclude: list("exclude") }
                })
            });
            self.methods = Some(methods.collect());
        }
    }

    pub fn plugin_cache(&self) -> Option<PathBuf> {
        let configured = || expand_variables(self.plugin_cache.as_deref()?, |name| env::var(name).ok());
        path_variable("TF_PLUGIN_CACHE_DIR").or_else(|| configured().filter(|it| !it.is_empty()).map(PathBuf::from))
    }

    /// Lists the methods that apply to a provider, in the order in which they are tried.
    pub fn methods_for(&self, address: &ProviderAddress, engine: Engine, data_folders: &[PathBuf]) -> Vec<Method> {
        let working_folders = data_folders.iter().filter(|it| it.ends_with(".terraform")).filter_map(|it| it.parent());
        let Some(blocks) = &self.methods else {
            let mirrors = working_folders.map(|it| it.join("terraform.d/plugins")).chain(user_mirrors(engine));
            let mirrors = mirrors.filter(|mirror| !super::mirror::versions_in(mirror, address).is_empty());
            let mirrors: Vec<Method> = mirrors.map(Method::FilesystemMirror).collect();
            // A provider that is in an implied mirror is never downloaded.
            return if mirrors.is_empty() { vec![Method::Direct] } else { mirrors };
        };
        let matches_any = |patterns: &[String]| patterns.iter().any(|pattern| matches(pattern, address, engine));
        let applies =
            |it: &&MethodBlock| (it.include.is_empty() || matches_any(&it.include)) && !matches_any(&it.exclude);
        // A relative path starts at the folder in which the engine runs.
        let working_folder = working_folders.map(PathBuf::from).next().unwrap_or_default();
        let method = |block: &MethodBlock| match block.kind {
            "filesystem_mirror" => Method::FilesystemMirror(working_folder.join(&block.location)),
            "network_mirror" => Method::NetworkMirror(block.location.clone()),
            "oci_mirror" => Method::OciMirror,
            _ => Method::Direct,
        };
        blocks.iter().filter(applies).map(method).collect()
    }
}

/// In JSON, a block is an object or a list of objects.
fn items_of(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(items) => items,
        item => std::slice::from_ref(item),
    }
}

/// Replaces `$NAME` and `${NAME}`. A variable that is not set is empty.
fn expand_variables(text: &str, variable: impl Fn(&str) -> Option<String>) -> Option<String> {
    let value = |found: &Captures| variable(found[1].trim_matches(['{', '}'])).unwrap_or_default();
    Some(Regex::new(r"\$(\w+|\{\w+\})").ok()?.replace_all(text, value).into_owned())
}

/// Whether a pattern of `include` or `exclude` matches. One without a host is for the engine's public registry.
fn matches(pattern: &str, address: &ProviderAddress, engine: Engine) -> bool {
    let (host, namespace, name) = match pattern.split('/').collect::<Vec<_>>()[..] {
        [namespace, name] => (default_registry(engine), namespace, name),
        [host, namespace, name] => (host, namespace, name),
        _ => return false,
    };
    let pairs = [(&*host_key(host), &address.host), (namespace, &address.namespace), (name, &address.name)];
    pairs.iter().all(|(pattern, part)| *pattern == "*" || pattern.eq_ignore_ascii_case(part))
}

/// The folders of the user and of the system that are mirrors if there is no `provider_installation` block.
fn user_mirrors(engine: Engine) -> Vec<PathBuf> {
    let (home, data) = (std::env::home_dir().unwrap_or_default(), dirs::data_dir().unwrap_or_default());
    let mut folders = if cfg!(windows) {
        vec![data.join("terraform.d"), data.join("HashiCorp/Terraform")]
    } else if cfg!(target_os = "macos") {
        vec![home.join(".terraform.d"), data.join("io.terraform"), "/Library/Application Support/io.terraform".into()]
    } else {
        let shared = path_variable("XDG_DATA_DIRS").unwrap_or_else(|| "/usr/local/share:/usr/share".into());
        let applications = [data.clone()].into_iter().chain(env::split_paths(&shared)).map(|it| it.join("terraform"));
        [home.join(".terraform.d")].into_iter().chain(applications).collect()
    };
    if engine == Engine::OpenTofu {
        folders.insert(1, data.join("opentofu"));
    }
    folders.into_iter().filter(|folder| folder.is_absolute()).map(|folder| folder.join("plugins")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn methods(config: &InstallationConfig, address: &str) -> Vec<Method> {
        config.methods_for(&ProviderAddress::parse(address, Engine::Terraform).unwrap(), Engine::Terraform, &[])
    }

    #[test]
    fn both_syntaxes_select_methods_by_include_and_exclude() {
        let text = r#"
            provider_installation {
              dev_overrides {
                "acme/one" = "/build"
              }
              filesystem_mirror {
                path    = "/mirror"
                include = ["Acme/*", "own.test/*/*"]
                exclude = ["acme/two"]
              }
              direct {
                exclude = ["own.test/*/*"]
              }
            }
        "#;
        let json = serde_json::json!({ "provider_installation": {
            "filesystem_mirror": [{ "path": "/mirror", "include": ["Acme/*", "own.test/*/*"], "exclude": ["acme/two"] }],
            "direct": { "exclude": ["own.test/*/*"] },
        } });
        let mut configs = [InstallationConfig::default(), InstallationConfig::default()];
        configs[0].add_hcl(&foreplan_syntax::parse(text).body, text);
        configs[1].add_json(&json);
        let mirror = || Method::FilesystemMirror("/mirror".into());
        for config in &configs {
            assert_eq!(methods(config, "acme/one"), [mirror(), Method::Direct]);
            assert_eq!(methods(config, "acme/two"), [Method::Direct]);
            assert_eq!(methods(config, "other.test/acme/one"), [Method::Direct]);
            assert_eq!(methods(config, "own.test/acme/two"), [mirror()]);
        }
    }

    #[test]
    fn the_plugin_cache_may_name_environment_variables() {
        for written in ["$HOME/cache$UNSET", "${HOME}/cache"] {
            let (text, mut config) = (format!("plugin_cache_dir = \"{written}\"\n"), InstallationConfig::default());
            config.add_hcl(&foreplan_syntax::parse(&text).body, &text);
            let expanded = expand_variables(&config.plugin_cache.unwrap(), |it| (it == "HOME").then(|| "/me".into()));
            assert_eq!(expanded.unwrap(), "/me/cache");
        }
    }
}
