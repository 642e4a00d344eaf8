//! The hashes that lock files and mirrors use. `zh:` is the SHA-256 hash of a zip archive. `h1:` is Go's hash of a
//! folder, which covers the name and the content of each file.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use crate::digest::sha256_of;

/// The SHA-256 hash of each file, by its path with `/` between the names.
type Listing = BTreeMap<String, String>;

pub fn of_archive_file(sha256: &str) -> String {
    format!("zh:{sha256}")
}

pub fn of_folder(folder: &Path) -> Result<String> {
    Ok(h1(&listing_of(folder)?))
}

/// The `h1:` hashes of an archive that was unpacked into `folder`. Terraform counts the folder entries of an archive as
/// empty files, so the same package has a second hash before it is unpacked.
pub fn of_unpacked_archive(archive: &Path, folder: &Path) -> Result<[String; 2]> {
    let mut listing = listing_of(folder)?;
    let unpacked = h1(&listing);
    let mut zip = zip::ZipArchive::new(File::open(archive)?)?;
    for index in 0..zip.len() {
        let name = String::from_utf8_lossy(zip.by_index_raw(index)?.name_raw()).into_owned();
        if name.ends_with('/') {
            listing.insert(checked(name)?, format!("{:x}", Sha256::digest([])));
        }
    }
    Ok([unpacked, h1(&listing)])
}

fn listing_of(folder: &Path) -> Result<Listing> {
    let mut listing = Listing::new();
    for entry in WalkDir::new(folder).min_depth(1) {
        let entry = entry?;
        if entry.file_type().is_dir() {
            continue;
        }
        ensure!(entry.path().is_file(), "it contains something that is not a regular file");
        let names: Option<Vec<&str>> = entry.path().strip_prefix(folder)?.iter().map(|it| it.to_str()).collect();
        let name = names.context("it contains a file whose name is not valid UTF-8")?.join("/");
        listing.insert(checked(name)?, sha256_of(entry.path())?);
    }
    Ok(listing)
}

/// A line break in a name could make one file look like several in the hashed text.
fn checked(name: String) -> Result<String> {
    ensure!(!name.contains('\n'), "it contains a file whose name has a line break");
    Ok(name)
}

fn h1(listing: &Listing) -> String {
    let lines: String = listing.iter().map(|(name, sha256)| format!("{sha256}  {name}\n")).collect();
    format!("h1:{}", BASE64_STANDARD.encode(Sha256::digest(lines)))
}
