//! Which providers are bundled, and where their data lives.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use foreplan_schemas::Provider;
use semver::Version;

/// Reads every schema, and is itself the built-in provider.
pub const TERRAFORM: &str = "1.15.5";

const RELEASES: &[(&str, &str)] = &[
    ("terraform", TERRAFORM),
    ("archive", "2.8.0"),
    ("cloudinit", "2.4.0"),
    ("local", "2.9.0"),
    ("null", "3.3.0"),
    ("random", "3.9.0"),
    ("time", "0.14.0"),
    ("tls", "4.3.0"),
    ("aws", "6.46.0"),
    ("aws", "5.100.0"),
    ("azurerm", "4.74.0"),
    ("google", "7.33.0"),
    ("aws", "4.67.0"),
    ("aws", "3.74.1"),
    ("kubernetes", "3.1.0"),
    ("helm", "3.1.2"),
    ("azuread", "3.8.0"),
    ("google", "6.49.2"),
    ("azurerm", "3.62.1"),
    ("kubernetes", "2.38.0"),
    ("helm", "2.17.0"),
    ("helm", "1.3.2"),
    ("azuread", "2.53.1"),
    ("dns", "3.5.0"),
    ("external", "2.4.0"),
    ("http", "3.6.0"),
    ("template", "2.2.0"),
    ("vault", "5.9.0"),
    ("vault", "3.0.1"),
    ("docker", "4.2.0"),
    ("docker", "3.9.0"),
    ("docker", "2.23.1"),
    ("grafana", "4.29.0"),
    ("keycloak", "5.7.0"),
    ("kubectl", "2.1.3"),
    ("postgresql", "1.26.0"),
    ("oci", "8.3.0"),
    ("consul", "2.23.0"),
    ("rancher2", "13.1.4"),
    ("restapi", "3.0.0"),
];

/// The address in the registry of the provider that conda-forge builds under a name.
pub fn source_of(name: &str) -> String {
    let namespace = match name {
        "terraform" => "builtin",
        "docker" => "kreuzwerker",
        "grafana" | "keycloak" => name,
        "kubectl" => "alekc",
        "oci" => "oracle",
        "postgresql" => "cyrilgdn",
        "rancher2" => "rancher",
        "restapi" => "mastercard",
        _ => "hashicorp",
    };
    format!("{namespace}/{name}")
}

#[derive(Debug, Clone)]
pub struct Release {
    pub name: String,
    pub version: Version,
}

/// `NAME` stands for each bundled version, `NAME=VERSION` for any one, and no selector for everything bundled.
pub fn select(selectors: &[String]) -> Result<Vec<Release>> {
    let mut chosen: Vec<(&str, &str)> = if selectors.is_empty() { RELEASES.to_vec() } else { Vec::new() };
    for selector in selectors {
        match selector.split_once('=') {
            Some(exact) => chosen.push(exact),
            None if RELEASES.iter().any(|(name, _)| name == selector) => {
                chosen.extend(RELEASES.iter().filter(|(name, _)| name == selector));
            }
            None => bail!("{selector} is not bundled: name a version, as in {selector}=1.2.3"),
        }
    }
    let release = |(name, version): (&str, &str)| {
        let version = version.parse().with_context(|| format!("{version:?} is not a version of the form 1.2.3"))?;
        Ok(Release { name: name.to_owned(), version })
    };
    chosen.into_iter().map(release).collect()
}

impl Release {
    pub fn is_built_in(&self) -> bool {
        self.name == "terraform"
    }

    pub fn source(&self) -> String {
        source_of(&self.name)
    }

    /// Installs it on first use.
    pub fn binary(&self) -> Result<PathBuf> {
        Ok(foreplan_toolbox::provider(&self.name, &self.version.to_string())?)
    }

    /// The Terraform that reads its schema, installed on first use.
    pub fn terraform(&self) -> Result<PathBuf> {
        let version = if self.is_built_in() { self.version.to_string() } else { TERRAFORM.to_owned() };
        Ok(foreplan_toolbox::terraform(&version)?)
    }

    pub fn file_in(&self, folder: &Path) -> PathBuf {
        folder.join(format!("{}_{}.bin", self.source().replace('/', "_"), self.version))
    }

    pub fn load_from(&self, folder: &Path) -> Result<Provider> {
        let file = self.file_in(folder);
        let open = || Ok::<_, anyhow::Error>(Provider::from_bytes(std::fs::read(&file)?)?);
        open().with_context(|| format!("cannot open {}", file.display()))
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.name, self.version)
    }
}
