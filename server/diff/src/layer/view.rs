//! The files as they are with a layer over them.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_analysis::{Entry, EntryKind, Files};
use parking_lot::RwLock;
use rustc_hash::FxHashMap;

use super::{Layer, MAX_LINKS, Version};

pub(super) struct View {
    files: Arc<dyn Files>,
    layer: Layer,
    real_folders: RwLock<FxHashMap<PathBuf, PathBuf>>,
}

impl View {
    pub fn new(files: Arc<dyn Files>, layer: Layer) -> View {
        View { files, layer, real_folders: RwLock::default() }
    }

    /// Follows links one name at a time, since any of them may differ in the layer. `links` is how many more it may.
    fn real(&self, path: &Path, links: &mut usize) -> PathBuf {
        let Some((folder, name)) = path.parent().zip(path.file_name()) else { return path.into() };
        let known = self.real_folders.read().get(folder).cloned();
        let folder = known.unwrap_or_else(|| {
            let real = self.real(folder, links);
            self.real_folders.write().insert(folder.into(), real.clone());
            real
        });
        let path = folder.join(name);
        match self.own_link_target(&path).filter(|_| *links > 0) {
            Some(target) => {
                *links -= 1;
                self.real(&path_clean::clean(folder.join(target)), links)
            }
            None => path,
        }
    }

    fn followed(&self, path: &Path) -> PathBuf {
        self.real(path, &mut { MAX_LINKS })
    }

    /// None where the files under the layer show through.
    fn version(&self, real: &Path) -> Option<&Version> {
        match self.layer.covering(real)? {
            (_, Version::UnavailableFolder(_)) => None,
            (path, version) => Some(if path == real { version } else { &Version::Absent }),
        }
    }

    fn own_link_target(&self, path: &Path) -> Option<PathBuf> {
        match self.version(path) {
            Some(Version::Link(target)) => Some(target.clone()),
            Some(_) => None,
            None => self.files.link_target(path),
        }
    }

    /// None if there is nothing at the path.
    fn kind(&self, real: &Path) -> Option<EntryKind> {
        let exists = |version: &Version| !matches!(version, Version::Absent | Version::UnavailableFolder(_));
        match self.version(real) {
            Some(Version::Link(_)) => None,
            Some(version) if exists(version) => Some(EntryKind::File),
            _ if self.layer.under(real).any(|(_, version)| exists(version)) => Some(EntryKind::Folder),
            Some(_) => None,
            None if self.files.list(real).is_ok() => Some(EntryKind::Folder),
            None => self.files.resolve(real).map(|_| EntryKind::File),
        }
    }
}

impl Files for View {
    fn read(&self, path: &Path) -> io::Result<Arc<[u8]>> {
        let real = self.followed(path);
        match self.version(&real) {
            Some(Version::File(content) | Version::Text(content)) => Ok(content.clone()),
            Some(Version::UnavailableFile(_)) => Err(io::Error::other("this version is not available")),
            Some(_) => Err(io::ErrorKind::NotFound.into()),
            None => self.files.read(&real),
        }
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<Entry>> {
        let folder = self.followed(folder);
        let listed = match self.version(&folder) {
            Some(_) => Err(io::ErrorKind::NotFound.into()),
            None => self.files.list(&folder),
        };
        let inside = self.layer.under(&folder).filter_map(|(path, _)| path.strip_prefix(&folder).ok()?.iter().next());
        let mut layered: Vec<&str> = inside.filter_map(|name| name.to_str()).collect();
        layered.dedup();
        let listed = if layered.is_empty() { listed? } else { listed.unwrap_or_default() };
        let mut entries: BTreeMap<String, Entry> = listed.into_iter().map(|it| (it.name.clone(), it)).collect();
        let links: Vec<String> = entries.values().filter(|entry| entry.is_link).map(|it| it.name.clone()).collect();
        for name in layered.into_iter().map(String::from).chain(links) {
            let path = folder.join(&name);
            let is_link = self.own_link_target(&path).is_some();
            match self.kind(&self.followed(&path)).or(is_link.then_some(EntryKind::Other)) {
                Some(kind) => entries.insert(name.clone(), Entry { name, kind, is_link }),
                None => entries.remove(&name),
            };
        }
        Ok(entries.into_values().collect())
    }

    fn resolve(&self, path: &Path) -> Option<PathBuf> {
        let real = self.followed(path);
        let shown_through = self.version(&real).is_none().then(|| self.files.resolve(&real)).flatten();
        shown_through.or_else(|| self.kind(&real).map(|_| real))
    }

    fn link_target(&self, path: &Path) -> Option<PathBuf> {
        self.own_link_target(&self.followed(path.parent()?).join(path.file_name()?))
    }
}
