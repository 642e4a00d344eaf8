//! Describes the provider binaries that a root needs. A check does not use this.

use std::path::{Path, PathBuf};

use foreplan_schemas::quirks::{VersionRange, parse_version};
use foreplan_syntax::Name;
use foreplan_value::Engine;
use semver::Version;

use super::{Basis, LockFile, Package, ProviderChoice, Root};
use crate::module::{required_providers, written_requirement};
use crate::{Reader, Settings, provider_source};

/// What a root says about the binary of one provider.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ProviderNeed {
    /// The key of the provider in [`Root::providers`].
    pub source: Name,
    /// As the lock file or `required_providers` writes it. The host is optional.
    pub address: String,
    /// The version that a setting, the lock file or an exact constraint names. It may be a pre-release.
    pub version: Option<Version>,
    pub allowed: VersionRange,
    /// The hashes that the lock file has for `version`.
    pub hashes: Vec<String>,
    pub engine: Engine,
    /// The `.terraform` folders in which `init` may have installed it.
    pub data_folders: Vec<PathBuf>,
}

impl Root {
    /// Lists the providers that the root uses, without the built-in one. Returns `None` if the lock file has a syntax
    /// error, because its hashes cannot be enforced then.
    pub fn provider_needs(&self, reader: &Reader, settings: &Settings) -> Option<Vec<ProviderNeed>> {
        let lock = LockFile::of_root(reader, &self.tree.module, self.unit.as_deref());
        let data_folders = self.data_folders(reader, settings);
        let choices = self.providers.values().filter(|choice| choice.source != "builtin/terraform");
        (!lock.is_damaged()).then(|| choices.map(|choice| self.need_of(choice, &lock, &data_folders)).collect())
    }

    fn need_of(&self, choice: &ProviderChoice, lock: &LockFile, data_folders: &[PathBuf]) -> ProviderNeed {
        let sources = self.tree.all().into_iter().flat_map(|node| &node.module.sources);
        let required = sources.flat_map(|source| required_providers(source)).map(written_requirement);
        let required: Vec<_> = required.filter(|(address, _)| provider_source(address) == choice.source).collect();
        let with_parts = |count| required.iter().map(|(address, _)| *address).find(|it| it.split('/').count() == count);
        let with_host = with_parts(3);

        // The choice has no pre-release suffix, so the exact version comes from the text.
        let pinned = choice.version.as_ref().filter(|_| choice.basis == Basis::Pinned);
        let is_pinned = |text: &&str| parse_version(text).is_some_and(|(version, _)| Some(&version) == pinned);
        let engine = self.dialect.engine;
        let locked = lock
            .entries()
            .filter(|entry| provider_source(entry.address) == choice.source && is_pinned(&entry.version.as_str()))
            .filter(|entry| with_host.is_none_or(|address| address.eq_ignore_ascii_case(entry.address)))
            .min_by_key(|entry| entry.is_opentofu() != (engine == Engine::OpenTofu));
        let constraints = required.iter().filter_map(|(_, it)| it.as_str()).flat_map(|it| it.split(','));
        let exact = constraints.map(|it| it.trim().trim_start_matches(['=', ' ', 'v'])).filter(is_pinned);
        let mut written = locked.iter().map(|entry| entry.version.as_str()).chain(exact);

        let address = locked.as_ref().map(|entry| entry.address).or(with_host).or_else(|| with_parts(2));
        ProviderNeed {
            source: choice.source.clone(),
            address: address.unwrap_or(&choice.source).to_string(),
            version: written.next().and_then(|text| Version::parse(text).ok()).or_else(|| pinned.cloned()),
            allowed: choice.allowed.clone(),
            hashes: locked.as_ref().map(|entry| entry.hashes()).unwrap_or_default(),
            engine,
            data_folders: data_folders.to_vec(),
        }
    }

    fn data_folders(&self, reader: &Reader, settings: &Settings) -> Vec<PathBuf> {
        let mut working_folders = vec![self.folder().to_owned()];
        if let Some(unit) = &self.unit {
            // Terragrunt runs the engine in `.terragrunt-cache/HASH/HASH`, followed by what the source has after `//`.
            let source = unit.sources.first().and_then(|source| source.written.as_deref());
            let inside = source.map_or("", |source| Package::named_by(source, None).1);
            let children =
                |folder: &Path| reader.listing(folder).iter().map(|it| folder.join(&it.name)).collect::<Vec<_>>();
            let copies = children(&unit.folder.join(".terragrunt-cache")).into_iter().flat_map(|it| children(&it));
            working_folders.extend(copies.map(|copy| copy.join(inside.trim_start_matches('/'))));
        }
        let mut folders: Vec<PathBuf> = working_folders
            .iter()
            .flat_map(|folder| [settings.installation.data_folder_of(folder), folder.join(".terraform")])
            .collect();
        folders.dedup();
        folders
    }
}
