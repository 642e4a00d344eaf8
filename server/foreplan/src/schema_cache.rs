//! The provider schemas that the user added, one file each in the user's cache folder.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::Context;
use foreplan_schemas::Provider;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::write::{self, Replacement};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.');

fn folder() -> Option<PathBuf> {
    let chosen = std::env::var_os("FOREPLAN_CACHE_DIR").filter(|folder| !folder.is_empty()).map(PathBuf::from);
    Some(chosen.or_else(|| Some(dirs::cache_dir()?.join("foreplan")))?.join("schemas"))
}

/// Read once. A file that cannot be opened is named on standard error, and left as it is.
pub fn providers() -> &'static [Provider] {
    static PROVIDERS: OnceLock<Vec<Provider>> = OnceLock::new();
    PROVIDERS.get_or_init(|| {
        let entries = folder().and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten().flatten();
        let mut paths: Vec<PathBuf> =
            entries.map(|entry| entry.path()).filter(|path| path.extension().is_some_and(|it| it == "bin")).collect();
        paths.sort();
        let complain =
            |path: &Path, error| crate::terminal::note(&format!("warning: {} is not used: {error:#}", path.display()));
        paths.iter().filter_map(|path| open(path).map_err(|error| complain(path, error)).ok()).collect()
    })
}

fn open(path: &Path) -> anyhow::Result<Provider> {
    Ok(Provider::from_bytes(fs::read(path)?)?)
}

pub fn save(provider: &Provider) -> anyhow::Result<PathBuf> {
    let folder = folder().context("there is no cache folder: set FOREPLAN_CACHE_DIR")?;
    let path = folder.join(format!("{}_{}.bin", utf8_percent_encode(provider.source(), ESCAPED), provider.version()));
    fs::create_dir_all(&folder).with_context(|| format!("cannot write {}", path.display()))?;
    write::all(&[Replacement { path: &path, expected: None, content: provider.as_bytes() }])?;
    Ok(path)
}
