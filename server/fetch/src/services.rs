//! Finds the module registry or the provider registry of a host, and the token for it.

use anyhow::{Context, Result, ensure};
use foreplan_analysis::GENERIC_REGISTRY_HOST;
use foreplan_value::Engine;
use url::Url;

use crate::address::{default_registry, has_credentials};
use crate::cli_config::CliConfig;
use crate::http::{Credentials, HttpClient};
use crate::memo::SharedResults;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ServiceKind {
    Modules,
    Providers,
}

impl ServiceKind {
    pub const ALL: [ServiceKind; 2] = [ServiceKind::Modules, ServiceKind::Providers];

    /// Its key in a discovery document and in a `host` block.
    pub fn key(self) -> &'static str {
        if self == ServiceKind::Modules { "modules.v1" } else { "providers.v1" }
    }

    fn noun(self) -> &'static str {
        if self == ServiceKind::Modules { "module registry" } else { "provider registry" }
    }
}

/// A server whose pages are below one URL.
#[derive(Clone)]
pub struct Service {
    pub base: Url,
    pub token: Option<String>,
}

impl Service {
    pub fn credentials(&self) -> Option<Credentials> {
        self.token.as_ref().map(|token| Credentials::token(token, &self.base))
    }
}

/// The services of one kind. Each host is asked once.
pub struct Services {
    pub config: CliConfig,
    kind: ServiceKind,
    found: SharedResults<String, Service>,
}

impl Services {
    pub fn new(config: CliConfig, kind: ServiceKind) -> Services {
        Services { config, kind, found: SharedResults::default() }
    }

    pub fn of(&self, client: &HttpClient, host: &str) -> Result<Service> {
        self.found.get(&host.to_owned(), || self.discover(client, host))
    }

    fn discover(&self, client: &HttpClient, host: &str) -> Result<Service> {
        let discovery = Url::parse(&format!("https://{host}/.well-known/terraform.json"))?;
        let token = self.token_of(host);
        if let Some(configured) = self.config.registry_of(host, self.kind) {
            // The user chose this address for the host, so it gets the token even over plain HTTP.
            return Ok(Service { base: base_url(host, &discovery, configured)?, token: token.cloned() });
        }
        ensure!(
            host != GENERIC_REGISTRY_HOST,
            "`{host}` stands for the host of a `cloud` block or a `remote` backend, and the root module names none"
        );
        let page = client.page(&discovery, token.map(|token| Credentials::token(token, &discovery)))?;
        let document = page.json()?;
        let address = document[self.kind.key()].as_str();
        let base = base_url(
            host,
            &page.url,
            address.with_context(|| format!("{host} does not provide a {}", self.kind.noun()))?,
        )?;
        ensure!(!has_credentials(&base), "the address of the registry of {host} contains a user name or a password");
        // A document that came over plain HTTP may have been altered, so it cannot decide who gets the host's token.
        let (of_source, fallback) = if page.is_secure { (self.config.tokens.get(host), token) } else { (None, None) };
        let of_service = self.config.token_for(&base);
        let token = of_source.or(of_service).or(fallback).filter(|_| base.scheme() == "https").cloned();
        Ok(Service { base, token })
    }

    /// Terragrunt's token names no host. It is not sent to the public registries, which need no token.
    fn token_of(&self, host: &str) -> Option<&String> {
        let is_public = [Engine::Terraform, Engine::OpenTofu].map(default_registry).contains(&host)
            && self.config.registry_of(host, self.kind).is_none();
        self.config.tokens.get(host).or(self.config.terragrunt_token.as_ref().filter(|_| !is_public))
    }
}

/// Resolves the address of a registry, which may be relative to the discovery document.
fn base_url(host: &str, document: &Url, address: &str) -> Result<Url> {
    let base = document.join(&format!("{}/", address.trim_end_matches('/')))?;
    ensure!(matches!(base.scheme(), "https" | "http"), "the registry of {host} does not have an HTTP or HTTPS address");
    Ok(base)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_token_of_terragrunt_is_for_private_registries_without_their_own() {
        let tokens = [("own.test".into(), "own".into())].into();
        let config = CliConfig { tokens, terragrunt_token: Some("shared".into()), ..CliConfig::default() };
        let services = Services::new(config, ServiceKind::Modules);
        let hosts = ["own.test", "other.test", "registry.terraform.io", "registry.opentofu.org"];
        assert_eq!(
            hosts.map(|host| services.token_of(host).map(String::as_str)),
            [Some("own"), Some("shared"), None, None]
        );
    }
}
