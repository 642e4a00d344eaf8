//! The provider schemas that the user added, one file each in the user's cache folder.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use anyhow::Context;
use foreplan_schemas::Provider;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::write::{self, Replacement};

use crate::cache;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.');

/// What was read of each file, by its path and the time of its last change.
type Opened = BTreeMap<(PathBuf, Option<SystemTime>), Option<&'static Provider>>;

/// Returns the added schemas, reading each file once. A file that cannot be read gets a warning on standard error.
pub fn providers() -> Vec<&'static Provider> {
    static OPENED: Mutex<Opened> = Mutex::new(BTreeMap::new());
    let entries = cache::schemas().and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten().flatten();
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

pub fn save(provider: &Provider) -> anyhow::Result<PathBuf> {
    let folder = cache::schemas().context(cache::MISSING)?;
    let path = folder.join(format!("{}_{}.bin", utf8_percent_encode(provider.source(), ESCAPED), provider.version()));
    fs::create_dir_all(&folder).with_context(|| format!("cannot write {}", path.display()))?;
    write::all(&[Replacement { path: &path, expected: None, content: provider.as_bytes() }])?;
    Ok(path)
}
