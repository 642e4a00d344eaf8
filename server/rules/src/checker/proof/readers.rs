//! Which roots read a file.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_analysis::{FileKind, load_root};
use rustc_hash::FxHashMap;

use super::Proof;
use crate::checker::roots::CallGraph;
use crate::checker::workers;

pub(super) struct Readers {
    /// It includes the roots that foreplan.toml excludes, since an edit breaks those like any other.
    pub graph: Arc<CallGraph>,
    /// From the real path of a module folder to the paths through symbolic links by which it is called.
    linked_folders: FxHashMap<PathBuf, Vec<PathBuf>>,
}

impl Proof<'_> {
    /// Every root among the folders, sorted.
    pub fn roots(&self) -> impl Iterator<Item = &PathBuf> {
        self.readers().graph.roots.iter()
    }

    /// The roots that read one of the files, under any of its names. Sorted.
    pub fn roots_reading<'f>(&self, files: impl IntoIterator<Item = &'f Path>) -> Vec<PathBuf> {
        let names: Vec<Arc<Path>> = files.into_iter().flat_map(|file| self.names_of(file)).collect();
        let graph = &self.readers().graph;
        let units = names.iter().flat_map(|name| graph.units_reading(self.checker.store.id(name)));
        let callers = graph.roots_reaching(names.iter().filter_map(|name| name.parent()).chain(units));
        let mut roots: BTreeSet<&PathBuf> = callers.into_iter().collect();
        let is_configuration = |name: &Arc<Path>| FileKind::of(name) == FileKind::Configuration;
        let variable_files: Vec<&Path> = names.iter().filter(|it| !is_configuration(it)).map(|it| &**it).collect();
        if !variable_files.is_empty() {
            let others: Vec<&PathBuf> = self.roots().filter(|root| !roots.contains(root)).collect();
            let reading = workers::map(&others, |root| self.reads_variables_from(root, &variable_files));
            roots.extend(others.into_iter().zip(reading).filter_map(|(root, reads)| reads.then_some(root)));
        }
        roots.into_iter().cloned().collect()
    }

    /// The paths under which modules read a file: its own, and those through symbolic links.
    pub fn names_of(&self, file: &Path) -> Vec<Arc<Path>> {
        let (store, linked_folders) = (&self.checker.store, &self.readers().linked_folders);
        let reader = store.reader();
        for name in store.names_of(file) {
            let Some((folder, file_name)) = name.parent().zip(name.file_name()) else { continue };
            // Resolving a path makes the store record it as a name of the file.
            linked_folders.get(folder).into_iter().flatten().for_each(|link| _ = reader.resolve(&link.join(file_name)));
        }
        store.names_of(file)
    }

    fn reads_variables_from(&self, root: &Path, files: &[&Path]) -> bool {
        let reader = self.checker.store.reader();
        let real = |path: &Path| reader.resolve(path).unwrap_or_else(|| path.into());
        self.environments(root, None).iter().any(|environment| {
            let loaded = load_root(&reader, root, &environment.settings);
            loaded.variable_files.iter().any(|source| files.contains(&real(&source.path).as_path()))
        })
    }

    pub(super) fn readers(&self) -> &Readers {
        // Not `get_or_init`: the graph is built on the pool of workers, whose threads may be waiting here.
        if let Some(readers) = self.readers.get() {
            return readers;
        }
        let (store, settings) = (&self.checker.store, &self.checker.settings);
        let is_usable =
            |graph: &&Arc<CallGraph>| !graph.has_exclusions && graph.holds_for(store, settings, &self.folders);
        let known = self.checker.graph.iter().chain(&self.checker.neighbours).find(is_usable).cloned();
        let graph = known.unwrap_or_else(|| Arc::new(CallGraph::with_excluded(store, settings, &self.folders)));
        let (reader, mut linked_folders) = (store.reader(), FxHashMap::<PathBuf, Vec<PathBuf>>::default());
        for folder in graph.called_folders() {
            if let Some(real) = reader.resolve(folder).filter(|real| real != folder) {
                linked_folders.entry(real).or_default().push(folder.clone());
            }
        }
        self.readers.get_or_init(|| Readers { graph, linked_folders })
    }
}
