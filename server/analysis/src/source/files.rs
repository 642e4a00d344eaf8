//! The one way in which the analysis reads files.

use std::collections::BTreeMap;
use std::io;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::sync::Arc;

use foreplan_syntax::Name;
use parking_lot::RwLock;

/// Every path is absolute, and has no `.` or `..`.
pub trait Files: Send + Sync {
    /// The content of a regular file, or of the unsaved buffer that stands for it.
    fn read(&self, path: &Path) -> io::Result<Arc<[u8]>>;

    /// The entries of a folder in any order, with the buffers that are not on disk yet.
    fn list(&self, folder: &Path) -> io::Result<Vec<Entry>>;

    /// The path with its symbolic links followed, if it exists.
    fn resolve(&self, path: &Path) -> Option<PathBuf>;

    /// The target of a symbolic link, as it is written. None for anything else.
    fn link_target(&self, _path: &Path) -> Option<PathBuf> {
        None
    }
}

/// One name in a folder's listing.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry {
    pub name: String,
    /// Of the target, for a symbolic link.
    pub kind: EntryKind,
    pub is_link: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum EntryKind {
    File,
    Folder,
    /// A pipe, a device or a link to nothing.
    Other,
}

/// The way from a folder to a path as Terraform writes it: with `/`, and `.` for the folder itself.
pub fn relative_path(from: &Path, to: &Path) -> Name {
    let way = pathdiff::diff_paths(to, from).unwrap_or_else(|| to.to_owned());
    let text = way.to_string_lossy().replace(MAIN_SEPARATOR, "/");
    if text.is_empty() { Name::new_static(".") } else { text.into() }
}

/// Files held in memory, for tests and generated workspaces.
#[derive(Debug, Default)]
pub struct MemoryFiles(RwLock<BTreeMap<PathBuf, Arc<[u8]>>>);

impl MemoryFiles {
    pub fn write(&self, path: impl Into<PathBuf>, content: impl AsRef<[u8]>) {
        self.0.write().insert(path.into(), content.as_ref().into());
    }

    pub fn remove(&self, path: &Path) {
        self.0.write().remove(path);
    }

    pub fn paths(&self) -> Vec<PathBuf> {
        self.0.read().keys().cloned().collect()
    }
}

impl Files for MemoryFiles {
    fn read(&self, path: &Path) -> io::Result<Arc<[u8]>> {
        self.0.read().get(path).cloned().ok_or_else(|| io::ErrorKind::NotFound.into())
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<Entry>> {
        let files = self.0.read();
        let below = files.range(folder.to_path_buf()..).map_while(|(path, _)| path.strip_prefix(folder).ok());
        let mut entries: Vec<Entry> = below
            .filter_map(|path| {
                let mut components = path.components();
                let name = components.next()?.as_os_str().to_string_lossy().into_owned();
                let kind = if components.next().is_some() { EntryKind::Folder } else { EntryKind::File };
                Some(Entry { name, kind, is_link: false })
            })
            .collect();
        entries.dedup();
        if entries.is_empty() { Err(io::ErrorKind::NotFound.into()) } else { Ok(entries) }
    }

    fn resolve(&self, path: &Path) -> Option<PathBuf> {
        let files = self.0.read();
        let (first, _) = files.range(path.to_path_buf()..).next()?;
        first.starts_with(path).then(|| path.to_path_buf())
    }
}
