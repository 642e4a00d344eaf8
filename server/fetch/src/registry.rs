//! The module registry protocol.

use anyhow::{Context, Result, ensure};
use foreplan_schemas::quirks::VersionRange;
use semver::Version;
use url::Url;

use crate::address::{RegistryModule, host_key};
use crate::cli_config::{CliConfig, MODULE_SERVICE};
use crate::http::{HttpClient, Page, RegistryToken, resolved};
use crate::memo::SharedResults;

pub struct Registries {
    config: CliConfig,
    /// The base URL of each host's registry.
    bases: SharedResults<String, Url>,
    versions: SharedResults<RegistryModule, Vec<String>>,
}

impl Registries {
    pub fn new(config: CliConfig) -> Registries {
        Registries { config, bases: SharedResults::default(), versions: SharedResults::default() }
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
        let base = self.bases.get(&module.host, || self.discover(client, &module.host))?;
        client.page(&base.join(&format!("{}/{rest}", module.path))?, self.token(&module.host, &base))
    }

    fn discover(&self, client: &HttpClient, host: &str) -> Result<Url> {
        let mut url = Url::parse(&format!("https://{host}/.well-known/terraform.json"))?;
        let service = match self.config.registries.get(host) {
            Some(configured) => configured.clone(),
            None => {
                let page = client.page(&url, self.token(host, &url))?;
                let service = page.json()?[MODULE_SERVICE].as_str().map(String::from);
                url = page.url;
                service.with_context(|| format!("{host} does not provide a module registry"))?
            }
        };
        let base = url.join(&format!("{}/", service.trim_end_matches('/')))?;
        ensure!(
            matches!(base.scheme(), "https" | "http"),
            "the registry of {host} does not have an HTTP or HTTPS address"
        );
        Ok(base)
    }

    /// Returns the token for a URL. It is sent only to its own host over HTTPS, or to the URL in the user's `host`
    /// block.
    fn token(&self, host: &str, url: &Url) -> Option<RegistryToken<'_>> {
        let own = host_key(&format!("{}:{}", url.host_str()?, url.port_or_known_default()?));
        let secret = match self.config.registries.contains_key(host) {
            true => self.config.tokens.get(host),
            false => self.config.tokens.get(&own).filter(|_| url.scheme() == "https"),
        };
        Some(RegistryToken { secret: secret?, origin: url.origin() })
    }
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
