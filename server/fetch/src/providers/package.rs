//! The files of a release: verifies them, and finds the executable.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::hashes;
use super::release::{ProviderAddress, platform};
use crate::archive::{self, ArchiveFormat};
use crate::limits::SizeLimit;

pub const NOT_LOCKED: &str = "it matches no checksum in the lock file, so it may have been tampered with";

/// The hashes that a package is verified against. It must match one of each list that is not empty.
pub struct Expected<'a> {
    pub locked: &'a [String],
    /// The hashes that the source of the package gives for it.
    pub published: &'a [String],
}

impl Expected<'_> {
    fn lists(&self) -> impl Iterator<Item = &[String]> {
        [self.published, self.locked].into_iter().filter(|list| !list.is_empty())
    }

    pub fn is_empty(&self) -> bool {
        self.lists().next().is_none()
    }

    /// Fails unless the package, which has the `actual` hashes, is the expected one.
    fn check(&self, actual: &[String]) -> Result<()> {
        let differs = |list: &[String]| !list.is_empty() && !actual.iter().any(|hash| list.contains(hash));
        if differs(self.published) {
            bail!("it does not match its published checksum, so it is damaged or has been tampered with");
        }
        if !differs(self.locked) {
            return Ok(());
        }
        // A lock file has `zh:` hashes for all platforms, but `h1:` hashes only for those on which it was used.
        let has_zh = |list: &[String]| list.iter().any(|hash| hash.starts_with("zh:"));
        if has_zh(self.locked) && has_zh(actual) {
            bail!(NOT_LOCKED);
        }
        bail!(
            "{NOT_LOCKED} (if the lock file was written on another platform, run `terraform providers lock \
             -platform={}`)",
            platform()
        )
    }
}

/// Verifies a folder, and returns the executable in it.
pub fn open_folder(folder: &Path, address: &ProviderAddress, expected: &Expected) -> Result<PathBuf> {
    if !expected.is_empty() {
        expected.check(&[hashes::of_folder(folder)?])?;
    }
    executable_in(folder, address)
}

/// Verifies an archive whose hash is `sha256`, unpacks it into the new `folder`, and returns the executable.
pub fn open_archive(
    archive: &Path,
    sha256: &str,
    folder: &Path,
    address: &ProviderAddress,
    expected: &Expected,
) -> Result<PathBuf> {
    let mut actual = vec![hashes::of_archive_file(sha256)];
    let needs_content = |list: &[String]| !list.contains(&actual[0]) && list.iter().any(|it| it.starts_with("h1:"));
    let is_content_needed = expected.lists().any(needs_content);
    // An archive that is already known to be wrong is not unpacked.
    let without_content = |list| if needs_content(list) { &[] } else { list };
    Expected { locked: without_content(expected.locked), published: without_content(expected.published) }
        .check(&actual)?;

    archive::unpack(archive, ArchiveFormat::Zip, folder, SizeLimit::PROVIDER).context("it cannot be unpacked")?;
    if is_content_needed {
        actual.extend(hashes::of_unpacked_archive(archive, folder)?);
        expected.check(&actual)?;
    }
    let executable = executable_in(folder, address)?;
    #[cfg(unix)]
    fs::set_permissions(&executable, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    Ok(executable)
}

/// The first file, by name, that is called `terraform-provider-NAME` with an optional version or extension.
fn executable_in(folder: &Path, address: &ProviderAddress) -> Result<PathBuf> {
    let prefix = address.file_prefix();
    let is_executable = |entry: &fs::DirEntry| {
        let name = entry.file_name();
        let rest = name.to_str().and_then(|name| name.strip_prefix(&prefix));
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['_', '.'])) && entry.path().is_file()
    };
    let first = fs::read_dir(folder)?.flatten().filter(is_executable).map(|entry| entry.path()).min();
    Ok(std::path::absolute(first.with_context(|| format!("it has no file whose name starts with `{prefix}`"))?)?)
}
