//! The provider schemas that the user added, one file each, in the user's cache folder or in a repository.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use anyhow::Context;
use foreplan_schemas::Provider;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use semver::Version;

use crate::write::{self, Replacement};

use crate::cache;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.');

/// What was read of each file, by its path and the time of its last change.
type Opened = BTreeMap<(PathBuf, Option<SystemTime>), Option<&'static Provider>>;

/// Where a repository keeps the schemas that it shares.
const SHARED_FOLDER: &str = ".foreplan/schemas";

/// Returns the added schemas that apply to these folders, reading each file once. A file that cannot be read gets a
/// warning on standard error.
pub fn providers(folders: &[PathBuf]) -> Vec<&'static Provider> {
    let shared: BTreeSet<PathBuf> = folders.iter().filter_map(|folder| shared_folder(folder)).collect();
    let mut all: Vec<&Provider> = shared.into_iter().chain(cache::schemas()).flat_map(|it| providers_in(&it)).collect();
    // The repository's file comes first, so that everyone who checks it gets the same findings.
    let mut seen = BTreeSet::new();
    all.retain(|provider| seen.insert((provider.source(), provider.version())));
    all
}

/// The folder of shared schemas in this folder or above it, within its repository.
pub fn shared_folder(folder: &Path) -> Option<PathBuf> {
    let top = repository_of(folder).unwrap_or(folder);
    let within = folder.ancestors().take_while(|ancestor| ancestor.starts_with(top));
    within.map(|ancestor| ancestor.join(SHARED_FOLDER)).find(|shared| shared.is_dir())
}

fn repository_of(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|ancestor| ancestor.join(".git").exists())
}

/// Whether a change to this path can change the added schemas.
pub fn is_schema_path(path: &Path) -> bool {
    let is_schema_folder =
        |folder: &Path| folder.ends_with(SHARED_FOLDER) || Some(folder) == cache::schemas().as_deref();
    path.extension().is_some_and(|it| it == "bin") && path.parent().is_some_and(is_schema_folder)
        || path.ends_with(SHARED_FOLDER)
        || path.ends_with(".foreplan")
}

fn providers_in(folder: &Path) -> Vec<&'static Provider> {
    static OPENED: Mutex<Opened> = Mutex::new(BTreeMap::new());
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut files: Vec<_> = entries.map(|it| (it.path(), it.metadata().and_then(|it| it.modified()).ok())).collect();
    files.retain(|(path, _)| path.extension().is_some_and(|it| it == "bin"));
    files.sort();
    let read = |(path, _): &(PathBuf, _)| {
        let complain = |error| crate::terminal::note(&format!("warning: {} was ignored: {error:#}", path.display()));
        open(path).map_err(complain).ok().map(|provider| &*Box::leak(Box::new(provider)))
    };
    let mut opened = OPENED.lock().unwrap_or_else(PoisonError::into_inner);
    files.into_iter().filter_map(|file| *opened.entry(file).or_insert_with_key(read)).collect()
}

fn open(path: &Path) -> anyhow::Result<Provider> {
    Ok(Provider::from_bytes(fs::read(path)?)?)
}

/// The folder that new schemas are saved in.
pub struct Destination(pub PathBuf);

impl Destination {
    /// The shared folder of the first of `folders` if it has one or if `is_shared`, and otherwise the cache.
    pub fn for_folders(folders: &[PathBuf], is_shared: bool) -> anyhow::Result<Destination> {
        let first = folders.first();
        let new = || first.filter(|_| is_shared).map(|it| repository_of(it).unwrap_or(it).join(SHARED_FOLDER));
        let folder = first.and_then(|it| shared_folder(it)).or_else(new).or_else(cache::schemas);
        folder.context(cache::MISSING).map(Destination)
    }

    /// `source` is as in [`Provider::source`].
    fn path_of(&self, source: &str, version: &Version) -> PathBuf {
        self.0.join(format!("{}_{version}.bin", utf8_percent_encode(source, ESCAPED)))
    }

    /// `None` if the file is missing or damaged, and so has to be written again.
    pub fn load(&self, source: &str, version: &Version) -> Option<Provider> {
        open(&self.path_of(source, version)).ok()
    }

    pub fn save(&self, provider: &Provider) -> anyhow::Result<PathBuf> {
        let path = self.path_of(provider.source(), provider.version());
        fs::create_dir_all(&self.0).with_context(|| format!("cannot write {}", path.display()))?;
        write::all(&[Replacement { path: &path, expected: None, content: provider.as_bytes() }])?;
        Ok(path)
    }
}
