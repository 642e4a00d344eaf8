//! Reading on behalf of `file()`, `fileset()` and their like.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_value::{FileError, FileId};

use super::{Query, Reader, slot_of};
use crate::{EntryKind, limits};

/// A larger file, such as an archive that is only hashed, is read again for each use and not kept in memory.
const MAX_CACHED_BYTES: usize = 256 << 10;

type Content = Result<Arc<[u8]>, FileError>;

#[derive(Clone, PartialEq)]
struct ReadSmallFile(FileId);

impl Query for ReadSmallFile {
    /// None if the file is too large.
    type Value = Option<Content>;

    fn slot(&self) -> u64 {
        slot_of(self.0)
    }

    fn compute(&self, reader: &Reader, _: Option<&Self::Value>) -> Self::Value {
        let content = reader.uncached_data_file(&reader.store.path(self.0));
        (!content.as_ref().is_ok_and(|bytes| bytes.len() > MAX_CACHED_BYTES)).then_some(content)
    }
}

impl Reader<'_> {
    pub(crate) fn data_file(&self, path: &Path) -> Content {
        self.query(ReadSmallFile(self.store.id(path))).unwrap_or_else(|| self.uncached_data_file(path))
    }

    fn uncached_data_file(&self, path: &Path) -> Content {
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
