//! The module registry protocol.

use anyhow::{Context, Result};
use foreplan_analysis::PackageUse;
use foreplan_schemas::quirks::VersionRange;
use foreplan_value::Engine;
use semver::Version;

use crate::address::RegistryModule;
use crate::cli_config::CliConfig;
use crate::http::{HttpClient, Page, resolved};
use crate::memo::SharedResults;
use crate::services::{ServiceKind, Services};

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
    services: Services,
    versions: SharedResults<RegistryModule, Vec<String>>,
}

impl Registries {
    fn new(config: CliConfig) -> Registries {
        Registries { services: Services::new(config, ServiceKind::Modules), versions: SharedResults::default() }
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
        let service = self.services.of(client, &module.host)?;
        client.page(&service.base.join(&format!("{}/{rest}", module.path))?, service.credentials())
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
