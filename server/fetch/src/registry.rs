//! The module registry protocol.

use anyhow::{Context, Result, ensure};
use foreplan_analysis::{GENERIC_REGISTRY_HOST, PackageUse};
use foreplan_schemas::quirks::VersionRange;
use foreplan_value::Engine;
use semver::Version;
use url::{Position, Url};

use crate::address::{RegistryModule, default_registry, has_credentials, host_key};
use crate::cli_config::{CliConfig, MODULE_SERVICE};
use crate::http::{Credentials, HttpClient, Page, resolved};
use crate::memo::SharedResults;

/// The registries as each kind of caller sees them. The callers differ in their configuration and their tokens.
pub struct RegistryClients {
    /// The first of each pair is for module calls, and the second for the sources of Terragrunt.
    terraform: [Registries; 2],
    opentofu: [Registries; 2],
}

impl RegistryClients {
    pub fn read() -> Result<RegistryClients> {
        let pair =
            |config: CliConfig| [CliConfig { terragrunt_token: None, ..config.clone() }, config].map(Registries::new);
        Ok(RegistryClients {
            terraform: pair(CliConfig::read(Engine::Terraform)?),
            opentofu: pair(CliConfig::read(Engine::OpenTofu)?),
        })
    }

    pub fn of(&self, used: &PackageUse) -> &Registries {
        let [of_calls, of_units] = if used.engine == Engine::OpenTofu { &self.opentofu } else { &self.terraform };
        if used.is_unit_source { of_units } else { of_calls }
    }
}

pub struct Registries {
    config: CliConfig,
    services: SharedResults<String, ModuleService>,
    versions: SharedResults<RegistryModule, Vec<String>>,
}

/// The module registry of a host.
#[derive(Clone)]
struct ModuleService {
    base: Url,
    token: Option<String>,
}

impl Registries {
    fn new(config: CliConfig) -> Registries {
        Registries { config, services: SharedResults::default(), versions: SharedResults::default() }
    }

    /// Returns the newest allowed version, as the registry writes it.
    pub fn newest(&self, client: &HttpClient, module: &RegistryModule, constraint: Option<&str>) -> Result<String> {
        let versions = self.versions.get(module, || {
            let listing = self.get(client, module, "versions")?.json()?;
            let all = listing["modules"][0]["versions"].as_array().context("the registry lists no versions")?;
            Ok(all.iter().filter_map(|it| it["version"].as_str()).map(String::from).collect())
        })?;
        newest_allowed(&versions, constraint.unwrap_or_default()).cloned()
    }

    /// The source of a release.
    pub fn location(&self, client: &HttpClient, module: &RegistryModule, version: &str) -> Result<String> {
        let page = self.get(client, module, &format!("{version}/download"))?;
        let in_body = || page.json().ok()?["location"].as_str().map(String::from);
        resolved(
            &page.url,
            &page.source.clone().or_else(in_body).context("the registry did not return a download address")?,
        )
    }

    fn get(&self, client: &HttpClient, module: &RegistryModule, rest: &str) -> Result<Page> {
        let service = self.services.get(&module.host, || self.service_of(client, &module.host))?;
        let credentials = service.token.map(|token| Credentials::token(&token, &service.base));
        client.page(&service.base.join(&format!("{}/{rest}", module.path))?, credentials)
    }

    fn service_of(&self, client: &HttpClient, host: &str) -> Result<ModuleService> {
        let discovery = Url::parse(&format!("https://{host}/.well-known/terraform.json"))?;
        let token = self.token_of(host);
        if let Some(configured) = self.config.registries.get(host) {
            // The user chose this address for the host, so it gets the token even over plain HTTP.
            return Ok(ModuleService { base: base_url(host, &discovery, configured)?, token: token.cloned() });
        }
        ensure!(
            host != GENERIC_REGISTRY_HOST,
            "`{host}` stands for the host of a `cloud` block or a `remote` backend, and the root module names none"
        );
        let page = client.page(&discovery, token.map(|token| Credentials::token(token, &discovery)))?;
        let document = page.json()?;
        let address = document[MODULE_SERVICE].as_str();
        let base =
            base_url(host, &page.url, address.with_context(|| format!("{host} does not provide a module registry"))?)?;
        ensure!(!has_credentials(&base), "the address of the registry of {host} contains a user name or a password");
        // A document that came over plain HTTP may have been altered, so it cannot decide who gets the host's token.
        let (of_source, fallback) = if page.is_secure { (self.config.tokens.get(host), token) } else { (None, None) };
        let of_service = self.config.tokens.get(&host_key(&base[Position::BeforeHost..Position::AfterPort]));
        let token = of_source.or(of_service).or(fallback).filter(|_| base.scheme() == "https").cloned();
        Ok(ModuleService { base, token })
    }

    /// Terragrunt's token names no host. It is not sent to the public registries, which need no token.
    fn token_of(&self, host: &str) -> Option<&String> {
        let is_public = [Engine::Terraform, Engine::OpenTofu].map(default_registry).contains(&host)
            && !self.config.registries.contains_key(host);
        self.config.tokens.get(host).or(self.config.terragrunt_token.as_ref().filter(|_| !is_public))
    }
}

/// Resolves the address of a registry, which may be relative to the discovery document.
fn base_url(host: &str, document: &Url, address: &str) -> Result<Url> {
    let base = document.join(&format!("{}/", address.trim_end_matches('/')))?;
    ensure!(matches!(base.scheme(), "https" | "http"), "the registry of {host} does not have an HTTP or HTTPS address");
    Ok(base)
}

/// Selects the newest allowed version. A pre-release is selected only by an exact constraint.
fn newest_allowed<'a>(versions: &'a [String], constraint: &str) -> Result<&'a String> {
    let parse = |text: &str| Version::parse(text.trim_start_matches(['=', ' ', 'v']).trim_end()).ok();
    let range =
        VersionRange::parse_module_constraint(constraint).context("`version` is not a valid version constraint")?;
    let is_allowed = |version: &Version| match parse(constraint) {
        Some(named) => named.cmp_precedence(version).is_eq(),
        None => version.pre.is_empty() && range.allows(version),
    };
    let allowed = versions.iter().filter_map(|text| Some((parse(text).filter(is_allowed)?, text)));
    allowed.max().map(|(_, text)| text).context("the registry has no version that matches the `version` constraint")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_token_of_terragrunt_is_for_private_registries_without_their_own() {
        let tokens = [("own.test".into(), "own".into())].into();
        let registries =
            Registries::new(CliConfig { tokens, terragrunt_token: Some("shared".into()), ..CliConfig::default() });
        let hosts = ["own.test", "other.test", "registry.terraform.io", "registry.opentofu.org"];
        assert_eq!(
            hosts.map(|host| registries.token_of(host).map(String::as_str)),
            [Some("own"), Some("shared"), None, None]
        );
    }

    #[test]
    fn the_newest_allowed_release_is_chosen() {
        let versions = ["1.9.0", "v1.10.0", "2.0.0-beta", "1.2.3", "1.2.10", "../x"].map(String::from);
        for (constraint, chosen) in [
            ("", Some("v1.10.0")),
            ("~> 1.2.0", Some("1.2.10")),
            (">= 1.2, < 1.10", Some("1.9.0")),
            ("= 1.2.3", Some("1.2.3")),
            ("2.0.0-beta", Some("2.0.0-beta")),
            (">= 2.0.0", None),
            ("latest", None),
        ] {
            assert_eq!(newest_allowed(&versions, constraint).ok().map(String::as_str), chosen, "{constraint}");
        }
    }
}
