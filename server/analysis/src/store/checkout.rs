//! Recognizes the files that a fresh clone lacks, but that are there by the time someone runs a plan.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::{Query, Reader, slot_of};
use crate::source::{Unprepared, rendered_name};
use crate::{FileKind, decode, is_override, repository_of};

const IGNORE_FILE: &str = ".gitignore";
const SUBMODULE_FILE: &str = ".gitmodules";
/// A file whose name starts with one of these words conventionally declares nothing that an expression can refer to.
const SETUP_FILES: [&str; 4] = ["backend", "provider", "terraform.", "version"];

impl Reader<'_> {
    /// Why a file is missing or has no usable content, if the reason is that the checkout is not prepared.
    pub fn unprepared_file(&self, path: &Path) -> Option<Unprepared> {
        self.unprepared_content(path, &self.bytes(path))
    }

    /// Like [`unprepared_file`](Self::unprepared_file), given the result of reading the file.
    pub(super) fn unprepared_content(&self, path: &Path, content: &io::Result<Arc<[u8]>>) -> Option<Unprepared> {
        match content {
            Ok(bytes) => Unprepared::of_content(bytes),
            Err(_) => self.resolve(path).is_none().then(|| self.reason_for_absence(path, false))?,
        }
    }

    /// Why a folder is missing or empty, if the reason is that the checkout is not prepared.
    pub fn unprepared_folder(&self, path: &Path) -> Option<Unprepared> {
        self.is_empty(path).then(|| self.reason_for_absence(path, true))?
    }

    /// A `.gitignore` pattern for a configuration file that a folder could have, but does not.
    ///
    /// A plain file name is taken to mean a file of the modules that are run, and not of those that they call.
    pub fn ignored_configuration(&self, folder: &Path, is_root: bool) -> Option<String> {
        let listing = self.listing(folder);
        let is_prepared = listing
            .iter()
            .map(|entry| folder.join(&entry.name))
            .any(|file| may_declare_objects(&file) && self.is_ignored(&file, false));
        let could_be_here = |pattern: &&String| {
            let file = folder.join(pattern.rsplit('/').next().unwrap_or(pattern).replace('*', "x"));
            (is_root || pattern.contains(['/', '*'])) && may_declare_objects(&file) && self.is_ignored(&file, false)
        };
        let lists = self.ignore_lists(folder);
        lists.iter().flat_map(|list| &list.patterns).find(could_be_here).filter(|_| !is_prepared).cloned()
    }

    fn reason_for_absence(&self, path: &Path, is_folder: bool) -> Option<Unprepared> {
        let path = self.real_path(path);
        let name = path.file_name()?.to_str()?;
        let has_template = || {
            let listing = self.listing(path.parent().unwrap_or(&path));
            listing.iter().any(|entry| rendered_name(&entry.name) == Some(name))
        };
        if self.is_in_empty_submodule(&path) {
            Some(Unprepared::Submodule)
        } else if self.is_ignored(&path, is_folder) {
            Some(Unprepared::Ignored)
        } else {
            (!is_folder && has_template()).then_some(Unprepared::Template)
        }
    }

    /// Hidden files, such as `.gitkeep`, do not count.
    fn is_empty(&self, folder: &Path) -> bool {
        self.listing(folder).iter().all(|entry| entry.name.starts_with('.'))
    }

    fn is_in_empty_submodule(&self, path: &Path) -> bool {
        let declares_one = |folder: &Path| {
            let bytes = self.bytes(&folder.join(SUBMODULE_FILE)).unwrap_or_default();
            let text = decode(&bytes);
            let settings = text.lines().filter_map(|line| line.split_once('='));
            let paths =
                settings.filter(|(key, _)| key.trim() == "path").map(|(_, value)| value.trim().trim_matches('"'));
            paths
                .map(|inner| folder.join(inner))
                .any(|submodule| path.starts_with(&submodule) && self.is_empty(&submodule))
        };
        self.folders_with(SUBMODULE_FILE, path).any(declares_one)
    }

    /// Whether git ignores a path, which need not exist. The innermost `.gitignore` that matches decides.
    pub(crate) fn is_ignored(&self, path: &Path, is_folder: bool) -> bool {
        let lists = self.ignore_lists(path.parent().unwrap_or(path));
        let mut matches = lists.iter().map(|list| list.matcher.matched_path_or_any_parents(path, is_folder));
        matches.find(|found| !found.is_none()).is_some_and(|found| found.is_ignore())
    }

    /// The innermost first.
    fn ignore_lists(&self, folder: &Path) -> Vec<Arc<IgnoreList>> {
        self.folders_with(IGNORE_FILE, folder).map(|folder| self.query(ReadIgnoreList(folder.into()))).collect()
    }

    /// The folders from `start` up to the top of its repository that have a file of this name.
    fn folders_with<'p>(&self, name: &str, start: &'p Path) -> impl Iterator<Item = &'p Path> {
        let top = repository_of(self, start);
        let folders = start.ancestors().take_while(move |folder| top.is_none_or(|top| folder.starts_with(top)));
        folders.filter(move |folder| self.has(folder, name))
    }
}

fn may_declare_objects(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    FileKind::of(file) == FileKind::Configuration
        && !is_override(file)
        && !SETUP_FILES.iter().any(|word| name.trim_start_matches('_').starts_with(word))
}

struct IgnoreList {
    matcher: Gitignore,
    patterns: Vec<String>,
}

/// The `.gitignore` of a folder.
#[derive(Clone, PartialEq)]
struct ReadIgnoreList(PathBuf);

impl Query for ReadIgnoreList {
    type Value = Arc<IgnoreList>;

    fn slot(&self) -> u64 {
        slot_of(&self.0)
    }

    fn compute(&self, reader: &Reader, _: Option<&Self::Value>) -> Self::Value {
        let bytes = reader.bytes(&self.0.join(IGNORE_FILE)).unwrap_or_default();
        let (text, mut builder) = (decode(&bytes), GitignoreBuilder::new(&self.0));
        let lines = text.trim_start_matches('\u{feff}').lines();
        // Git skips an invalid pattern too.
        let valid = lines.filter(|line| builder.add_line(None, line).is_ok());
        let patterns = valid.filter(|line| !line.starts_with(['#', '!'])).map(|line| line.trim().to_owned()).collect();
        Arc::new(IgnoreList { matcher: builder.build().unwrap_or_else(|_| Gitignore::empty()), patterns })
    }
}
