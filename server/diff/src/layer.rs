//! Another version of some files, laid over all the rest.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_analysis::{Entry, EntryKind, Files};
use foreplan_rules::Checker;

#[derive(Clone, Default)]
pub struct Layer {
    /// By absolute path, the content of each file, or None where there is no such file.
    files: BTreeMap<PathBuf, Option<Arc<[u8]>>>,
    /// Those among them that exist, and whose content is not at hand.
    pub(crate) lacking: Vec<PathBuf>,
}

impl Layer {
    pub fn set(&mut self, path: PathBuf, content: Option<Arc<[u8]>>) {
        self.files.insert(path, content);
    }

    /// For a file whose content is not at hand. A root that reads it is not compared.
    pub fn set_lacking(&mut self, path: PathBuf) {
        self.set(path.clone(), None);
        self.lacking.push(path);
    }

    pub fn has(&self, path: &Path) -> bool {
        self.files.contains_key(path)
    }

    /// Sorted.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.keys().map(PathBuf::as_path)
    }

    pub(crate) fn content(&self, path: &Path) -> Option<&Arc<[u8]>> {
        self.files.get(path)?.as_ref()
    }

    /// Leaves only the files that differ from what lies under it.
    pub fn drop_unchanged(&mut self, under: &Checker) {
        let reader = under.store().reader();
        self.files.retain(|path, content| self.lacking.contains(path) || reader.bytes(path).ok() != *content);
    }

    pub(crate) fn laid_over(&self, checker: &Checker) -> Checker {
        let mut fork = checker.fork(|files| Arc::new(View { files, layer: self.clone() }));
        self.paths().for_each(|path| fork.changed(path));
        fork
    }

    fn under<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = (&'a Path, bool)> {
        let rest = self.files.range(folder.to_path_buf()..);
        rest.map_while(move |(path, content)| Some((path.strip_prefix(folder).ok()?, content.is_some())))
    }
}

struct View {
    files: Arc<dyn Files>,
    layer: Layer,
}

impl View {
    /// A link to a file that the layer has leads to the layer's version.
    fn real(&self, path: &Path) -> PathBuf {
        if self.layer.has(path) { path.into() } else { self.files.resolve(path).unwrap_or_else(|| path.into()) }
    }
}

impl Files for View {
    fn read(&self, path: &Path) -> io::Result<Arc<[u8]>> {
        match self.layer.files.get(&self.real(path)) {
            Some(content) => content.clone().ok_or_else(|| io::ErrorKind::NotFound.into()),
            None => self.files.read(path),
        }
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<Entry>> {
        let (listed, folder) = (self.files.list(folder), self.real(folder));
        if self.layer.under(&folder).next().is_none() {
            return listed;
        }
        let mut entries = listed.unwrap_or_default();
        for (inside, exists) in self.layer.under(&folder) {
            let mut names = inside.iter();
            let Some(name) = names.next().and_then(|name| name.to_str()) else { continue };
            let kind = if names.next().is_some() { EntryKind::Folder } else { EntryKind::File };
            if kind == EntryKind::File || exists {
                entries.retain(|entry| entry.name != name);
                entries.extend(exists.then(|| Entry { name: name.into(), kind, is_link: false }));
            }
        }
        Ok(entries)
    }

    fn resolve(&self, path: &Path) -> Option<PathBuf> {
        match self.layer.files.get(path) {
            Some(content) => content.as_ref().map(|_| path.into()),
            None => self
                .files
                .resolve(path)
                .or_else(|| self.layer.under(path).any(|(_, exists)| exists).then(|| path.into())),
        }
    }
}
