//! The interface between the analysis and a file system.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::sync::Arc;

use foreplan_syntax::Name;
use parking_lot::RwLock;

/// Every path is absolute, and has no `.` or `..`. The [`Store`](crate::Store) follows symbolic links itself.
pub trait Files: Send + Sync {
    /// The content of a regular file.
    fn read(&self, path: &Path) -> io::Result<Arc<[u8]>>;

    /// The entries of a folder in any order. Empty if it cannot be listed.
    fn list(&self, folder: &Path) -> Vec<(String, Node)>;

    /// None if there is nothing at the path.
    fn node(&self, path: &Path) -> Option<Node>;
}

/// What is at a path, without following a link there.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Node {
    Plain(EntryKind),
    /// With its target as it is written.
    Link(PathBuf),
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

/// A path as Terraform and Terragrunt write it: with `/` on every system.
pub(crate) fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

/// One spelling for a path on Windows, where joining a relative path from a file or from git mixes `/` and `\`.
pub(crate) fn with_native_separators(path: &Path) -> Cow<'_, Path> {
    if cfg!(windows) && path.as_os_str().as_encoded_bytes().contains(&b'/') {
        return Cow::Owned(path.to_string_lossy().replace('/', r"\").into());
    }
    Cow::Borrowed(path)
}

/// The way from a folder to a path as Terraform writes it: with `/`, and `.` for the folder itself.
pub fn relative_path(from: &Path, to: &Path) -> Name {
    let way = pathdiff::diff_paths(to, from).unwrap_or_else(|| to.to_owned());
    let text = with_slashes(&way);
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

    fn list(&self, folder: &Path) -> Vec<(String, Node)> {
        let names = names_below(&self.0.read(), folder).into_iter();
        names.filter_map(|name| self.node(&folder.join(&name)).map(|node| (name, node))).collect()
    }

    fn node(&self, path: &Path) -> Option<Node> {
        let files = self.0.read();
        let (first, _) = under(&files, path).next()?;
        Some(Node::Plain(if first == path { EntryKind::File } else { EntryKind::Folder }))
    }
}

/// The entries of a table that are at or under a path.
pub(super) fn under<'a, T>(table: &'a BTreeMap<PathBuf, T>, top: &'a Path) -> impl Iterator<Item = (&'a Path, &'a T)> {
    let rest = table.range(top.to_path_buf()..).take_while(move |(path, _)| path.starts_with(top));
    rest.map(|(path, value)| (path.as_path(), value))
}

/// The names in a folder that lead to the entries of a table.
pub(super) fn names_below<T>(table: &BTreeMap<PathBuf, T>, folder: &Path) -> Vec<String> {
    let inside = under(table, folder).filter_map(|(path, _)| path.strip_prefix(folder).ok()?.iter().next()?.to_str());
    let mut names: Vec<&str> = inside.collect();
    names.dedup();
    names.into_iter().map(String::from).collect()
}
