//! The downloaded pages, one file each under `docs/v1/NAMESPACE/NAME/VERSION` in the user's cache folder.

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use anyhow::Context;
use foreplan_ide::{PageStore, PageTopic};
use semver::Version;
use tempfile::NamedTempFile;

use crate::{cache, disk};

pub struct PageCache;

impl PageStore for PageCache {
    fn versions(&self, source: &str) -> Vec<Version> {
        let entries = folder_of(source).and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten().flatten();
        entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
    }

    fn page(&self, source: &str, version: &Version, topic: &PageTopic) -> Option<String> {
        String::from_utf8(disk::read(&path_of(source, version, topic)?).ok()?).ok()
    }
}

impl PageCache {
    /// The file is renamed into place, so a killed run leaves no partial page, and runs can overlap.
    pub fn save(&self, source: &str, version: &Version, topic: &PageTopic, text: &str) -> anyhow::Result<()> {
        let path = path_of(source, version, topic).context("the name of a type is not valid")?;
        let write = || {
            let folder = path.parent().unwrap_or(&path);
            fs::create_dir_all(folder)?;
            let mut file = NamedTempFile::new_in(folder)?;
            file.write_all(text.as_bytes())?;
            file.as_file().sync_data()?;
            anyhow::Ok(file.persist(&path)?)
        };
        write().map(drop).with_context(|| format!("cannot write {}", path.display()))
    }
}

/// Whether a name from a configuration is safe as a part of a path.
pub fn is_plain(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|it| it.is_ascii_alphanumeric() || matches!(it, '_' | '-'))
}

fn folder_of(source: &str) -> Option<PathBuf> {
    let (namespace, name) = source.split_once('/').filter(|(namespace, name)| is_plain(namespace) && is_plain(name))?;
    Some(cache::folder()?.join("docs").join("v1").join(namespace).join(name))
}

fn path_of(source: &str, version: &Version, topic: &PageTopic) -> Option<PathBuf> {
    let (kind, name) = match topic {
        PageTopic::Provider => ("", "provider"),
        PageTopic::Resource(name) => ("resources", name.as_str()),
        PageTopic::DataSource(name) => ("data-sources", name.as_str()),
    };
    let folder = folder_of(source).filter(|_| is_plain(name))?;
    Some(folder.join(version.to_string()).join(kind).join(format!("{name}.md")))
}
