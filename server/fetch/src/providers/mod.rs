//! Gets the binary of a provider from the places that `terraform init` uses, and verifies it. Nothing here runs it.

mod cache;
mod config;
mod hashes;
mod mirror;
mod package;
mod registry;
mod release;
mod source;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use foreplan_analysis::ProviderNeed;
use foreplan_schemas::quirks::VersionRange;
use foreplan_value::Engine;
use semver::Version;

use crate::cli_config::CliConfig;
use crate::digest::sha256_of;
use crate::http::{DownloadProgress, HttpClient};
use crate::limits::SizeLimit;
use crate::services::{ServiceKind, Services};
use cache::{ArchiveCache, Scratch};
pub use config::InstallationConfig;
use config::Method;
use mirror::{FilesystemMirror, NetworkMirror};
use package::Expected;
use registry::Registry;
pub use release::ProviderAddress;
use release::{Release, platform};
use source::{Offer, PackageLocation, Source};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ProviderRequest {
    /// As the lock file or `required_providers` writes it. The host is optional.
    pub address: String,
    /// The version that a setting, the lock file or an exact constraint names.
    pub version: Option<Version>,
    pub allowed: VersionRange,
    /// The hashes that the lock file has for `version`.
    pub hashes: Vec<String>,
    pub engine: Engine,
    /// The `.terraform` folders in which `init` may have installed it. The parent of a folder with exactly that name is
    /// taken as a working folder of the engine, which may have a mirror in `terraform.d/plugins`.
    pub data_folders: Vec<PathBuf>,
}

impl From<ProviderNeed> for ProviderRequest {
    fn from(need: ProviderNeed) -> ProviderRequest {
        let ProviderNeed { source: _, address, version, allowed, hashes, engine, data_folders } = need;
        ProviderRequest { address, version, allowed, hashes, engine, data_folders }
    }
}

/// An executable, which may be removed when this is dropped.
#[derive(Debug)]
pub struct ProviderBinary {
    path: PathBuf,
    warnings: Vec<String>,
    _scratch: Option<Scratch>,
}

impl ProviderBinary {
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// What the user should know: that a local copy was refused, or that there was no checksum to verify it against.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

/// Errors do not name the provider, and contain no secret.
pub struct ProviderInstaller {
    cache: ArchiveCache,
    client: HttpClient,
    terraform: Services,
    opentofu: Services,
}

impl ProviderInstaller {
    /// Reads the engines' CLI configuration, and opens no connection yet. Downloads are kept in `cache_folder/providers`.
    /// `timeout` is how long a server may send nothing.
    pub fn new(cache_folder: PathBuf, timeout: Duration) -> Result<ProviderInstaller> {
        let services = |engine| -> Result<Services> {
            Ok(Services::new(CliConfig { terragrunt_token: None, ..CliConfig::read(engine)? }, ServiceKind::Providers))
        };
        Ok(ProviderInstaller {
            cache: ArchiveCache::open(&cache_folder.join("providers"))?,
            client: HttpClient::for_large_files(timeout),
            terraform: services(Engine::Terraform)?,
            opentofu: services(Engine::OpenTofu)?,
        })
    }

    /// Returns the pinned version without any request, or else the newest allowed release, as `init` does.
    pub fn version_of(&self, request: &ProviderRequest) -> Result<Version> {
        if let Some(version) = &request.version {
            return Ok(version.clone());
        }
        let address = ProviderAddress::parse(&request.address, request.engine)?;
        let sources = self.sources(request, &address)?;
        let mut versions = Vec::new();
        for source in &sources {
            versions.extend(source.versions(&address).with_context(|| cannot_use(&**source))?);
        }
        ensure!(!versions.is_empty(), "it was not found in {}", names_of(&sources));
        let newest = versions.into_iter().filter(|it| it.pre.is_empty() && request.allowed.allows(it)).max();
        newest.with_context(|| format!("no release in {} matches the version constraints", names_of(&sources)))
    }

