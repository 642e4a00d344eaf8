//! Reads the dependency lock file of a root.

use std::path::Path;

use foreplan_schemas::quirks::parse_version;
use foreplan_syntax::Name;
use semver::Version;

use super::Unit;
use crate::{LOCK_FILE, Module, Reader, Table, provider_source};

/// What `.terraform.lock.hcl` says.
#[derive(Default)]
pub struct LockFile {
    versions: Table<Name, Version>,
    pub is_opentofu: bool,
}

impl LockFile {
    pub fn version_of(&self, source: &str) -> Option<&Version> {
        self.versions.get(source)
    }

    /// The one beside the root module, unless Terragrunt copies the unit's own over it.
    pub(super) fn of_root(reader: &Reader, module: &Module, unit: Option<&Unit>) -> LockFile {
        let overlay = unit.and_then(|unit| unit.overlay.as_deref());
        LockFile::read(reader, overlay.filter(|it| reader.has(it, LOCK_FILE)).unwrap_or(&module.folder))
    }

    pub fn read(reader: &Reader, folder: &Path) -> LockFile {
        let mut lock = LockFile::default();
        if !reader.has(folder, LOCK_FILE) {
            return lock;
        }
        for block in reader.source(&folder.join(LOCK_FILE)).tree.body.blocks_of("provider") {
            let version = block.body.attribute("version").and_then(|version| parse_version(version.value.as_str()?));
            if let (Some(address), Some((version, _))) = (block.label(0), version) {
                lock.is_opentofu |= address.split('/').next().is_some_and(|host| host.contains("opentofu"));
                lock.versions.insert(provider_source(address), version);
            }
        }
        lock
    }
}
