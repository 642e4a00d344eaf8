//! The size limits of downloads and archives.

use anyhow::{Result, ensure};

/// The limit for a download, and for the files of one package.
#[derive(Clone, Copy)]
pub struct SizeLimit {
    pub bytes: u64,
    files: usize,
}

impl SizeLimit {
    pub const MODULE: SizeLimit = SizeLimit { bytes: 256 << 20, files: 100_000 };
    /// The largest providers are about 1 GB when they are unpacked.
    pub const PROVIDER: SizeLimit = SizeLimit { bytes: 4 << 30, files: 10_000 };

    pub fn check(self, bytes: u64, files: usize) -> Result<()> {
        let is_within = bytes <= self.bytes && files <= self.files;
        ensure!(is_within, "it exceeds the limit of {} MiB or {} files", self.bytes >> 20, self.files);
        Ok(())
    }
}
