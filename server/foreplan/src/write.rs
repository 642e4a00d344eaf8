//! Writes files atomically: each is written completely or not at all, and no temporary file remains.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use anyhow::Context;
use signal_hook::{consts, flag, low_level};
use tempfile::TempPath;

#[cfg(unix)]
const SIGNALS: &[i32] = &[consts::SIGINT, consts::SIGTERM, consts::SIGHUP];
#[cfg(not(unix))]
const SIGNALS: &[i32] = &[consts::SIGINT, consts::SIGTERM];

pub struct Replacement<'a> {
    /// The path, with all symbolic links resolved.
    pub path: &'a Path,
    /// What the file must still hold, if the new content was made from that.
    pub expected: Option<&'a [u8]>,
    pub content: &'a [u8],
}

/// Stages every file before it replaces any, since one change may span several. Ctrl-C waits until all are replaced or
/// none is.
pub fn all(files: &[Replacement]) -> anyhow::Result<()> {
    let (is_done, caught) = (Arc::new(AtomicBool::new(false)), Arc::new(AtomicUsize::new(0)));
    for signal in SIGNALS {
        flag::register_usize(*signal, caught.clone(), *signal as usize)?;
        flag::register_conditional_default(*signal, is_done.clone())?;
    }
    let result = replace(files, || caught.load(Ordering::SeqCst) != 0);
    is_done.store(true, Ordering::SeqCst);
    match caught.load(Ordering::SeqCst) {
        0 => result,
        signal => Ok(low_level::emulate_default_handler(signal as i32)?),
    }
}

/// Keeps other runs from updating a file in this folder, until it is dropped. Not every file system has locks, and there
/// [`Replacement::expected`] turns a lost update into an error.
pub fn lock(folder: &Path) -> Option<File> {
    // Windows cannot lock a folder, so there all runs of a user take turns with one file.
    let file =
        if cfg!(windows) { File::create(std::env::temp_dir().join("foreplan.lock")) } else { File::open(folder) };
    file.ok().filter(|file| file.lock().is_ok())
}

fn replace(files: &[Replacement], is_interrupted: impl Fn() -> bool) -> anyhow::Result<()> {
    let mut staged = Vec::new();
    for file in files {
        staged.push(stage(file).with_context(|| format!("nothing was written: cannot write {}", file.path.display()))?);
        anyhow::ensure!(!is_interrupted(), "nothing was written: interrupted");
    }
    for (Replacement { path, .. }, staged) in files.iter().zip(staged) {
        staged.persist(path).with_context(|| format!("cannot replace {}", path.display()))?;
    }
    Ok(())
}

fn stage(Replacement { path, expected, content }: &Replacement) -> io::Result<TempPath> {
    let old = match fs::metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound && expected.is_none() => None,
        metadata => Some(metadata?),
    };
    if old.as_ref().is_some_and(|old| old.permissions().readonly()) {
        return Err(io::Error::other("it is read-only"));
    }
    if let Some(expected) = expected
        && crate::disk::read(path)? != *expected
    {
        return Err(io::Error::other("it changed during the run"));
    }
    #[cfg_attr(not(unix), expect(unused_mut))]
    let mut builder = tempfile::Builder::new();
    // A temporary file is private by default, and a new file is to have the usual mode.
    #[cfg(unix)]
    if old.is_none() {
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    }
    let mut file = builder.tempfile_in(path.parent().unwrap_or(path))?;
    file.write_all(content)?;
    if let Some(old) = old {
        #[cfg(unix)]
        {
            // Only root can change the owner, and only root needs to.
            use std::os::unix::fs::{MetadataExt, fchown};
            let _ = fchown(file.as_file(), Some(old.uid()), Some(old.gid()));
        }
        file.as_file().set_permissions(old.permissions())?;
    }
    file.as_file().sync_all()?;
    Ok(file.into_temp_path())
}
