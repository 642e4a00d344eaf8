//! The folder in which Terragrunt runs the engine: a copy of the source, then of the unit's folder, and then the
//! generated files.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use rustc_hash::FxHashSet;

use super::config::{Config, Merge};
use super::generate::{FileAction, Generated};
use super::run::Run;
use crate::root::variable_files_in;
use crate::{EntryKind, FileKind, Module, Source, Table, is_automatic, limits, local_callees};

pub(super) struct WorkingFolder<'a> {
    pub run: &'a Run<'a>,
    pub with_tofu: bool,
    /// The folder of the root module, if it is available.
    pub module: Option<&'a Path>,
    /// The local folder that is copied to get the module. The `excluded` patterns start there, and in the overlay.
    pub copied: Option<&'a Path>,
    /// The folder of the unit, if it is not that of the module.
    pub overlay: Option<&'a Path>,
    pub excluded: GlobSet,
    /// The files that have not been put into a folder yet.
    pub generated: Vec<Generated>,
}

/// The files that the engine loads from one folder, by name.
#[derive(Default)]
pub(super) struct FolderContents {
    configuration: Table<String, Arc<Source>>,
    pub variables: Table<String, Arc<Source>>,
    /// The module in the source, before any file is excluded or added.
    pub original: Option<Arc<Module>>,
    /// The generated variable files whose values cannot be read, each with the fingerprint of its missing parts.
    pub unread_variables: Vec<(Arc<Source>, Option<u64>)>,
}

/// The patterns of `exclude_from_copy`.
pub(super) fn excluded_files(config: &Config) -> GlobSet {
    let mut patterns = Vec::new();
    for (scope, block) in config.blocks("terraform") {
        // In a shallow merge, Terragrunt keeps only the list of the included file, even if it has none.
        if scope.file.merge != Merge::Deep {
            patterns.clear();
        }
        patterns.extend(scope.value(block, "exclude_from_copy").and_then(|list| list.items()).unwrap_or_default());
    }
    let mut set = GlobSetBuilder::new();
    for pattern in patterns.iter().filter_map(|pattern| pattern.as_str()) {
        let pattern = pattern.trim_start_matches("./").trim_matches('/');
        if let Ok(glob) = GlobBuilder::new(pattern).literal_separator(true).build() {
            set.add(glob);
        }
    }
    set.build().unwrap_or_default()
}

impl WorkingFolder<'_> {
    /// `inside` is relative to the root module, and is empty for the root module itself.
    pub fn contents(&mut self, inside: &Path) -> FolderContents {
        let mut contents = FolderContents::default();
        if let Some(folder) = self.module.map(|module| path_clean::clean(module.join(inside))) {
            contents.original = Some(self.copy(&folder, self.copied, &mut contents));
        }
        if let Some(overlay) = self.overlay.filter(|_| !inside.starts_with("..")) {
            self.copy(&path_clean::clean(overlay.join(inside)), Some(overlay), &mut contents);
        }
        for file in self.generated.extract_if(.., |file| folder_of(file) == inside) {
            contents.generate(self.run, file);
        }
        contents.configuration.sort_keys();
        contents
    }

    fn copy(&self, folder: &Path, top: Option<&Path>, contents: &mut FolderContents) -> Arc<Module> {
        let is_copied = |source: &Source| {
            let inside = top.and_then(|top| source.path.strip_prefix(top).ok());
            !inside.is_some_and(|inside| inside.ancestors().any(|it| it != "" && self.excluded.is_match(it)))
        };
        let name = |source: &Source| source.path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let module = self.run.reader.module(folder, self.with_tofu);
        contents
            .configuration
            .extend(module.sources.iter().filter(|it| is_copied(it)).map(|it| (name(it), it.clone())));
        contents
            .variables
            .extend(variable_files_in(self.run.reader, folder).into_iter().filter(|(_, it)| is_copied(it)));
        module
    }

    /// The local modules below `root` whose files differ from those in the source, by folder. Each comes with the files
    /// that it gains.
    pub fn changed_callees(&mut self, root: &Module) -> Vec<(Arc<Module>, Vec<Arc<Source>>)> {
        let has_folders = |folder: &Path| {
            self.run.reader.listing(folder).iter().any(|it| it.kind == EntryKind::Folder && !it.name.starts_with('.'))
        };
        // This saves most units from parsing the modules that they call.
        if self.generated.is_empty() && self.excluded.is_empty() && !self.overlay.is_some_and(has_folders) {
            return Vec::new();
        }
        let (mut pending, mut changed) = (local_callees(root).collect::<Vec<_>>(), Vec::new());
        let mut seen = FxHashSet::<PathBuf>::from_iter([root.folder.to_path_buf()]);
        while let Some(folder) = pending.pop().filter(|_| seen.len() <= limits::MODULE_CALLS) {
            let inside = pathdiff::diff_paths(&folder, &root.folder);
            let Some(inside) = inside.filter(|_| seen.insert(folder.clone())) else { continue };
            let contents = self.contents(&inside);
            let Some(module) = contents.module(self.run) else { continue };
            pending.extend(local_callees(&module));
            if contents.original.as_ref() != Some(&module) {
                changed.push((module, contents.added()));
            }
        }
        changed
    }
}

/// Relative to the root module. A file with an undetermined path is assumed to be in the root module.
fn folder_of(file: &Generated) -> &Path {
    file.path.as_deref().and_then(Path::parent).unwrap_or(Path::new(""))
}

impl FolderContents {
    /// The configuration files that are not from the source.
    pub fn added(&self) -> Vec<Arc<Source>> {
        let is_original = |source| self.original.iter().flat_map(|it| &it.sources).any(|it| Arc::ptr_eq(it, source));
        self.configuration.values().filter(|source| !is_original(source)).cloned().collect()
    }

    /// None if the source is not available. Units that change nothing share the original module.
    pub fn module(&self, run: &Run) -> Option<Arc<Module>> {
        let original = self.original.as_ref()?;
        if self.configuration.len() == original.sources.len() && self.added().is_empty() {
            return Some(original.clone());
        }
        Some(Arc::new(Module::of(run.reader, &original.folder, self.configuration.values().cloned().collect())))
    }

    fn generate(&mut self, run: &Run, file: Generated) {
        let name = match &file.path {
            Some(path) => path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            None => format!("generated-{}.tf", self.configuration.len()),
        };
        let files = match FileKind::of(Path::new(&name)) {
            FileKind::Configuration => &mut self.configuration,
            FileKind::Variables if is_automatic(&name) => &mut self.variables,
            _ => return,
        };
        match file.action {
            FileAction::Remove => drop(files.shift_remove(&name)),
            FileAction::WriteIfAbsent if files.contains_key(&name) => {}
            FileAction::Write | FileAction::WriteIfAbsent => {
                let (undetermined, source) = (file.undetermined, file.into_source(run, &name));
                if is_automatic(&name) && (!source.tree.errors.is_empty() || source.has_gaps()) {
                    self.unread_variables.push((source.clone(), undetermined));
                }
                files.insert(name, source);
            }
        }
    }
}
