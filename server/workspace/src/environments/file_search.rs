//! Finds the variable files in and around a root that Terraform does not load by itself.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_analysis::{
    EntryKind, FileKind, Query, Reader, Settings, Source, is_automatic, is_tool_folder, repository_of, slot_of,
};

use super::words;

/// How many levels of folders are searched. A folder with a name such as `envs` does not count.
const SEARCH_DEPTH: usize = 2;
const MAX_DEPTH: usize = 5;

/// The variable files that belong to no module below a folder.
pub(super) struct FilesBelow {
    pub folder: PathBuf,
    /// Whether the folder is a module, to which the files are then more likely to belong.
    pub is_module: bool,
    pub files: Arc<[PathBuf]>,
}

/// The files below the root, and then those below each folder above it, up to the top of the repository.
pub(super) fn around(reader: &Reader, root: &Path, settings: &Settings) -> Vec<FilesBelow> {
    let opened = settings.workspace.iter().chain(&settings.working_folders).filter(|it| root.starts_with(it));
    let top = repository_of(reader, root).or(opened.map(PathBuf::as_path).min()).unwrap_or(root);
    let below = |folder: &Path| {
        let files = reader.query(SearchFolder(folder.into()));
        (!files.is_empty()).then(|| FilesBelow { folder: folder.into(), is_module: is_module(reader, folder), files })
    };
    root.ancestors().take_while(|folder| folder.starts_with(top)).filter_map(below).collect()
}

pub(super) fn is_module(reader: &Reader, folder: &Path) -> bool {
    reader.listing(folder).iter().any(|entry| FileKind::of(Path::new(&entry.name)).marks_module())
}

/// Whether a folder such as `variables` has configuration files only for the declarations that several roots link to.
pub(super) fn only_declares_variables(reader: &Reader, folder: &Path) -> bool {
    let is_declaration =
        |source: &Arc<Source>| source.tree.body.blocks.iter().all(|block| block.kind.text == "variable");
    folder.file_name().is_some_and(|name| words::is_generic(&name.to_string_lossy()))
        && Some(reader.module(folder, true))
            .is_some_and(|it| !it.sources.is_empty() && it.sources.iter().all(is_declaration))
}

/// The roots of a repository share most of the folders above them.
#[derive(Clone, PartialEq)]
struct SearchFolder(PathBuf);

impl Query for SearchFolder {
    type Value = Arc<[PathBuf]>;

    fn slot(&self) -> u64 {
        slot_of(&self.0)
    }

    fn compute(&self, reader: &Reader, _: Option<&Self::Value>) -> Self::Value {
        let (mut files, mut pending) = (Vec::new(), vec![(self.0.clone(), SEARCH_DEPTH, MAX_DEPTH)]);
        while let Some((folder, depth, hard_depth)) = pending.pop() {
            let has_configuration = is_module(reader, &folder);
            if has_configuration && folder != self.0 && !only_declares_variables(reader, &folder) {
                continue;
            }
            for entry in reader.listing(&folder).iter() {
                let name = entry.name.as_str();
                if entry.kind == EntryKind::Folder {
                    let is_skipped = entry.is_link || is_tool_folder(name) || words::holds_no_environments(name);
                    let is_generic = words::is_generic(name);
                    let depths = depth.checked_sub(usize::from(!is_generic)).zip(hard_depth.checked_sub(1));
                    let depths = depths.filter(|_| !is_skipped && (is_generic || !name.starts_with('.')));
                    pending.extend(depths.map(|(depth, hard_depth)| (folder.join(name), depth, hard_depth)));
                } else if FileKind::of(Path::new(name)) == FileKind::Variables
                    && !(has_configuration && is_automatic(name))
                {
                    files.extend(Some(folder.join(name)).filter(|file| !words::is_sample(file)));
                }
            }
        }
        files.sort();
        files.into()
    }

    fn is_same(old: &Self::Value, new: &Self::Value) -> bool {
        old == new
    }
}
