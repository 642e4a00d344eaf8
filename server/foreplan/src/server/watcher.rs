//! Watches the parts of the disk that the client does not.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::{Duration, SystemTime};

use notify::{RecommendedWatcher, RecursiveMode, Watcher as _};

use super::event::ServerEvent;
use crate::base::git::Repository;
use crate::discover::is_installed;

/// How far a file's time stamp may lag the clock.
const STAMP_SLACK: Duration = Duration::from_secs(2);

/// Watches folders one by one, since a recursive watch would take in `.git`, `node_modules` and the like.
pub struct Watcher {
    inner: Option<RecommendedWatcher>,
    watched: BTreeSet<PathBuf>,
    /// The dependencies that need no further look until something changes on disk.
    covered: HashSet<Arc<Path>>,
    /// Nothing that the analysis has cached was read before this time.
    read_since: SystemTime,
}

/// Starts a watcher that watches nothing yet. `to_event` decides what the coordinator is told about changed paths.
pub fn start(
    events: Sender<ServerEvent>,
    to_event: fn(Vec<PathBuf>) -> Option<ServerEvent>,
) -> Option<RecommendedWatcher> {
    let forward = move |event: notify::Result<notify::Event>| {
        let event = match event {
            Ok(event) if event.need_rescan() => Some(ServerEvent::Rescan),
            // Our own reads are reported too.
            Ok(event) if event.kind.is_access() => return,
            Ok(event) => to_event(event.paths),
            Err(error) => return tracing::warn!("a change on disk may have been missed: {error}"),
        };
        let _ = event.map(|event| events.send(event));
    };
    let watcher = notify::recommended_watcher(forward);
    watcher.inspect_err(|error| tracing::warn!("changes on disk will be missed: {error}")).ok()
}

impl Watcher {
    pub fn new(events: Sender<ServerEvent>) -> Self {
        let inner = start(events, |paths| Some(ServerEvent::Disk(paths)));
        Self { inner, watched: BTreeSet::new(), covered: HashSet::new(), read_since: SystemTime::now() }
    }

    /// Watches folders, and returns those that were not watched before.
    pub fn watch<'a>(&mut self, folders: impl Iterator<Item = &'a PathBuf>) -> Vec<PathBuf> {
        folders.filter(|folder| self.add(folder)).cloned().collect()
    }

    /// Resets the watcher for an analysis that has read nothing yet.
    pub fn start_over(&mut self) {
        self.forget(Path::new(""));
        self.read_since = SystemTime::now();
        // `schema add` and `fetch` write these from a terminal. Only a folder that exists can be watched.
        let folders = [crate::cache::schemas(), crate::cache::modules().map(|cache| cache.records())];
        for folder in folders.iter().flatten().filter(|folder| std::fs::create_dir_all(folder).is_ok()) {
            self.add(folder);
        }
    }

    fn add(&mut self, folder: &Path) -> bool {
        let Some(inner) = &mut self.inner else { return false };
        let failed = |error: &notify::Error| tracing::warn!("changes in {} will be missed: {error}", folder.display());
        self.watched.insert(folder.to_owned())
            && inner.watch(folder, RecursiveMode::NonRecursive).inspect_err(failed).is_ok()
    }

    /// Watches what the analysis read. Gives what may have changed after it was read and before it was watched.
    pub fn watch_dependencies(&mut self, mut paths: Vec<Arc<Path>>) -> Vec<PathBuf> {
        let (mut added, mut missed) = (HashSet::new(), Vec::new());
        paths.retain(|path| crate::file_servers::may_access(path) && self.covered.insert(path.clone()));
        for (folder, path) in paths.iter().filter_map(|path| Some((folder_to_watch(path)?, path))) {
            if self.add(&folder) {
                added.insert(folder.clone());
            }
            let stamp = || path.symlink_metadata().or_else(|_| folder.metadata()).and_then(|it| it.modified());
            if added.contains(&folder) && stamp().is_ok_and(|stamp| stamp >= self.read_since - STAMP_SLACK) {
                missed.push(path.to_path_buf());
            }
        }
        missed
    }

    /// Stops watching below a path. A folder that was deleted, moved or recreated needs a new watch.
    pub fn forget(&mut self, path: &Path) {
        self.covered.clear();
        let below = self.watched.range(path.to_owned()..).take_while(|folder| folder.starts_with(path));
        for folder in below.cloned().collect::<Vec<_>>() {
            self.inner.iter_mut().for_each(|inner| drop(inner.unwatch(&folder)));
            self.watched.remove(&folder);
        }
    }
}

/// The folder of a file or a link. For a folder or a missing path, the nearest existing folder, if that is installed or
/// in a repository.
///
/// A new variable file can appear in any listed folder of a repository. Other listed folders are left out: the search
/// for a repository lists busy ones, such as the user's home.
fn folder_to_watch(path: &Path) -> Option<PathBuf> {
    let real = crate::disk::in_real_folder(path);
    if real.symlink_metadata().is_ok_and(|metadata| !metadata.is_dir()) {
        return real.parent().map(Path::to_owned);
    }
    let folder = real.ancestors().find(|folder| folder.is_dir())?;
    (is_installed(folder) || Repository::top_of(folder).is_some()).then(|| folder.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_before_the_watch_is_found_once() {
        let folder = tempfile::tempdir().unwrap();
        let files = ["a.tftpl", "b.tftpl"].map(|name| folder.path().join(name));
        let dependencies = || files.iter().map(|file| file.as_path().into()).collect();
        let mut watcher = Watcher::new(std::sync::mpsc::channel().0);
        files.iter().for_each(|file| std::fs::write(file, "changed").unwrap());
        assert_eq!(watcher.watch_dependencies(dependencies()), files);

        // From now on the watch itself reports them.
        watcher.forget(&files[0]);
        assert!(watcher.watch_dependencies(dependencies()).is_empty());
    }
}
