//! Replaces files so that no failure leaves one half written.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use tempfile::NamedTempFile;

use super::Change;

/// Stages every file before it replaces any, since one fix may span several. The paths hold no symbolic links.
pub fn all(changes: &BTreeMap<PathBuf, Change>) -> anyhow::Result<()> {
    let mut staged = Vec::new();
    for (path, change) in changes {
        let file =
            stage(path, change).with_context(|| format!("no fix was written: cannot replace {}", path.display()));
        staged.push((path, file?));
    }
    for (path, file) in staged {
        file.persist(path).with_context(|| format!("cannot replace {}", path.display()))?;
    }
    Ok(())
}

fn stage(path: &Path, change: &Change) -> io::Result<tempfile::TempPath> {
    let metadata = fs::metadata(path)?;
    if metadata.permissions().readonly() {
        return Err(io::Error::other("it is read-only"));
    }
    if crate::disk::read(path)? != *change.original {
        return Err(io::Error::other("it changed during the run"));
    }
    let mut file = NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    file.write_all(&change.fixed)?;
    #[cfg(unix)]
    {
        // Only root may give a file away, and root is who needs to.
        use std::os::unix::fs::{MetadataExt, fchown};
        let _ = fchown(file.as_file(), Some(metadata.uid()), Some(metadata.gid()));
    }
    file.as_file().set_permissions(metadata.permissions())?;
    file.as_file().sync_all()?;
    Ok(file.into_temp_path())
}
