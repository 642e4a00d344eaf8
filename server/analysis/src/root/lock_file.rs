//! Reads the dependency lock file of a root.

use std::path::Path;
use std::sync::Arc;

use foreplan_schemas::quirks::parse_version;
use foreplan_syntax::{Block, ExprKind, Name};
use semver::Version;

use super::Unit;
use crate::{LOCK_FILE, Module, Reader, Source, Table, provider_source};

/// What `.terraform.lock.hcl` says.
#[derive(Default)]
pub struct LockFile {
    versions: Table<Name, Version>,
    pub is_opentofu: bool,
    source: Option<Arc<Source>>,
}

/// A `provider` block of a lock file.
pub(super) struct LockEntry<'a> {
    /// With the host.
    pub address: &'a Name,
    /// As written, so it may name a pre-release.
    pub version: &'a Name,
    block: &'a Block,
}

impl LockEntry<'_> {
    pub fn is_opentofu(&self) -> bool {
        self.address.split('/').next().is_some_and(|host| host.contains("opentofu"))
    }

    pub fn hashes(&self) -> Vec<String> {
        match self.block.body.attribute("hashes").map(|it| &it.value.kind) {
            Some(ExprKind::Tuple(hashes)) => hashes.iter().filter_map(|it| Some(it.as_str()?.to_string())).collect(),
            _ => Vec::new(),
        }
    }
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
        let source = reader.has(folder, LOCK_FILE).then(|| reader.source(&folder.join(LOCK_FILE)));
        let mut lock = LockFile::default();
        for entry in source.iter().flat_map(|source| entries_of(source)) {
            if let Some((version, _)) = parse_version(entry.version) {
                lock.is_opentofu |= entry.is_opentofu();
                lock.versions.insert(provider_source(entry.address), version);
            }
        }
        LockFile { source, ..lock }
    }

    pub(super) fn entries(&self) -> impl Iterator<Item = LockEntry<'_>> {
        self.source.iter().flat_map(|source| entries_of(source))
    }

    /// Whether a syntax error may hide an entry or a hash.
    pub(super) fn is_damaged(&self) -> bool {
        self.source.as_ref().is_some_and(|source| !source.tree.errors.is_empty())
    }
}

fn entries_of(source: &Source) -> impl Iterator<Item = LockEntry<'_>> {
    source.tree.body.blocks_of("provider").filter_map(|block| {
        Some(LockEntry { address: block.label(0)?, version: block.body.attribute("version")?.value.as_str()?, block })
    })
}
