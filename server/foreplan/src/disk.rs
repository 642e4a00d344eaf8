//! The files on disk.

use std::fs::{self, File, FileType};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf, Prefix};
use std::sync::Arc;

use foreplan_analysis::{EntryKind, Files, Node};

use crate::file_servers::{may_access, trust};

const MAX_FILE_SIZE: u64 = 32 << 20;

pub struct Disk;

impl Files for Disk {
    fn read(&self, path: &Path) -> io::Result<Arc<[u8]>> {
        if !may_access(path) {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is on a server that you have not opened"));
        }
        read(path).map(Arc::from)
    }

    fn list(&self, folder: &Path) -> Vec<(String, Node)> {
        let entry = |entry: fs::DirEntry| {
            Some((entry.file_name().into_string().ok()?, node_of(entry.file_type().ok()?, || entry.path())?))
        };
        let entries = may_access(folder).then(|| fs::read_dir(folder)).and_then(Result::ok);
        entries.into_iter().flatten().flatten().filter_map(entry).collect()
    }

    fn node(&self, path: &Path) -> Option<Node> {
        let node = node_of(may_access(path).then(|| path.symlink_metadata())?.ok()?.file_type(), || path.into())?;
        // Where names ignore case, another spelling of a name acts as a link to it.
        let has_other_spellings = cfg!(any(windows, target_os = "macos")) && !matches!(node, Node::Link(_));
        let real = has_other_spellings.then(|| real_path(path)).filter(|real| real.file_name() != path.file_name());
        Some(real.map_or(node, Node::Link))
    }
}

fn node_of(kind: FileType, path: impl FnOnce() -> PathBuf) -> Option<Node> {
    Some(match kind {
        _ if kind.is_symlink() => Node::Link(ordinary(fs::read_link(path()).ok()?)),
        _ if kind.is_file() => Node::Plain(EntryKind::File),
        _ if kind.is_dir() => Node::Plain(EntryKind::Folder),
        _ => Node::Plain(EntryKind::Other),
    })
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
        return Err(io::Error::new(
            io::ErrorKind::FileTooLarge,
            format!("it is larger than {} MiB", MAX_FILE_SIZE >> 20),
        ));
    }
    Ok(content)
}

/// The absolute path of something that exists, with symbolic links followed.
///
/// The path must come from the user or have passed [`may_access`], because its server is trusted from now on.
pub fn canonical(path: impl AsRef<Path>) -> io::Result<PathBuf> {
    trust(path.as_ref());
    fs::canonicalize(path).map(ordinary).inspect(|real| trust(real))
}

/// Gives the start of a Windows path one spelling: `C:\` or `\\server\share\`, and never `\\?\`.
///
/// `dunce` keeps `\\?\` on shares and on long paths, so a file would not start with the path of its workspace.
fn ordinary(path: PathBuf) -> PathBuf {
    let mut components = path.components();
    let Some(Component::Prefix(prefix)) = components.next() else { return path };
    let start = match prefix.kind() {
        Prefix::Disk(letter) | Prefix::VerbatimDisk(letter) => format!("{}:", char::from(letter)),
        Prefix::UNC(server, share) | Prefix::VerbatimUNC(server, share) => {
            format!(r"\\{}\{}", server.to_ascii_lowercase().display(), share.display())
        }
        _ => return path,
    };
    Path::new(&start).components().chain(components).collect()
}

/// The path with symbolic links followed as far as it exists.
pub fn real_path(path: &Path) -> PathBuf {
    canonical(path).unwrap_or_else(|_| in_real_folder(path))
}

/// Like [`real_path`], but a file that is a link keeps its name, since it belongs to the module that holds the link.
pub fn in_real_folder(path: &Path) -> PathBuf {
    path.parent().zip(path.file_name()).map_or_else(|| path.to_owned(), |(folder, name)| real_path(folder).join(name))
}

#[cfg(all(test, windows))]
mod tests {
    use super::*;

    #[test]
    fn the_start_of_a_path_has_one_spelling() {
        let long = r"\folder".repeat(50);
        for (written, expected) in [
            (r"\\?\c:\Infra", r"C:\Infra"),
            (r"c:\", r"C:\"),
            (r"\\?\UNC\Server\Share\Infra", r"\\server\Share\Infra"),
            (r"\\WSL$\Ubuntu\home", r"\\wsl$\Ubuntu\home"),
            (r"..\Infra", r"..\Infra"),
            (&format!(r"\\?\C:{long}"), &format!("C:{long}")),
        ] {
            assert_eq!(ordinary(written.into()).as_os_str(), expected);
        }
    }
}
