//! Finds the variable files that someone may pass to a root with `-var-file`, though none of its environments has them.
//!
//! An environment has only the files that are likely to be a root's, since a wrong guess gives a false alarm. The test of
//! an edit needs all that cannot be ruled out.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_analysis::{
    EntryKind, FileKind, Query, Reader, Source, is_automatic, is_tool_folder, reads_tofu, repository_of, slot_of,
};
use rustc_hash::FxHashMap;

use crate::Workspace;
use crate::environments::holds_no_environments;

/// How many levels of folders without configuration are searched.
const SEARCH_DEPTH: usize = 5;

#[derive(Clone, PartialEq)]
struct IndexVariableFiles {
    top: PathBuf,
    with_tofu: bool,
}

#[derive(Default)]
struct Index {
    /// By the folder of the nearest module or unit around them.
    inside: FxHashMap<PathBuf, Vec<Arc<Source>>>,
    /// By the stem of their name.
    named: FxHashMap<OsString, Vec<Arc<Source>>>,
    /// Those that do not fit the module around them, if there is one.
    loose: Vec<Arc<Source>>,
}

impl Workspace {
    /// The files in and below the root's folder, those that are named after it, and those in its repository that belong
    /// to no other module. A Terragrunt unit has only the first kind.
    pub fn unnamed_variable_files(&self, root: &Path) -> Vec<Arc<Source>> {
        let (reader, settings) = (self.store.reader(), &self.settings);
        let opened = settings.workspace.iter().chain(&settings.working_folders).filter(|it| root.starts_with(it));
        let top = repository_of(&reader, root).or(opened.map(PathBuf::as_path).min()).unwrap_or(root);
        let index = reader.query(IndexVariableFiles { top: top.into(), with_tofu: reads_tofu(settings) });

        let mut files = index.inside.get(root).cloned().unwrap_or_default();
        if !has_entry(&reader, root, FileKind::marks_unit) {
            files.extend(root.file_name().and_then(|name| index.named.get(name)).into_iter().flatten().cloned());
            files.extend(index.loose.iter().cloned());
        }
        files.sort_by(|left, right| left.path.cmp(&right.path));
        files.dedup_by_key(|file| file.id);
        if !files.is_empty() {
            let named = self.environment_files(root);
            files.retain(|file| named.iter().all(|path| **path != *file.path));
        }
        files
    }
}

impl Query for IndexVariableFiles {
    type Value = Arc<Index>;

    fn slot(&self) -> u64 {
        slot_of(&self.top)
    }

    fn compute(&self, reader: &Reader, _: Option<&Arc<Index>>) -> Arc<Index> {
        let mut index = Index::default();
        self.search(reader, &mut index, &self.top, None, SEARCH_DEPTH);
        Arc::new(index)
    }
}

impl IndexVariableFiles {
    /// `module` is the nearest folder with configuration above this one.
    fn search(&self, reader: &Reader, index: &mut Index, folder: &Path, module: Option<&Path>, depth: usize) {
        let is_module = has_entry(reader, folder, FileKind::marks_module);
        let (module, depth) = if is_module { (Some(folder), SEARCH_DEPTH) } else { (module, depth) };
        for entry in reader.listing(folder).iter() {
            let path = folder.join(&entry.name);
            let is_loaded_anyway = is_module && is_automatic(&entry.name);
            match entry.kind {
                EntryKind::File if FileKind::of(&path) == FileKind::Variables && !is_loaded_anyway => {
                    self.add(reader, index, reader.source(&path), module);
                }
                EntryKind::Folder if depth > 0 && !entry.is_link && !is_tool_folder(&entry.name) => {
                    self.search(reader, index, &path, module, depth - 1);
                }
                _ => {}
            }
        }
    }

    fn add(&self, reader: &Reader, index: &mut Index, file: Arc<Source>, module: Option<&Path>) {
        let is_beside_module = module.is_some() && module == file.path.parent();
        let fits = |folder: &Path| {
            let (module, set) = (reader.module(folder, self.with_tofu), &file.tree.body.attributes);
            let declared = set.iter().filter(|it| module.variables.contains_key(&it.name.text)).count();
            declared * 2 > set.len() || is_beside_module && has_entry(reader, folder, FileKind::marks_unit)
        };
        if let Some(folder) = module {
            index.inside.entry(folder.into()).or_default().push(file.clone());
        }
        if !module.is_some_and(fits) {
            // The inputs of a test or an example are not passed to a root elsewhere.
            let mut folders = file.path.strip_prefix(&self.top).into_iter().flatten();
            let is_deployable = !folders.any(|name| holds_no_environments(&name.to_string_lossy()));
            index.loose.extend(is_deployable.then_some(file.clone()));
        } else if let Some(stem) = file.path.file_prefix().filter(|_| !is_beside_module) {
            index.named.entry(stem.into()).or_default().push(file.clone());
        }
    }
}

fn has_entry(reader: &Reader, folder: &Path, is_wanted: fn(FileKind) -> bool) -> bool {
    reader.listing(folder).iter().any(|entry| is_wanted(FileKind::of(Path::new(&entry.name))))
}