    /// Returns a verified executable, from a local copy if there is one. `progress` is called only for a download.
    pub fn binary(
        &self,
        request: &ProviderRequest,
        version: &Version,
        progress: &(dyn Fn(u64, Option<u64>) + Sync),
    ) -> Result<ProviderBinary> {
        let release = Release { address: ProviderAddress::parse(&request.address, request.engine)?, version };
        let mut refused = Vec::new();
        for folder in self.installation_folders(request) {
            let copy = release.unpacked_in(&folder);
            if !copy.is_dir() {
                continue;
            }
            match open_installed(&copy, &release, &request.hashes) {
                Ok(path) => return Ok(ProviderBinary { path, warnings: reasons(&refused), _scratch: None }),
                Err(error) => refused.push(RefusedCopy { folder: copy, place: folder, reason: format!("{error:#}") }),
            }
        }
        let mut removed = Vec::new();
        let found = match self.cached(&release, &request.hashes, &mut removed)? {
            Some(binary) => Ok(binary),
            None => self.install(request, &release, progress),
        };
        match found {
            Ok(mut binary) => {
                // A copy that the lock file could not confirm is not suspicious if it has the verified content.
                refused.retain(|copy| !request.hashes.is_empty() && copy.differs_from(&binary));
                // The lock file has proved to cover this platform, so the advice to extend it does not apply.
                refused.iter_mut().for_each(|copy| copy.reason = package::NOT_LOCKED.into());
                binary.warnings.extend([reasons(&refused), removed].concat());
                Ok(binary)
            }
            Err(error) => Err(anyhow!([reasons(&refused), removed, vec![format!("{error:#}")]].concat().join("; "))),
        }
    }

    fn services(&self, request: &ProviderRequest) -> &Services {
        if request.engine == Engine::OpenTofu { &self.opentofu } else { &self.terraform }
    }

    /// Lists the folders that `init` installs providers in.
    fn installation_folders(&self, request: &ProviderRequest) -> Vec<PathBuf> {
        let folders = request.data_folders.iter().map(|folder| folder.join("providers"));
        folders.chain(self.services(request).config.providers.plugin_cache()).collect()
    }

    /// Opens an earlier download. One that has changed on disk is removed, and `warnings` says so.
    fn cached(
        &self,
        release: &Release,
        locked: &[String],
        warnings: &mut Vec<String>,
    ) -> Result<Option<ProviderBinary>> {
        for (archive, sha256) in self.cache.archives_of(release) {
            // Another run may have just removed it.
            let Ok(actual) = sha256_of(&archive) else { continue };
            if actual != sha256 {
                warnings.push(
                    "an earlier download was removed from the cache, because it no longer matches its checksum".into(),
                );
                let _ = fs::remove_file(&archive);
                continue;
            }
            let expected = Expected { locked, published: &[] };
            if let Ok(binary) = unpack(&archive, &sha256, release, &expected, self.cache.scratch()?) {
                self.cache.mark_as_used(&archive);
                return Ok(Some(binary));
            }
        }
        Ok(None)
    }

    /// Uses the first mirror or registry that has the release. If its package is refused, no other source is tried.
    fn install(
        &self,
        request: &ProviderRequest,
        release: &Release,
        progress: DownloadProgress,
    ) -> Result<ProviderBinary> {
        let sources = self.sources(request, &release.address)?;
        for source in &sources {
            if let Some(offer) = source.offer(release).with_context(|| cannot_use(&**source))? {
                return self.accept(offer, &source.name(), release, &request.hashes, progress);
            }
        }
        bail!("version {} for {} was not found in {}", release.version, platform(), names_of(&sources))
    }

