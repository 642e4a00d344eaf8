//! Keeps the archives that were downloaded and verified. An archive is about a fifth of the size of its binary, so each
//! run unpacks its own temporary copy. Another run can therefore remove an archive at any time after that.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};
use tempfile::TempDir;

use super::release::{Release, platform};
use crate::cache::{ABANDONED_AFTER, remove_older_than};

const MAX_BYTES: u64 = 2 << 30;
const UNUSED_FOR: Duration = Duration::from_secs(30 * 24 * 60 * 60);

pub struct ArchiveCache {
    archives: PathBuf,
    scratch: PathBuf,
    /// Each [`Scratch`] holds a shared lock on this file.
    lock: PathBuf,
}

/// A folder that is removed when this is dropped.
#[derive(Debug)]
pub struct Scratch {
    folder: TempDir,
    _lock: File,
}

impl Scratch {
    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

impl ArchiveCache {
    /// Opens the cache, and removes old archives and what killed runs left behind.
    pub fn open(folder: &Path) -> Result<ArchiveCache> {
        let [archives, scratch, lock] = ["archives", "scratch", "scratch.lock"].map(|name| folder.join(name));
        for folder in [&archives, &scratch] {
            fs::create_dir_all(folder).with_context(|| format!("cannot write {}", folder.display()))?;
        }
        let cache = ArchiveCache { archives, scratch, lock };
        let lock = cache.open_lock()?;
        let is_only_run = lock.try_lock().is_ok();
        remove_older_than(&cache.scratch, if is_only_run { Duration::ZERO } else { ABANDONED_AFTER });
        remove_older_than(&cache.archives, UNUSED_FOR);
        Ok(cache)
    }

    fn open_lock(&self) -> Result<File> {
        let file = File::options().read(true).write(true).create(true).truncate(false).open(&self.lock);
        file.with_context(|| format!("cannot write {}", self.lock.display()))
    }

    pub fn scratch(&self) -> Result<Scratch> {
        let lock = self.open_lock()?;
        // On a file system without locks, other runs cannot lock the file either, and remove only old folders.
        let _ = lock.lock_shared();
        Ok(Scratch { folder: TempDir::new_in(&self.scratch).context("cannot write to the cache")?, _lock: lock })
    }

    /// Lists the archives of a release, each with the SHA-256 hash that it had when it was downloaded. Mirrors may
    /// serve different archives for one release.
    pub fn archives_of(&self, release: &Release) -> Vec<(PathBuf, String)> {
        let prefix = prefix_of(release);
        let with_hash = |entry: fs::DirEntry| {
            let sha256 = entry.file_name().to_str()?.strip_prefix(&prefix)?.strip_suffix(".zip")?.to_owned();
            Some((entry.path(), sha256))
        };
        fs::read_dir(&self.archives).into_iter().flatten().flatten().filter_map(with_hash).collect()
    }

    pub fn mark_as_used(&self, archive: &Path) {
        let _ = File::options().write(true).open(archive).and_then(|file| file.set_modified(SystemTime::now()));
    }

    /// Moves a verified archive from a scratch folder into the cache.
    pub fn keep(&self, archive: &Path, release: &Release, sha256: &str) -> Result<()> {
        let target = self.archives.join(format!("{}{sha256}.zip", prefix_of(release)));
        fs::rename(archive, target).context("cannot write to the cache")?;
        shrink(&self.archives, MAX_BYTES);
        Ok(())
    }
}

fn prefix_of(release: &Release) -> String {
    let address = format!("{:x}", Sha256::digest(release.address.to_string()));
    format!("{}_{}_{}_{address:.32}_", release.address.name, release.version, platform())
}

/// Removes the files that were used least recently, until the rest fit in `limit` bytes. The newest one always stays.
fn shrink(folder: &Path, limit: u64) {
    let describe = |entry: fs::DirEntry| {
        let metadata = entry.metadata().ok()?;
        Some((metadata.modified().ok()?, metadata.len(), entry.path()))
    };
    let mut files: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().filter_map(describe).collect();
    files.sort();
    let mut total = 0;
    for (index, (_, size, file)) in files.iter().rev().enumerate() {
        total += size;
        if index > 0 && total > limit {
            let _ = fs::remove_file(file);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn write(folder: &Path, name: &str, days_ago: u32) {
        fs::write(folder.join(name), [0; 10]).unwrap();
        let time = SystemTime::now() - days_ago * Duration::from_secs(24 * 60 * 60);
        File::options().write(true).open(folder.join(name)).unwrap().set_modified(time).unwrap();
    }

    fn names_in(folder: &Path) -> Vec<String> {
        let entries = fs::read_dir(folder).unwrap();
        let mut names: Vec<String> = entries.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    #[test]
    fn archives_are_removed_by_age_and_then_by_size() {
        let top = TempDir::new().unwrap();
        let archives = ArchiveCache::open(top.path()).unwrap().archives;
        for (name, days_ago) in [("a", 31), ("b", 29), ("c", 2), ("d", 1)] {
            write(&archives, name, days_ago);
        }
        let cache = ArchiveCache::open(top.path()).unwrap();
        assert_eq!(names_in(&archives), ["b", "c", "d"]);
        cache.mark_as_used(&archives.join("b"));
        shrink(&archives, 25);
        assert_eq!(names_in(&archives), ["b", "d"]);
        shrink(&archives, 5);
        assert_eq!(names_in(&archives), ["b"]);
    }

    #[test]
    fn the_scratch_folder_of_a_running_command_is_kept() {
        let top = TempDir::new().unwrap();
        let cache = ArchiveCache::open(top.path()).unwrap();
        let scratch = cache.scratch().unwrap();
        fs::create_dir(cache.scratch.join("killed")).unwrap();
        ArchiveCache::open(top.path()).unwrap();
        assert!(scratch.path().is_dir());
        drop(scratch);
        ArchiveCache::open(top.path()).unwrap();
        assert_eq!(names_in(&cache.scratch), [""; 0]);
    }
}
