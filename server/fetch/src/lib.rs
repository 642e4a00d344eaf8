//! Downloads remote modules into a [`ModuleCache`], and the binaries of providers. This is the only crate that opens a connection.
//!
//! A source is untrusted. `address` accepts only known forms. `git` allows no injected option or helper protocol,
//! `archive` writes nothing outside its folder or over the size limit, and `http` sends credentials only to their own origin.

mod address;
mod archive;
mod cache;
mod cli_config;
mod digest;
mod documentation;
mod git;
mod http;
mod limits;
mod memo;
mod netrc;
mod providers;
mod proxy;
mod registry;
mod retry;
mod services;

use std::path::PathBuf;
use std::sync::Mutex;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use foreplan_analysis::{ModuleCache, Package, PackageUse};

use address::{RegistryModule, SourceAddress};
use cache::Cache;
pub use documentation::{DocumentationClient, PageAddress, PageIndex, is_public_provider};
use http::HttpClient;
use limits::SizeLimit;
use memo::SharedResults;
pub use providers::{ProviderBinary, ProviderInstaller, ProviderRequest};
use registry::RegistryClients;

const PARALLEL_DOWNLOADS: usize = 8;
/// How many times one address may forward to another.
const MAX_FORWARDS: usize = 5;

pub struct Fetcher {
    cache: Cache,
    client: HttpClient,
    registries: RegistryClients,
    timeout: Duration,
    /// Several constraints may choose one version.
    releases: SharedResults<Package, PathBuf>,
}

impl Fetcher {
    /// Reads the engines' CLI configuration and tokens, and opens no connection yet. `timeout` holds for each request
    /// and each run of git.
    pub fn new(cache: ModuleCache, timeout: Duration) -> Result<Fetcher> {
        let registries = RegistryClients::read()?;
        Ok(Fetcher {
            cache: Cache::open(cache)?,
            client: HttpClient::new(timeout),
            registries,
            timeout,
            releases: SharedResults::default(),
        })
    }

    /// Downloads each package, even if it is in the cache. `on_done` receives the reason for a failure, which contains
    /// no secret.
    pub fn fetch(&self, packages: &[(Package, PackageUse)], on_done: impl Fn(&Package, Result<(), String>) + Sync) {
        in_parallel(packages, |(package, used)| {
            on_done(package, self.fetch_one(package, used).map_err(|error| format!("{error:#}")));
        });
    }

    fn fetch_one(&self, package: &Package, used: &PackageUse) -> Result<()> {
        let folder = match SourceAddress::parse(&package.address, used.engine)? {
            SourceAddress::Registry(module) => self.release_of(&module, package.version.as_deref(), used)?,
            _ if package.version.is_some() => bail!("only a module from a registry can have a `version`"),
            _ => self.download(&package.address, used, MAX_FORWARDS)?,
        };
        self.cache.record(package, &folder)
    }

    /// A release never changes, so it is downloaded once.
    fn release_of(&self, module: &RegistryModule, constraint: Option<&str>, used: &PackageUse) -> Result<PathBuf> {
        let registries = self.registries.of(used);
        let version = registries.newest(&self.client, module, constraint)?;
        let (release, _) = Package::named_by(&module.to_string(), Some(&version));
        self.releases.get(&release, || {
            if let Some(folder) = self.cache.recorded(&release) {
                return Ok(folder);
            }
            let location = registries.location(&self.client, module, &version)?;
            let folder = self.download(&location, used, MAX_FORWARDS)?;
            self.cache.record(&release, &folder).map(|()| folder)
        })
    }

    /// Downloads a source, and returns its folder in the cache.
    fn download(&self, source: &str, used: &PackageUse, forwards: usize) -> Result<PathBuf> {
        let (package, inside) = Package::named_by(source, None);
        let scratch = self.cache.scratch()?;
        let files = scratch.path().join("files");
        let top = match SourceAddress::parse(&package.address, used.engine)? {
            SourceAddress::Registry(_) => bail!("the server returned a registry address instead of a download address"),
            SourceAddress::Git(repository) => {
                let commit = git::check_out(&repository, &files, &used.root, self.timeout)?;
                cache::folder_in(&self.cache.keep(&files, &repository.name, &commit)?, &repository.folder)?
            }
            SourceAddress::Archive(url, format) => {
                let archive = scratch.path().join("archive");
                let digest = self.client.save(&url, &archive, SizeLimit::MODULE, &|_, _| {})?;
                archive::unpack(&archive, format, &files, SizeLimit::MODULE)
                    .context("the archive cannot be unpacked")?;
                self.cache.keep(&files, &address::short_name(url.path()), &digest)?
            }
            SourceAddress::Forwarder(url) => {
                ensure!(forwards > 0, "the address is forwarded too many times");
                self.download(&self.client.source_behind(&url)?, used, forwards - 1)?
            }
        };
        cache::folder_in(&top, inside)
    }
}

fn in_parallel<T: Sync>(items: &[T], download: impl Fn(&T) + Sync) {
    let queue = Mutex::new(items.iter());
    let next = || queue.lock().ok()?.next();
    thread::scope(|scope| {
        for _ in 0..PARALLEL_DOWNLOADS.min(items.len()) {
            scope.spawn(|| std::iter::from_fn(next).for_each(&download));
        }
    });
}
