//! The modules that `terraform init` installed, as its manifest lists them.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::package::WILDCARDS;
use crate::Reader;

use foreplan_schemas::quirks::{VersionRange, parse_version};

/// The environment variables that decide where modules come from and where they are installed.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct InstallationSettings {
    /// `TF_DATA_DIR`, which replaces `.terraform`. A relative path starts at the root module.
    pub data_folder: Option<PathBuf>,
    /// `TF_CLOUD_HOSTNAME`, the host of a `cloud` block that names none.
    pub cloud_host: Option<String>,
    /// `TG_TF_DEFAULT_REGISTRY_HOST`, the host of a `tfr://` source that names none.
    pub terragrunt_registry: Option<String>,
}

impl InstallationSettings {
    /// The folder that `terraform init` fills for a root module.
    pub fn data_folder_of(&self, root: &Path) -> PathBuf {
        path_clean::clean(root.join(self.data_folder.as_deref().unwrap_or(Path::new(".terraform"))))
    }

    /// The file that lists the installed modules of a root module.
    pub fn manifest_of(&self, root: &Path) -> PathBuf {
        self.data_folder_of(root).join("modules").join("modules.json")
    }
}

/// By key: the names of the calls that lead to a module, joined by dots.
#[derive(Default)]
pub(super) struct Manifest(FxHashMap<String, Installed>);

struct Installed {
    source: String,
    version: Option<semver::Version>,
    folder: PathBuf,
}

/// The folders that hold other people's modules for a root. They need not lie under `.terraform`.
pub fn installed_packages(reader: &Reader, root: &Path, settings: &InstallationSettings) -> Vec<PathBuf> {
    Manifest::read(reader, root, settings).packages(root)
}

impl Manifest {
    pub fn read(reader: &Reader, root: &Path, settings: &InstallationSettings) -> Manifest {
        let may_exist = settings.data_folder.is_some() || reader.has(root, ".terraform");
        let manifest = may_exist.then(|| reader.bytes(&settings.manifest_of(root)).ok()).flatten();
        let manifest: serde_json::Value =
            manifest.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default();
        let entry = |entry: &serde_json::Value| {
            let folder = path_clean::clean(root.join(entry["Dir"].as_str()?.replace('\\', "/")));
            Some((
                entry["Key"].as_str()?.to_owned(),
                Installed {
                    source: entry["Source"].as_str()?.to_owned(),
                    version: entry["Version"].as_str().and_then(parse_version).map(|(version, _)| version),
                    folder,
                },
            ))
        };
        Manifest(manifest["Modules"].as_array().into_iter().flatten().filter_map(entry).collect())
    }

    /// None unless what was installed is still what the call asks for.
    pub fn folder_of(&self, key: &str, source: &str, constraint: Option<&str>) -> Option<&Path> {
        let installed = self.0.get(key).filter(|installed| same_source(source, &installed.source))?;
        let both = constraint.and_then(VersionRange::parse_module_constraint).zip(installed.version.as_ref());
        both.is_none_or(|(range, version)| range.allows(version)).then_some(&installed.folder)
    }

    /// The folders of the installed packages, sorted. Those under `.terraform` are omitted, because their path
    /// identifies them.
    pub fn packages(&self, root: &Path) -> Vec<PathBuf> {
        let remote = self.0.values().filter(|it| !it.source.is_empty() && !super::tree::is_local(&it.source));
        let folders = remote.map(Installed::package).filter(|it| crate::source::is_owned(it) && !root.starts_with(it));
        let mut packages: Vec<PathBuf> = folders.map(Path::to_path_buf).collect();
        packages.sort();
        packages.dedup();
        packages
    }
}

impl Installed {
    /// A source with `//` names a folder inside its package.
    fn package(&self) -> &Path {
        let inside = Path::new(super::Package::named_by(&self.source, None).1);
        let is_in_subfolder = self.folder.ends_with(inside) || inside.to_string_lossy().contains(WILDCARDS);
        let depth = if is_in_subfolder { inside.iter().count() } else { 0 };
        self.folder.ancestors().nth(depth).unwrap_or(&self.folder)
    }
}

/// Terraform records a source in its long form: with a host, a scheme and `.git` added, and its query escaped and sorted.
fn same_source(written: &str, recorded: &str) -> bool {
    let parts = |source: &str| -> (Vec<String>, Vec<String>) {
        let (path, query) = source.split_once('?').unwrap_or((source, ""));
        let words = path.split(|it: char| !it.is_alphanumeric()).filter(|word| !matches!(*word, "" | "git"));
        let decoded = |parameter| percent_encoding::percent_decode_str(parameter).decode_utf8_lossy().into_owned();
        let mut parameters: Vec<String> = query.split('&').map(decoded).collect();
        parameters.sort();
        (words.map(str::to_lowercase).collect(), parameters)
    };
    let (written, recorded) = (parts(written), parts(recorded));
    recorded.0.ends_with(&written.0) && recorded.1 == written.1
}
