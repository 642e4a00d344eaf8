//! Another version of some files, laid over all the rest: unsaved buffers, an edit that is tried, or a git revision.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::files::{names_below, under};
use super::{EntryKind, Files, Node};

/// Replacement contents for some files, by absolute path with links in the folders resolved. Cheap to clone.
#[derive(Clone, Default)]
pub struct Layer(Arc<BTreeMap<PathBuf, Version>>);

/// What a layer has at a path.
#[derive(Debug, Clone, PartialEq)]
pub enum Version {
    Absent,
    File(Arc<[u8]>),
    /// A file whose line endings git converts, so that a difference in them is no edit.
    Text(Arc<[u8]>),
    /// With its target as it is written.
    Link(PathBuf),
    /// A file whose content is not available, with a message that says why and what to do.
    UnavailableFile(String),
    /// Likewise for a submodule. What lies under it shows through.
    UnavailableFolder(String),
}

impl Layer {
    pub fn set(&mut self, path: PathBuf, content: Option<Arc<[u8]>>) {
        self.set_version(path, content.map_or(Version::Absent, Version::File));
    }

    pub fn set_version(&mut self, path: PathBuf, version: Version) {
        Arc::make_mut(&mut self.0).insert(path, version);
    }

    /// Puts another layer in the place of all that this one has under a folder.
    pub fn replace_under(&mut self, folder: &Path, other: Layer) {
        let own = Arc::make_mut(&mut self.0);
        own.retain(|path, _| !path.starts_with(folder));
        own.extend(Arc::unwrap_or_clone(other.0));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has(&self, path: &Path) -> bool {
        self.0.contains_key(path)
    }

    /// Sorted.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.0.keys().map(PathBuf::as_path)
    }

    pub fn versions(&self) -> impl Iterator<Item = (&Path, &Version)> {
        self.0.iter().map(|(path, version)| (path.as_path(), version))
    }

    /// The entry of a path, or of the nearest link or submodule that it lies under.
    pub fn covering(&self, path: &Path) -> Option<(&Path, &Version)> {
        let (path, version) =
            path.ancestors().take_while(|_| !self.is_empty()).find_map(|path| self.0.get_key_value(path))?;
        Some((path, version))
    }

    pub(crate) fn differences<'a>(&'a self, other: &'a Layer) -> impl Iterator<Item = &'a Path> {
        let changed = self.paths().filter(|path| self.0.get(*path) != other.0.get(*path));
        changed.chain(other.paths().filter(|path| !self.has(path)))
    }

    /// None where the files under the layer show through.
    fn version(&self, path: &Path) -> Option<&Version> {
        match self.covering(path)? {
            (_, Version::UnavailableFolder(_)) => None,
            (covering, version) => Some(if covering == path { version } else { &Version::Absent }),
        }
    }
}

impl FromIterator<(PathBuf, Version)> for Layer {
    fn from_iter<I: IntoIterator<Item = (PathBuf, Version)>>(versions: I) -> Layer {
        Layer(Arc::new(versions.into_iter().collect()))
    }
}

/// The files as they are with a layer over them.
#[derive(Clone)]
pub(crate) struct Overlay {
    pub below: Arc<dyn Files>,
    pub layer: Layer,
}

impl Files for Overlay {
    fn read(&self, path: &Path) -> io::Result<Arc<[u8]>> {
        match self.layer.version(path) {
            Some(Version::File(content) | Version::Text(content)) => Ok(content.clone()),
            Some(Version::UnavailableFile(_)) => Err(io::Error::other("this version is not available")),
            Some(_) => Err(io::ErrorKind::NotFound.into()),
            None => self.below.read(path),
        }
    }

    fn list(&self, folder: &Path) -> Vec<(String, Node)> {
        let mut entries = if self.layer.version(folder).is_some() { Vec::new() } else { self.below.list(folder) };
        let layered = names_below(&self.layer.0, folder);
        entries.retain(|(name, _)| layered.binary_search(name).is_err());
        entries.extend(layered.into_iter().filter_map(|name| self.node(&folder.join(&name)).map(|node| (name, node))));
        entries
    }

    fn node(&self, path: &Path) -> Option<Node> {
        let exists = |version: &Version| !matches!(version, Version::Absent | Version::UnavailableFolder(_));
        let own = match self.layer.version(path) {
            Some(Version::Link(target)) => Some(Node::Link(target.clone())),
            Some(version) => exists(version).then_some(Node::Plain(EntryKind::File)),
            None => self.below.node(path),
        };
        let holds_files = || under(&self.layer.0, path).any(|(_, version)| exists(version));
        own.or_else(|| holds_files().then_some(Node::Plain(EntryKind::Folder)))
    }
}
