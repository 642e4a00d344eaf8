//! The provider registry protocol.

use anyhow::{Context, Result, ensure};
use semver::Version;

use super::hashes;
use super::release::{ProviderAddress, Release, platform};
use super::source::{Offer, PackageLocation, Source, link, parse_version};
use crate::http::{HttpClient, Page};
use crate::services::Services;

pub struct Registry<'a> {
    pub client: &'a HttpClient,
    pub services: &'a Services,
    pub host: &'a str,
}

impl Registry<'_> {
    fn get(&self, address: &ProviderAddress, rest: &str) -> Result<Option<Page>> {
        let service = self.services.of(self.client, self.host)?;
        let url = service.base.join(&format!("{}/{}/{rest}", address.namespace, address.name))?;
        self.client.optional_page(&url, service.credentials())
    }
}

impl Source for Registry<'_> {
    fn name(&self) -> String {
        format!("the registry {}", self.host)
    }

    fn versions(&self, address: &ProviderAddress) -> Result<Vec<Version>> {
        let Some(page) = self.get(address, "versions")? else { return Ok(Vec::new()) };
        let listing = page.json()?;
        let versions = listing["versions"].as_array().into_iter().flatten();
        Ok(versions.filter_map(|it| parse_version(it["version"].as_str()?)).collect())
    }

    fn offer(&self, release: &Release) -> Result<Option<Offer>> {
        let path = format!("{}/download/{}", release.version, platform().replacen('_', "/", 1));
        let Some(page) = self.get(&release.address, &path)? else { return Ok(None) };
        let package = page.json()?;
        let url = link(&page.url, package["download_url"].as_str())?;
        let sha256 = package["shasum"].as_str().context("it returned no checksum")?.to_ascii_lowercase();
        if let Some(list) = package["shasums_url"].as_str().filter(|it| !it.is_empty()) {
            let list = link(&page.url, Some(list))?;
            let list = self.client.page(&list, self.client.netrc_credentials(&list))?;
            let listed = checksum_in(&list.text(), package["filename"].as_str().unwrap_or_default());
            ensure!(
                listed.as_ref() == Some(&sha256),
                "its checksum of the package does not match the SHA256SUMS file of the release, so one of them may \
                 have been tampered with"
            );
        }
        Ok(Some(Offer { location: PackageLocation::Download(url), hashes: vec![hashes::of_archive_file(&sha256)] }))
    }
}

/// Finds the hash of a file in the output of `sha256sum`.
fn checksum_in(list: &str, file: &str) -> Option<String> {
    let mut lines = list.lines().filter_map(|line| line.split_once(char::is_whitespace));
    lines.find(|(_, name)| name.trim().trim_start_matches('*') == file).map(|(hash, _)| hash.to_ascii_lowercase())
}
