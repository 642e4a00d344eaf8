//! Which roots read a file.

use std::path::{Path, PathBuf};

use foreplan_analysis::{FileKind, load_root};
use foreplan_workspace::{CallGraph, spread};

use super::Proof;

impl Proof<'_> {
    /// Every root among the folders, sorted.
    pub fn roots(&self) -> impl Iterator<Item = &PathBuf> {
        self.graph().roots.iter()
    }

    /// The roots that may read one of the files, under any of its names. Sorted.
    pub fn roots_reading<'f>(&self, files: impl IntoIterator<Item = &'f Path>) -> Vec<PathBuf> {
        let (graph, files) = (self.graph(), Vec::from_iter(files));
        let mut readers = graph.readers_of(self.checker.store(), files.iter().copied());
        readers.extend(graph.readers_of_any_module());
        let (reader, others) = (self.checker.store().reader(), files.iter());
        let others = others.filter(|file| FileKind::of(file) != FileKind::Configuration);
        let variable_files: Vec<PathBuf> = others.map(|file| reader.real_path(file)).collect();
        if !variable_files.is_empty() {
            let others: Vec<&Path> =
                self.roots().map(PathBuf::as_path).filter(|root| !readers.contains(root)).collect();
            let reading = spread(&others, |root| self.reads_variables_from(root, &variable_files).then_some(*root));
            readers.extend(reading.into_iter().flatten());
        }
        readers.into_iter().filter_map(|folder| graph.roots.get(folder)).cloned().collect()
    }

    /// The paths under which modules read a file: its own, and those through symbolic links.
    pub fn names_of(&self, file: &Path) -> Vec<PathBuf> {
        self.graph().names_of(self.checker.store(), file)
    }

    fn reads_variables_from(&self, root: &Path, files: &[PathBuf]) -> bool {
        let reader = self.checker.store().reader();
        self.environments(root, None).iter().any(|environment| {
            let loaded = load_root(&reader, root, &environment.settings);
            loaded.variable_files.iter().any(|source| files.contains(&reader.real_path(&source.path)))
        })
    }

    pub(super) fn graph(&self) -> &CallGraph {
        // Not `get_or_init` alone: the graph is built on the pool of workers, whose threads may be waiting here.
        self.graph.get().unwrap_or_else(|| {
            let graph = self.checker.whole_graph(&self.folders);
            self.graph.get_or_init(|| graph)
        })
    }
}
