//! Watches the parts of the disk that the client does not.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::{Duration, SystemTime};

use notify::{RecommendedWatcher, RecursiveMode, Watcher as _};

use super::event::Event;
use crate::discover::is_installed;

/// How far a file's time stamp may lag the clock.
const STAMP_SLACK: Duration = Duration::from_secs(2);

/// Watches folders one by one, since a recursive watch would take in `.git`, `node_modules` and the like.
pub struct Watcher {
    inner: Option<RecommendedWatcher>,
    watched: BTreeSet<PathBuf>,
    /// The dependencies that need no further look until something changes on disk.
    covered: HashSet<Arc<Path>>,
    /// The folders that were added since the dependencies were last gone through to their end.
    added: HashSet<PathBuf>,
}

#[derive(Debug, PartialEq)]
pub struct Watched {
    /// What may have changed after it was read and before it was watched.
    pub missed: Vec<Arc<Path>>,
    pub is_complete: bool,
}

impl Watcher {
    pub fn new(events: Sender<Event>) -> Self {
        let forward = move |event: notify::Result<notify::Event>| {
            let event = match event {
                Ok(event) if event.need_rescan() => Event::Rescan,
                // Our own reads are reported too.
                Ok(event) if event.kind.is_access() => return,
                Ok(event) => Event::Disk(event.paths),
                Err(error) => return tracing::warn!("a change on disk may have been missed: {error}"),
            };
            let _ = events.send(event);
        };
        let inner = notify::recommended_watcher(forward);
        let inner = inner.inspect_err(|error| tracing::warn!("changes on disk will be missed: {error}")).ok();
        Self { inner, watched: BTreeSet::new(), covered: HashSet::new(), added: HashSet::new() }
    }

    /// Gives back the folders that were not watched before.
    pub fn watch<'a>(&mut self, folders: impl Iterator<Item = &'a PathBuf>) -> Vec<PathBuf> {
        folders.filter(|folder| self.add(folder)).cloned().collect()
    }

    /// For what `schema add` and `fetch` write from a terminal. Only a folder that exists can be watched.
    pub fn watch_caches(&mut self) {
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

    /// Watches what the analysis read. After `should_stop` has said so, the next call goes on with the rest.
    pub fn watch_dependencies(
        &mut self,
        paths: impl Iterator<Item = Arc<Path>>,
        read_since: SystemTime,
        should_stop: impl Fn() -> bool,
    ) -> Watched {
        let mut missed = Vec::new();
        for path in paths {
            if should_stop() {
                return Watched { missed, is_complete: false };
            }
            let Some(folder) = self.covered.insert(path.clone()).then(|| folder_to_watch(&path)).flatten() else {
                continue;
            };
            if self.add(&folder) {
                self.added.insert(folder.clone());
            }
            let stamp = || path.metadata().or_else(|_| folder.metadata()).and_then(|it| it.modified());
            if self.added.contains(&folder) && stamp().is_ok_and(|stamp| stamp >= read_since - STAMP_SLACK) {
                missed.push(path);
            }
        }
        self.added.clear();
        Watched { missed, is_complete: true }
    }

    /// A watch ends with its folder, so a folder that was deleted, moved or made anew needs a new one.
    pub fn forget(&mut self, path: &Path) {
        self.covered.clear();
        let below = self.watched.range(path.to_owned()..).take_while(|folder| folder.starts_with(path));
        for folder in below.cloned().collect::<Vec<_>>() {
            self.inner.iter_mut().for_each(|inner| drop(inner.unwatch(&folder)));
            self.watched.remove(&folder);
        }
    }

    pub fn forget_all(&mut self) {
        self.forget(Path::new(""));
    }
}

/// The folder of a file, or the nearest one to what `terraform init` has yet to install.
///
/// A folder that was only listed is left out: the search for a repository lists busy ones, such as the user's home.
fn folder_to_watch(path: &Path) -> Option<PathBuf> {
    let real = crate::disk::real_path(path);
    if real.is_file() {
        return real.parent().map(Path::to_owned);
    }
    real.ancestors().take_while(|folder| is_installed(folder)).find(|folder| folder.is_dir()).map(Path::to_owned)
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[test]
    fn a_change_before_the_watch_is_found_also_after_giving_way() {
        let folder = tempfile::tempdir().unwrap();
        let files = ["a.tftpl", "b.tftpl"].map(|name| Arc::<Path>::from(folder.path().join(name)));
        let read_since = SystemTime::now();
        files.iter().for_each(|file| std::fs::write(file, "changed").unwrap());
        let mut watcher = Watcher::new(std::sync::mpsc::channel().0);

        let has_begun = Cell::new(false);
        let first = watcher.watch_dependencies(files.iter().cloned(), read_since, || has_begun.replace(true));
        assert_eq!(first, Watched { missed: vec![files[0].clone()], is_complete: false });
        let rest = watcher.watch_dependencies(files.iter().cloned(), read_since, || false);
        assert_eq!(rest, Watched { missed: vec![files[1].clone()], is_complete: true });

        // From now on the watch itself reports them.
        watcher.forget(&files[0]);
        let again = watcher.watch_dependencies(files.iter().cloned(), read_since, || false);
        assert_eq!(again, Watched { missed: Vec::new(), is_complete: true });
    }
}
