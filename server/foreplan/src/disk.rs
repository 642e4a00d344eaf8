//! The files on disk, with unsaved buffers laid over them.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use dashmap::DashMap;
use foreplan_analysis::{Entry, EntryKind, FileKind, Files};

const MAX_FILE_SIZE: u64 = 32 << 20;

#[derive(Default)]
pub struct Disk {
    /// By [`real_path`], so that a buffer counts under each of its file's names.
    buffers: DashMap<PathBuf, Arc<[u8]>>,
    is_for_fixing: bool,
}

impl Disk {
    /// Gives the bytes of a configuration file that are not UTF-8 as [characters](crate::fix::undecoded) of their own.
    pub fn for_fixing() -> Disk {
        Disk { is_for_fixing: true, ..Disk::default() }
    }

    pub fn set_buffer(&self, path: &Path, content: Option<Arc<[u8]>>) {
        match content {
            Some(content) => drop(self.buffers.insert(real_path(path), content)),
            None => drop(self.buffers.remove(&real_path(path))),
        }
    }

    fn buffer(&self, path: &Path) -> Option<Arc<[u8]>> {
        if self.buffers.is_empty() { None } else { self.buffers.get(&real_path(path)).map(|content| content.clone()) }
    }

    /// The entries of `folder` that lead to a buffer.
    fn buffer_entries(&self, folder: &Path) -> Vec<Entry> {
        if self.buffers.is_empty() {
            return Vec::new();
        }
        let folder = real_path(folder);
        let entry = |path: &Path| {
            let mut below = path.strip_prefix(&folder).ok()?.iter();
            let name = below.next()?.to_str()?.to_owned();
            let kind = if below.next().is_some() { EntryKind::Folder } else { EntryKind::File };
            Some(Entry { name, kind, is_link: false })
        };
        self.buffers.iter().filter_map(|buffer| entry(buffer.key())).collect()
    }
}

impl Files for Disk {
    fn read(&self, path: &Path) -> io::Result<Arc<[u8]>> {
        let content = self.buffer(path).map_or_else(|| read(path).map(Arc::from), Ok)?;
        let may_be_fixed = self.is_for_fixing && FileKind::of(path) == FileKind::Configuration;
        Ok(if may_be_fixed { crate::fix::undecoded::to_text(&content).into_bytes().into() } else { content })
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<Entry>> {
        let unsaved = self.buffer_entries(folder);
        let mut entries: Vec<Entry> = match fs::read_dir(folder) {
            Ok(found) => found.filter_map(|found| entry(&found.ok()?)).collect(),
            Err(error) if unsaved.is_empty() => return Err(error),
            Err(_) => Vec::new(),
        };
        for entry in unsaved {
            if entries.iter().all(|saved| saved.name != entry.name) {
                entries.push(entry);
            }
        }
        Ok(entries)
    }

    fn resolve(&self, path: &Path) -> Option<PathBuf> {
        dunce::canonicalize(path).ok().or_else(|| {
            let real = real_path(path);
            self.buffers.iter().any(|buffer| buffer.key().starts_with(&real)).then_some(real)
        })
    }

    fn link_target(&self, path: &Path) -> Option<PathBuf> {
        fs::read_link(path).ok()
    }
}

fn entry(found: &fs::DirEntry) -> Option<Entry> {
    let own = found.file_type().ok()?;
    let target = if own.is_symlink() { fs::metadata(found.path()).ok().map(|it| it.file_type()) } else { Some(own) };
    let kind = match target {
        Some(target) if target.is_file() => EntryKind::File,
        Some(target) if target.is_dir() => EntryKind::Folder,
        _ => EntryKind::Other,
    };
    Some(Entry { name: found.file_name().into_string().ok()?, kind, is_link: own.is_symlink() })
}

/// Reads a regular file. Anything else is refused unopened, since opening a pipe blocks.
pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "it is not a regular file"));
    }
    let mut content = Vec::new();
    if metadata.len() <= MAX_FILE_SIZE {
        content.reserve(metadata.len() as usize + 1);
        File::open(path)?.take(MAX_FILE_SIZE + 1).read_to_end(&mut content)?;
    }
    if metadata.len().max(content.len() as u64) > MAX_FILE_SIZE {
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, format!("it is over {} MiB", MAX_FILE_SIZE >> 20)));
    }
    Ok(content)
}

/// The path with symbolic links followed as far as it exists.
pub fn real_path(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| in_real_folder(path))
}

/// Like [`real_path`], but a file that is a link keeps its name, since it belongs to the module that holds the link.
pub fn in_real_folder(path: &Path) -> PathBuf {
    path.parent().zip(path.file_name()).map_or_else(|| path.to_owned(), |(folder, name)| real_path(folder).join(name))
}
