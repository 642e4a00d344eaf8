//! Hashes files.

use std::fs::File;
use std::io::{self, BufReader};
use std::path::Path;

use sha2::{Digest, Sha256};

/// The SHA-256 hash of a file, in lower-case hexadecimal digits.
pub fn sha256_of(file: &Path) -> io::Result<String> {
    let mut hasher = Sha256::new();
    io::copy(&mut BufReader::with_capacity(1 << 16, File::open(file)?), &mut hasher)?;
    Ok(format!("{:x}", hasher.finalize()))
}
