//! Writes to the cache. Everything is created in a scratch folder and renamed into place, a package before its record.
//! A killed run therefore leaves nothing incomplete, and runs can overlap without a lock.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use foreplan_analysis::{ModuleCache, Package, matching_folders, relative_path};
use tempfile::TempDir;
use walkdir::WalkDir;

use crate::limits::SizeLimit;

/// A scratch folder this old belongs to a run that was killed.
pub const ABANDONED_AFTER: Duration = Duration::from_secs(24 * 60 * 60);

pub struct Cache {
    layout: ModuleCache,
    scratch: PathBuf,
}

impl Cache {
    pub fn open(layout: ModuleCache) -> Result<Cache> {
        let scratch = layout.folder().join("scratch");
        for folder in [&scratch, &layout.packages(), &layout.records()] {
            fs::create_dir_all(folder).with_context(|| format!("cannot write {}", folder.display()))?;
        }
        remove_older_than(&scratch, ABANDONED_AFTER);
        Ok(Cache { layout, scratch })
    }

    pub fn scratch(&self) -> Result<TempDir> {
        TempDir::new_in(&self.scratch).context("cannot write to the cache")
    }

    /// Moves a package into the cache. `digest` identifies its content, so an existing folder has the same files.
    pub fn keep(&self, files: &Path, name: &str, digest: &str) -> Result<PathBuf> {
        confine(files)?;
        let folder = self.layout.packages().join(format!("{name}-{digest:.20}"));
        fs::rename(files, &folder).or_else(|error| if folder.is_dir() { Ok(()) } else { Err(error) })?;
        Ok(folder)
    }

    pub fn record(&self, package: &Package, folder: &Path) -> Result<()> {
        let scratch = self.scratch()?;
        let record = scratch.path().join("record");
        fs::write(&record, format!("{}\n", relative_path(&self.layout.packages(), folder)))?;
        Ok(fs::rename(record, self.layout.record_of(package))?)
    }

    pub fn recorded(&self, package: &Package) -> Option<PathBuf> {
        let record = fs::read_to_string(self.layout.record_of(package)).ok()?;
        Some(self.layout.packages().join(record.strip_suffix('\n')?)).filter(|folder| folder.is_dir())
    }
}

/// Removes the files and folders in `folder` that were last modified at least `limit` ago.
pub fn remove_older_than(folder: &Path, limit: Duration) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let Ok(metadata) = entry.metadata() else { continue };
        if metadata.modified().is_ok_and(|time| time.elapsed().unwrap_or_default() >= limit) {
            let _ = if metadata.is_dir() { fs::remove_dir_all(entry.path()) } else { fs::remove_file(entry.path()) };
        }
    }
}

/// Removes the links that lead out of a folder, through which a check would read the user's other files.
fn confine(folder: &Path) -> Result<()> {
    let (top, mut bytes) = (fs::canonicalize(folder)?, 0);
    for (count, entry) in WalkDir::new(folder).into_iter().enumerate() {
        let entry = entry?;
        bytes += entry.metadata()?.len();
        SizeLimit::MODULE.check(bytes, count)?;
        if entry.path_is_symlink() && !fs::canonicalize(entry.path()).is_ok_and(|target| target.starts_with(&top)) {
            fs::remove_file(entry.path())?;
        }
    }
    Ok(())
}

/// Resolves a subfolder of a package. It may have wildcards, but must match exactly one folder.
pub fn folder_in(package: &Path, inside: &str) -> Result<PathBuf> {
    let is_outside = |name: &str| name == ".." || name.contains(['\\', ':']);
    ensure!(!inside.split('/').any(is_outside), "the subfolder in the address is outside the package");
    let subfolders = |folder: &Path| {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        entries.filter(|entry| entry.path().is_dir()).filter_map(|entry| entry.file_name().into_string().ok()).collect()
    };
    let mut folders = matching_folders(package, inside, subfolders);
    ensure!(folders.len() < 2, "`{inside}` matches more than one folder of the package");
    folders.pop().with_context(|| format!("the package has no folder `{inside}`"))
}
