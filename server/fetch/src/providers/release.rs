//! The address of a provider, and the names of its files.

use std::env::consts;
use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use foreplan_value::Engine;
use semver::Version;

use crate::address::{default_registry, host_key, is_made_of};

/// In lower case. Each part is safe as a file name and as a segment of a URL.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ProviderAddress {
    pub host: String,
    pub namespace: String,
    pub name: String,
}

impl ProviderAddress {
    pub fn parse(written: &str, engine: Engine) -> Result<ProviderAddress> {
        const INVALID: &str =
            "the provider's address is not valid; it must have the form `HOST/NAMESPACE/NAME` or `NAMESPACE/NAME`";
        let written = written.to_ascii_lowercase();
        let (host, namespace, name) = match written.split('/').collect::<Vec<_>>()[..] {
            [name] => (default_registry(engine), "hashicorp", name),
            [namespace, name] => (default_registry(engine), namespace, name),
            [host, namespace, name] => (host, namespace, name),
            _ => bail!(INVALID),
        };
        ensure!(is_made_of(host, ".-:") && is_made_of(namespace, "-_") && is_made_of(name, "-_"), INVALID);
        Ok(ProviderAddress { host: host_key(host), namespace: namespace.into(), name: name.into() })
    }

    /// The folder of the provider in a mirror or a plugin cache.
    pub fn folder_in(&self, top: &Path) -> PathBuf {
        top.join(&self.host).join(&self.namespace).join(&self.name)
    }

    /// How the names of its executable and its archives start.
    pub fn file_prefix(&self) -> String {
        format!("terraform-provider-{}", self.name)
    }
}

impl fmt::Display for ProviderAddress {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}/{}", self.host, self.namespace, self.name)
    }
}

/// One version of a provider, built for this machine.
pub struct Release<'a> {
    pub address: ProviderAddress,
    pub version: &'a Version,
}

impl Release<'_> {
    /// Its folder in a mirror or a plugin cache that has the unpacked layout.
    pub fn unpacked_in(&self, top: &Path) -> PathBuf {
        self.address.folder_in(top).join(self.version.to_string()).join(platform())
    }

    /// Its archive in a mirror that has the packed layout.
    pub fn packed_in(&self, top: &Path) -> PathBuf {
        self.address.folder_in(top).join(format!("{}_{}_{}.zip", self.address.file_prefix(), self.version, platform()))
    }
}

/// The operating system and the architecture of this machine by their names in Go, such as `linux_amd64`.
pub fn platform() -> String {
    let system = if consts::OS == "macos" { "darwin" } else { consts::OS };
    let architecture = match consts::ARCH {
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        "x86" => "386",
        other => other,
    };
    format!("{system}_{architecture}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_completed_and_cannot_name_another_path() {
        let parse = |text, engine| ProviderAddress::parse(text, engine).ok().map(|it| it.to_string());
        assert_eq!(parse("aws", Engine::Terraform).unwrap(), "registry.terraform.io/hashicorp/aws");
        assert_eq!(parse("DataDog/datadog", Engine::OpenTofu).unwrap(), "registry.opentofu.org/datadog/datadog");
        assert_eq!(parse("Example.test:443/a/b", Engine::OpenTofu).unwrap(), "example.test/a/b");
        for text in ["", "../a/b", "a/..", "a/b/c/d", "user@host.test/a/b", "a/b?c", "a\\b/c", "/a/b"] {
            assert_eq!(parse(text, Engine::Terraform), None, "{text}");
        }
    }
}
