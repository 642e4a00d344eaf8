//! Reading on behalf of `file()`, `fileset()` and their like.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_value::FileError;

use super::Reader;
use crate::{EntryKind, limits};

impl Reader<'_> {
    pub(crate) fn data_file(&self, path: &Path) -> Result<Arc<[u8]>, FileError> {
        let content = self.bytes(path);
        if self.unprepared_content(path, &content).is_some() {
            return Err(FileError::Unprepared);
        }
        content.map_err(|error| match error.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory => FileError::Missing,
            _ => FileError::Unseen,
        })
    }

    /// As relative paths with `/`. None if there are too many, a folder may not be read, or the checkout
    /// does not have the files yet.
    pub(crate) fn files_under(
        &self,
        top: PathBuf,
        depth: usize,
        may_read: impl Fn(&Path) -> bool,
    ) -> Option<Vec<String>> {
        if may_read(&top) && self.unprepared_folder(&top).is_some() {
            return None;
        }
        let (mut files, mut seen) = (Vec::new(), 0);
        let mut pending = vec![(top, String::new(), depth)];
        while let Some((folder, prefix, depth)) = pending.pop() {
            if !may_read(&folder) {
                return None;
            }
            for entry in self.listing(&folder).iter() {
                seen += 1;
                match entry.kind {
                    _ if seen > limits::LISTED_FILES => return None,
                    EntryKind::File => files.push(format!("{prefix}{}", entry.name)),
                    EntryKind::Folder if depth > 1 => {
                        pending.push((folder.join(&entry.name), format!("{prefix}{}/", entry.name), depth - 1));
                    }
                    _ => {}
                }
            }
        }
        Some(files)
    }
}
