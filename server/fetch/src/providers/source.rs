//! What all sources of providers have in common.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use semver::Version;
use url::Url;

use super::release::{ProviderAddress, Release};

/// A mirror or a registry.
pub trait Source {
    /// Names the source in a message.
    fn name(&self) -> String;

    /// Lists the versions of a provider. The list is empty if the source does not have the provider.
    fn versions(&self, address: &ProviderAddress) -> Result<Vec<Version>>;

    /// Returns `None` if the source does not have the release for this platform.
    fn offer(&self, release: &Release) -> Result<Option<Offer>>;
}

/// A package that a source has.
pub struct Offer {
    pub location: PackageLocation,
    /// The hashes that the source gives for it.
    pub hashes: Vec<String>,
}

pub enum PackageLocation {
    Folder(PathBuf),
    Archive(PathBuf),
    Download(Url),
}

pub fn parse_version(text: &str) -> Option<Version> {
    Version::parse(text.trim_start_matches('v')).ok()
}

/// Resolves a link, which may be relative to the page that has it.
pub fn link(page: &Url, target: Option<&str>) -> Result<Url> {
    let url = target.and_then(|target| page.join(target).ok()).context("it returned no valid download address")?;
    ensure!(matches!(url.scheme(), "https" | "http"), "it returned a download address that is not HTTP or HTTPS");
    Ok(url)
}