    fn accept(
        &self,
        offer: Offer,
        source: &str,
        release: &Release,
        locked: &[String],
        progress: DownloadProgress,
    ) -> Result<ProviderBinary> {
        let expected = Expected { locked, published: &offer.hashes };
        let refusal = || format!("the package from {source} was refused");
        let mut binary = match &offer.location {
            PackageLocation::Folder(folder) => {
                let path = package::open_folder(folder, &release.address, &expected).with_context(refusal)?;
                ProviderBinary { path, warnings: Vec::new(), _scratch: None }
            }
            PackageLocation::Archive(archive) => {
                let sha256 = sha256_of(archive).with_context(|| format!("cannot read {}", archive.display()))?;
                unpack(archive, &sha256, release, &expected, self.cache.scratch()?).with_context(refusal)?
            }
            PackageLocation::Download(url) => {
                let scratch = self.cache.scratch()?;
                let archive = scratch.path().join("archive");
                let sha256 = self.client.save(url, &archive, SizeLimit::PROVIDER, progress)?;
                let binary = unpack(&archive, &sha256, release, &expected, scratch).with_context(refusal)?;
                self.cache.keep(&archive, release, &sha256)?;
                binary
            }
        };
        if expected.is_empty() {
            let warning =
                format!("the package was not verified, because neither a lock file nor {source} has its checksum");
            binary.warnings.push(warning);
        }
        Ok(binary)
    }

    fn sources<'a>(
        &'a self,
        request: &ProviderRequest,
        address: &'a ProviderAddress,
    ) -> Result<Vec<Box<dyn Source + 'a>>> {
        let (client, services) = (&self.client, self.services(request));
        let methods = services.config.providers.methods_for(address, request.engine, &request.data_folders);
        ensure!(!methods.is_empty(), "no method in `provider_installation` of the CLI configuration includes it");
        let mut sources: Vec<Box<dyn Source>> = Vec::new();
        for method in methods {
            match method {
                Method::FilesystemMirror(folder) => sources.push(Box::new(FilesystemMirror(folder))),
                Method::NetworkMirror(url) => {
                    sources.push(Box::new(NetworkMirror::new(&url, client, &services.config)?))
                }
                Method::Direct => sources.push(Box::new(Registry { client, services, host: &address.host })),
                Method::OciMirror => {}
            }
        }
        ensure!(!sources.is_empty(), "Foreplan cannot download from an `oci_mirror`; run `tofu init` first");
        Ok(sources)
    }
}

/// A copy in a data folder or in the plugin cache that could not be verified.
struct RefusedCopy {
    /// The folder of the release.
    folder: PathBuf,
    /// The folder of all installed providers, which a message names.
    place: PathBuf,
    reason: String,
}

impl RefusedCopy {
    fn differs_from(&self, binary: &ProviderBinary) -> bool {
        let verified = binary.path.parent().and_then(|folder| hashes::of_folder(folder).ok());
        hashes::of_folder(&self.folder).ok() != verified
    }
}

fn reasons(refused: &[RefusedCopy]) -> Vec<String> {
    refused.iter().map(|copy| format!("the copy in {} was not used: {}", copy.place.display(), copy.reason)).collect()
}

/// Registries publish only the hashes of archives, so only a lock file can verify an installed copy.
fn open_installed(copy: &Path, release: &Release, locked: &[String]) -> Result<PathBuf> {
    ensure!(!locked.is_empty(), "no lock file has a checksum to verify it against");
    package::open_folder(copy, &release.address, &Expected { locked, published: &[] })
}

fn unpack(
    archive: &Path,
    sha256: &str,
    release: &Release,
    expected: &Expected,
    scratch: Scratch,
) -> Result<ProviderBinary> {
    let path = package::open_archive(archive, sha256, &scratch.path().join("files"), &release.address, expected)?;
    Ok(ProviderBinary { path, warnings: Vec::new(), _scratch: Some(scratch) })
}

fn cannot_use(source: &dyn Source) -> String {
    format!("cannot use {}", source.name())
}

fn names_of(sources: &[Box<dyn Source + '_>]) -> String {
    sources.iter().map(|source| source.name()).collect::<Vec<_>>().join(" or ")
}
