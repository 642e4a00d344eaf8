//! Reads registry tokens, hosts and the sources of providers from the CLI configuration of Terraform and OpenTofu.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use anyhow::{Context, Result, anyhow, ensure};
use foreplan_syntax::ExprKind;
use foreplan_value::Engine;
use url::{Position, Url};

use crate::address::host_key;
use crate::providers::InstallationConfig;
use crate::services::ServiceKind;

/// The settings, by normalized host name.
#[derive(Clone, Default)]
pub struct CliConfig {
    pub tokens: BTreeMap<String, String>,
    /// The registry URLs from `host` blocks, which replace service discovery.
    pub registries: BTreeMap<(String, ServiceKind), String>,
    /// `TG_TF_REGISTRY_TOKEN`, which Terragrunt uses for a registry that has no token of its own.
    pub terragrunt_token: Option<String>,
    pub providers: InstallationConfig,
}

impl CliConfig {
    pub fn read(engine: Engine) -> Result<CliConfig> {
        let terragrunt_token = env::var("TG_TF_REGISTRY_TOKEN").ok().filter(|token| !token.is_empty());
        let mut config = CliConfig { terragrunt_token, ..CliConfig::default() };
        for file in files(engine) {
            config.add(&file).with_context(|| format!("cannot read {}", file.display()))?;
        }
        for (name, token) in env::vars_os() {
            if let Some((host, token)) = name.to_str().and_then(|it| it.strip_prefix("TF_TOKEN_")).zip(token.to_str()) {
                config.tokens.insert(host_key(&host.replace("__", "-").replace('_', ".")), token.into());
            }
        }
        Ok(config)
    }

    pub fn registry_of(&self, host: &str, kind: ServiceKind) -> Option<&String> {
        self.registries.get(&(host.to_owned(), kind))
    }

    /// The token for the host and port of a URL.
    pub fn token_for(&self, url: &Url) -> Option<&String> {
        self.tokens.get(&host_key(&url[Position::BeforeHost..Position::AfterPort]))
    }

    /// Reads one file. Errors never quote it, because any word in it may be a token.
    fn add(&mut self, file: &Path) -> Result<()> {
        let text = match fs::read_to_string(file) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
            text => text?,
        };
        let text = text.trim_start_matches('\u{feff}');
        if text.trim_start().starts_with('{') {
            let json: serde_json::Value =
                serde_json::from_str(text).map_err(|error| anyhow!("line {} is not valid JSON", error.line()))?;
            let by_host = |kind: &str, pointer: String| {
                let hosts = json[kind].as_object().into_iter().flatten();
                hosts.filter_map(move |(host, it)| Some((host_key(host), it.pointer(&pointer)?.as_str()?.to_owned())))
            };
            self.tokens.extend(by_host("credentials", "/token".into()));
            for kind in ServiceKind::ALL {
                let urls = by_host("host", format!("/services/{}", kind.key()));
                self.registries.extend(urls.map(|(host, url)| ((host, kind), url)));
            }
            self.providers.add_json(&json);
            return Ok(());
        }
        let tree = foreplan_syntax::parse(text);
        ensure!(tree.errors.is_empty() || !tree.body.blocks.is_empty(), "it has a syntax error");
        for block in tree.body.blocks_of("credentials") {
            let token = block.body.attribute("token").and_then(|token| token.value.as_str());
            self.tokens.extend(block.label(0).zip(token).map(|(host, token)| (host_key(host), token.to_string())));
        }
        for block in tree.body.blocks_of("host") {
            let Some(ExprKind::Object(services)) = block.body.attribute("services").map(|it| &it.value.kind) else {
                continue;
            };
            for kind in ServiceKind::ALL {
                let service = services.iter().find(|it| it.key.as_str().is_some_and(|key| key == kind.key()));
                let url = block.label(0).zip(service.and_then(|service| service.value.as_str()));
                self.registries.extend(url.map(|(host, url)| ((host_key(host), kind), url.to_string())));
            }
        }
        self.providers.add_hcl(&tree.body, text);
        Ok(())
    }
}

/// The value of an environment variable that holds a path, unless it is empty.
pub fn path_variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// Lists the configuration files. Later files override earlier ones.
///
/// The files of the other engine come first, because the engine of a root module is sometimes only a guess.
fn files(engine: Engine) -> Vec<PathBuf> {
    if let Some(chosen) = path_variable("TF_CLI_CONFIG_FILE").or_else(|| path_variable("TERRAFORM_CONFIG")) {
        return vec![chosen];
    }
    let (home, settings) = (std::env::home_dir().unwrap_or_default(), dirs::config_dir().unwrap_or_default());
    let opentofu = path_variable("XDG_CONFIG_HOME").unwrap_or_else(|| settings.clone()).join("opentofu");
    let of_terraform = vec![settings.join("terraform.rc"), home.join(".terraformrc")];
    let mut of_opentofu = vec![opentofu.join("tofurc"), settings.join("tofu.rc"), home.join(".tofurc")];
    of_opentofu.extend(files_in(&opentofu));
    let mut files = match engine {
        Engine::Terraform => [of_opentofu, of_terraform].concat(),
        Engine::OpenTofu => [of_terraform, of_opentofu].concat(),
    };
    files.extend([settings.join("terraform.d"), home.join(".terraform.d")].iter().flat_map(|it| files_in(it)));
    // Without a home folder the paths are relative, and files in the working folder must not be used.
    files.retain(|file| file.is_absolute());
    files
}

/// Lists the configuration files in a folder, sorted by name. `terraform login` writes one of them.
fn files_in(folder: &Path) -> Vec<PathBuf> {
    let is_configuration = |file: &PathBuf| {
        [".tfrc", ".tfrc.json"].iter().any(|ending| file.to_string_lossy().ends_with(ending)) && file.is_file()
    };
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut files: Vec<PathBuf> = entries.map(|entry| entry.path()).filter(is_configuration).collect();
    files.sort();
    files
}
