//! Finds the variable files that someone may pass to a root with `-var-file`, though no setting names them.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use foreplan_analysis::{EntryKind, FileKind, Reader, Source, is_automatic, marks_unit, repository_of};
use rustc_hash::FxHashMap;

use super::Proof;
use crate::project::Project;

/// How many levels of folders without configuration are searched.
const SEARCH_DEPTH: usize = 4;

/// The result of the search below each folder, which the roots under that folder share.
#[derive(Default)]
pub(super) struct VariableFiles(Mutex<FxHashMap<PathBuf, Arc<[Arc<Source>]>>>);

impl Proof<'_> {
    /// The files in the root's folder, in the folders above it up to the top of the repository, and in the folders
    /// without configuration below any of those. A Terragrunt unit has only those in and below its own folder.
    pub fn unnamed_variable_files(&self, root: &Path) -> Vec<Arc<Source>> {
        let (reader, settings) = (self.checker.store.reader(), &self.checker.settings);
        let opened = settings.workspace.iter().chain(&settings.working_folders).filter(|it| root.starts_with(it));
        let outermost = repository_of(&reader, root).or(opened.map(PathBuf::as_path).min()).unwrap_or(root);
        let is_unit = reader.listing(root).iter().any(|entry| marks_unit(Path::new(&entry.name)));
        let top = if is_unit { root } else { outermost };

        let mut files = Vec::new();
        for folder in root.ancestors().take_while(|folder| folder.starts_with(top)) {
            let found = self.variable_files.below(&reader, folder);
            // A file that fits the module beside it is taken to be that module's.
            let fits_other_module = |file: &Source| {
                let module = self.checker.module(folder);
                folder != root
                    && file.tree.body.attributes.iter().all(|it| module.variables.contains_key(&it.name.text))
            };
            files.extend(found.iter().filter(|file| !fits_other_module(file)).cloned());
        }
        files.sort_by(|left, right| left.path.cmp(&right.path));
        files.dedup_by_key(|file| file.id);
        if !files.is_empty() {
            let named = Project::of(&reader, root).named_variable_files(root);
            let is_loaded = |path: &Path| {
                path.parent() == Some(root) && path.file_name().and_then(|it| it.to_str()).is_some_and(is_automatic)
            };
            files.retain(|file| !is_loaded(&file.path) && named.iter().all(|path| **path != *file.path));
        }
        files
    }
}

impl VariableFiles {
    fn below(&self, reader: &Reader, folder: &Path) -> Arc<[Arc<Source>]> {
        let mut known = self.0.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        let search = || {
            let mut files = Vec::new();
            collect(reader, folder, SEARCH_DEPTH, &mut files);
            files.into()
        };
        known.entry(folder.to_owned()).or_insert_with(search).clone()
    }
}

fn collect(reader: &Reader, folder: &Path, depth: usize, files: &mut Vec<Arc<Source>>) {
    for entry in reader.listing(folder).iter() {
        let path = folder.join(&entry.name);
        let is_searched = depth > 0 && !entry.is_link && !entry.name.starts_with('.') && entry.name != "node_modules";
        match entry.kind {
            EntryKind::File if FileKind::of(&path) == Some(FileKind::Variables) => files.push(reader.source(&path)),
            EntryKind::Folder if is_searched && !has_configuration(reader, &path) => {
                collect(reader, &path, depth - 1, files);
            }
            _ => {}
        }
    }
}

fn has_configuration(reader: &Reader, folder: &Path) -> bool {
    let listing = reader.listing(folder);
    let mut names = listing.iter().map(|entry| Path::new(&entry.name));
    names.any(|name| FileKind::of(name) == Some(FileKind::Configuration) || marks_unit(name))
}
