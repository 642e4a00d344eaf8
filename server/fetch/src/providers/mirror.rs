//! Mirrors of providers, on disk and on the network.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use semver::Version;
use serde_json::Value;
use url::Url;

use super::release::{ProviderAddress, Release, platform};
use super::source::{Offer, PackageLocation, Source, link, parse_version};
use crate::cli_config::CliConfig;
use crate::http::{HttpClient, Page, host_of};
use crate::proxy::is_loopback;
use crate::services::Service;

pub struct FilesystemMirror(pub PathBuf);

impl Source for FilesystemMirror {
    fn name(&self) -> String {
        format!("the mirror {}", self.0.display())
    }

    fn versions(&self, address: &ProviderAddress) -> Result<Vec<Version>> {
        Ok(versions_in(&self.0, address))
    }

    fn offer(&self, release: &Release) -> Result<Option<Offer>> {
        let (folder, archive) = (release.unpacked_in(&self.0), release.packed_in(&self.0));
        if folder.is_dir() {
            return Ok(Some(Offer { location: PackageLocation::Folder(folder), hashes: Vec::new() }));
        }
        // `terraform providers mirror` writes the index files of a network mirror beside the archives.
        let index = fs::read(archive.with_file_name(format!("{}.json", release.version))).unwrap_or_default();
        let hashes = hashes_in(&serde_json::from_slice(&index).unwrap_or_default());
        Ok(archive.is_file().then_some(Offer { location: PackageLocation::Archive(archive), hashes }))
    }
}

/// Lists the versions of a provider that a folder has in either layout, for any platform.
pub fn versions_in(mirror: &Path, address: &ProviderAddress) -> Vec<Version> {
    let prefix = address.file_prefix() + "_";
    let version_of = |entry: fs::DirEntry| {
        let name = entry.file_name().into_string().ok()?;
        match name.strip_prefix(&prefix) {
            Some(rest) => parse_version(rest.strip_suffix(".zip")?.split('_').next()?),
            None => parse_version(&name).filter(|_| entry.path().is_dir()),
        }
    };
    fs::read_dir(address.folder_in(mirror)).into_iter().flatten().flatten().filter_map(version_of).collect()
}

pub struct NetworkMirror<'a> {
    client: &'a HttpClient,
    service: Service,
}

impl<'a> NetworkMirror<'a> {
    pub fn new(url: &str, client: &'a HttpClient, config: &CliConfig) -> Result<NetworkMirror<'a>> {
        let base = Url::parse(&format!("{}/", url.trim_end_matches('/')));
        let base = base.context("the `url` of a `network_mirror` in the CLI configuration is not valid")?;
        ensure!(
            base.scheme() == "https" || base.scheme() == "http" && is_loopback(&base),
            "the `url` of a `network_mirror` in the CLI configuration must start with `https://`"
        );
        Ok(NetworkMirror { client, service: Service { token: config.token_for(&base).cloned(), base } })
    }

    fn get(&self, address: &ProviderAddress, file: &str) -> Result<Option<Page>> {
        // Without `./`, a host with a port would be read as the scheme of a URL.
        self.client.optional_page(&self.service.base.join(&format!("./{address}/{file}"))?, self.service.credentials())
    }
}

impl Source for NetworkMirror<'_> {
    fn name(&self) -> String {
        format!("the mirror {}", host_of(&self.service.base))
    }

    fn versions(&self, address: &ProviderAddress) -> Result<Vec<Version>> {
        let Some(page) = self.get(address, "index.json")? else { return Ok(Vec::new()) };
        let index = page.json()?;
        Ok(index["versions"].as_object().into_iter().flatten().filter_map(|(it, _)| parse_version(it)).collect())
    }

    fn offer(&self, release: &Release) -> Result<Option<Offer>> {
        let Some(page) = self.get(&release.address, &format!("{}.json", release.version))? else { return Ok(None) };
        let index = page.json()?;
        let Some(archive) = index["archives"].get(platform()) else { return Ok(None) };
        let location = PackageLocation::Download(link(&page.url, archive["url"].as_str())?);
        Ok(Some(Offer { location, hashes: hashes_in(&index) }))
    }
}

/// The hashes that the index of a version has for this platform.
fn hashes_in(index: &Value) -> Vec<String> {
    let hashes = index["archives"][platform()]["hashes"].as_array().into_iter().flatten();
    hashes.filter_map(Value::as_str).map(String::from).collect()
}
