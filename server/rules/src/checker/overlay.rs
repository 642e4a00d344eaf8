//! Edited text laid over the files, which stay as they are.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_analysis::{Entry, Files, MemoryFiles, Store};

use crate::finding::Edit;

/// By the paths with their links followed.
#[derive(Default, Clone)]
pub(super) struct Overlay(Arc<MemoryFiles>);

impl Overlay {
    /// For a fork of a store.
    pub fn view(&self) -> impl FnOnce(Arc<dyn Files>) -> Arc<dyn Files> {
        |files| Arc::new(View { files, edited: self.0.clone() })
    }

    /// `edits` tell under which names the store has read the file.
    pub fn write(&self, store: &mut Store, file: &Path, edits: &[Edit], text: &str) {
        self.0.write(file, text);
        let mut names: Vec<&Path> = edits.iter().map(|edit| edit.location.path()).collect();
        names.dedup();
        names.into_iter().for_each(|name| store.changed(name));
    }
}

struct View {
    files: Arc<dyn Files>,
    edited: Arc<MemoryFiles>,
}

impl Files for View {
    fn read(&self, path: &Path) -> io::Result<Arc<[u8]>> {
        let through_link = || self.edited.read(&self.files.resolve(path)?).ok();
        self.edited.read(path).ok().or_else(through_link).map_or_else(|| self.files.read(path), Ok)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<Entry>> {
        self.files.list(folder)
    }

    fn resolve(&self, path: &Path) -> Option<PathBuf> {
        self.files.resolve(path)
    }
}
