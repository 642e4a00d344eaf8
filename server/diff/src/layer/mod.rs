//! Another version of some files, laid over all the rest.

mod line_endings;
mod view;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_rules::Checker;

/// The longest chain of symbolic links that is followed, as in Linux.
pub(crate) const MAX_LINKS: usize = 40;

/// By absolute path.
#[derive(Clone, Default)]
pub struct Layer(BTreeMap<PathBuf, Version>);

/// What a layer has at a path.
#[derive(Debug, Clone, PartialEq)]
pub enum Version {
    Absent,
    File(Arc<[u8]>),
    /// A file whose line endings git converts, so that they are taken from the file under it.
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
        self.0.insert(path, version);
    }

    /// Puts another layer in the place of all that this one has under a folder.
    pub fn replace_under(&mut self, folder: &Path, other: Layer) {
        let inside: Vec<PathBuf> = self.under(folder).map(|(path, _)| path.to_owned()).collect();
        inside.iter().for_each(|path| _ = self.0.remove(path));
        self.0.extend(other.0);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has(&self, path: &Path) -> bool {
        self.0.contains_key(path)
    }

    /// Whether it changes what some paths lead to, and not only the content of files.
    pub fn redirects_paths(&self, under: &Checker) -> bool {
        self.versions().any(|(path, version)| {
            matches!(version, Version::Link(_) | Version::UnavailableFolder(_))
                || under.store().link_target(path).is_some()
        })
    }

    /// Sorted.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.0.keys().map(PathBuf::as_path)
    }

    pub(crate) fn versions(&self) -> impl Iterator<Item = (&Path, &Version)> {
        self.0.iter().map(|(path, version)| (path.as_path(), version))
    }

    /// The entry of a path, or of the nearest link or submodule that it lies under.
    pub(crate) fn covering(&self, path: &Path) -> Option<(&Path, &Version)> {
        let (path, version) = path.ancestors().find_map(|path| self.0.get_key_value(path))?;
        Some((path, version))
    }

    /// Leaves only what differs from the files under it.
    pub fn drop_unchanged(&mut self, under: &Checker) {
        let (store, reader) = (under.store(), under.store().reader());
        // What lies under a link that was a folder cannot be read through that link.
        let is_hidden = |path: &Path| path.parent().and_then(|folder| self.covering(folder)).is_some();
        let hidden: Vec<bool> = self.paths().map(is_hidden).collect();
        let mut hidden = hidden.into_iter();
        self.0.retain(|path, version| {
            let link = store.link_target(path);
            if let Version::Text(content) = version {
                let adapted = reader.bytes(path).ok().map(|current| line_endings::like(content, &current));
                *version = Version::File(adapted.unwrap_or_else(|| content.clone()));
            }
            hidden.next() == Some(true)
                || match version {
                    Version::Absent => link.is_some() || reader.resolve(path).is_some(),
                    Version::File(content) => link.is_some() || reader.bytes(path).ok().as_ref() != Some(content),
                    Version::Link(target) => link.as_ref() != Some(target),
                    _ => true,
                }
        });
    }

    pub fn laid_over(&self, checker: &Checker) -> Checker {
        let mut fork = checker.fork(|files| Arc::new(view::View::new(files, self.clone())));
        // The store knows a chain of links by where it ends.
        let (store, reader) = (checker.store(), checker.store().reader());
        let links = self.paths().filter(|path| store.link_target(path).is_some());
        let targets: Vec<PathBuf> = links.filter_map(|path| reader.resolve(path)).collect();
        fork.changed_all(&self.paths().chain(targets.iter().map(PathBuf::as_path)).collect::<Vec<_>>());
        fork
    }

    /// The entries at and under a folder.
    fn under<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = (&'a Path, &'a Version)> {
        let rest = self.0.range(folder.to_path_buf()..).take_while(move |(path, _)| path.starts_with(folder));
        rest.map(|(path, version)| (path.as_path(), version))
    }
}
