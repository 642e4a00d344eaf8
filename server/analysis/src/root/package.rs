//! Remote modules, and where `foreplan fetch` keeps them.

use std::fmt;
use std::path::{Path, PathBuf};

use foreplan_value::Engine;
use globset::{GlobBuilder, GlobSetBuilder};
use sha2::{Digest, Sha256};

use crate::{EntryKind, Reader};

/// In a registry address, this host stands for the host that runs the root module.
pub const GENERIC_REGISTRY_HOST: &str = "localterraform.com";

/// What is downloaded for a remote `source`. Several modules may be folders of one package.
///
/// It is printed without the passwords and tokens that its address may hold.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Package {
    /// The source without its `//` folder.
    pub address: String,
    /// The constraint of a call to a registry.
    pub version: Option<String>,
}

/// How a root module uses a [`Package`].
#[derive(Debug, Clone)]
pub struct PackageUse {
    /// Whether the package still has to be downloaded.
    pub is_missing: bool,
    pub engine: Engine,
    pub root: PathBuf,
    /// Whether Terragrunt downloads the package, and not the engine.
    pub is_unit_source: bool,
}

impl Package {
    /// With the folder that the source names inside it.
    pub fn named_by<'a>(source: &'a str, version: Option<&str>) -> (Package, &'a str) {
        let (path, query) = source.split_at(source.find('?').unwrap_or(source.len()));
        let after_scheme = path.find("://").map_or(0, |at| at + 3);
        let (package, inside) = match path[after_scheme..].split_once("//") {
            Some((package, inside)) => (&path[..after_scheme + package.len()], inside),
            None => (path, ""),
        };
        (Package { address: format!("{package}{query}"), version: version.map(String::from) }, inside)
    }

    /// Replaces [`GENERIC_REGISTRY_HOST`] with the real host, so that the cache keeps the modules of two hosts apart.
    pub(super) fn on_host(self, host: Option<&str>) -> Package {
        let path =
            self.address.split_once('/').filter(|(written, _)| written.eq_ignore_ascii_case(GENERIC_REGISTRY_HOST));
        match host.zip(path) {
            Some((host, (_, path))) => Package { address: format!("{host}/{path}"), ..self },
            None => self,
        }
    }
}

impl fmt::Display for Package {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&without_secrets(&self.address))?;
        self.version.iter().try_for_each(|version| write!(formatter, " {version}"))
    }
}

impl fmt::Debug for Package {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

/// A source without its credentials, and with only those parameters that are known to be no secret.
pub fn without_secrets(source: &str) -> String {
    let (path, query) = source.split_once('?').unwrap_or((source, ""));
    let (scheme, rest) = path.split_at(path.find("://").map_or(0, |at| at + 3));
    let is_secret =
        |(user, _): &(&str, &str)| *user != "git" && (!scheme.is_empty() || user.replace("::", "").contains(':'));
    let rest = rest.rsplit_once('@').filter(is_secret).map_or(rest, |(_, rest)| rest);
    let is_public =
        |parameter: &&str| ["ref=", "depth=", "archive=", "version="].iter().any(|it| parameter.starts_with(it));
    let query = query.split('&').filter(is_public).collect::<Vec<_>>().join("&");
    format!("{scheme}{rest}{}{query}", if query.is_empty() { "" } else { "?" })
}

/// The folder of fetched modules. It has a folder for the files of each package, which never changes, and a record for
/// each [`Package`], which holds the path from [`packages`](Self::packages) to its files.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ModuleCache(PathBuf);

impl ModuleCache {
    /// `cache` is absolute. The layout has its version in the path, so that another release can lay its own beside it.
    pub fn under(cache: &Path) -> ModuleCache {
        ModuleCache(cache.join("modules").join("v1"))
    }

    pub fn folder(&self) -> &Path {
        &self.0
    }

    pub fn packages(&self) -> PathBuf {
        self.0.join("packages")
    }

    pub fn records(&self) -> PathBuf {
        self.0.join("records")
    }

    pub fn record_of(&self, package: &Package) -> PathBuf {
        let version = package.version.as_deref().unwrap_or_default().replace(' ', "");
        self.records().join(format!("{:x}", Sha256::digest(format!("{}\n{version}", package.address))))
    }

    /// The top of the package that a path lies in.
    pub(crate) fn package_around(&self, path: &Path) -> Option<PathBuf> {
        let name = path.strip_prefix(&self.0).ok()?.strip_prefix("packages").ok()?.iter().next()?;
        Some(self.packages().join(name))
    }

    /// A folder of a package, if that has been fetched.
    pub fn find(&self, reader: &Reader, package: &Package, inside: &str) -> Option<PathBuf> {
        // Where nothing was ever fetched, one look answers for every call.
        reader.resolve(&self.packages())?;
        let record = reader.bytes(&self.record_of(package)).ok()?;
        let top = path_clean::clean(self.packages().join(str::from_utf8(&record).ok()?.trim_end()));
        let package = self.package_around(&top).filter(|_| reader.resolve(&top).is_some())?;
        let subfolders = |folder: &Path| {
            let listing = reader.listing(folder);
            listing.iter().filter(|it| it.kind == EntryKind::Folder).map(|it| it.name.clone()).collect()
        };
        let matches = if inside.contains(WILDCARDS) { matching_folders(&top, inside, subfolders) } else { Vec::new() };
        // Without exactly one match the path stays as it is written, and is reported as missing.
        let folder =
            <[PathBuf; 1]>::try_from(matches).map_or_else(|_| top.join(inside.trim_start_matches('/')), |[only]| only);
        Some(path_clean::clean(folder)).filter(|folder| folder.starts_with(package))
    }
}

pub(super) const WILDCARDS: [char; 2] = ['*', '['];
const MAX_MATCHES: usize = 1000;

/// Lists the folders below `top` that the `//` part of a source matches. `subfolders` lists the names in a folder.
pub fn matching_folders(top: &Path, pattern: &str, subfolders: impl Fn(&Path) -> Vec<String>) -> Vec<PathBuf> {
    let mut folders = vec![top.to_owned()];
    for part in pattern.split('/').filter(|part| !matches!(*part, "" | ".")) {
        // Braces have no special meaning in Go's patterns.
        let glob = GlobBuilder::new(&part.replace('{', "[{]").replace('}', "[}]")).build();
        let Ok(matcher) = glob.and_then(|glob| GlobSetBuilder::new().add(glob).build()) else { return Vec::new() };
        let mut matches = Vec::new();
        for folder in &folders {
            matches
                .extend(subfolders(folder).iter().filter(|name| matcher.is_match(name)).map(|name| folder.join(name)));
        }
        // Links to a parent folder would otherwise multiply the matches at each level.
        matches.truncate(MAX_MATCHES);
        folders = matches;
    }
    folders
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_folder_is_split_off_and_the_query_stays() {
        for (source, address, inside) in [
            ("a/b/c", "a/b/c", ""),
            ("a/b/c//modules/d", "a/b/c", "modules/d"),
            ("git::https://host/r.git//d/e?ref=x//y", "git::https://host/r.git?ref=x//y", "d/e"),
            ("git::file:///r//d", "git::file:///r", "d"),
            ("git@host:r.git///?ref=1", "git@host:r.git?ref=1", "/"),
        ] {
            let (package, folder) = Package::named_by(source, None);
            assert_eq!((package.address.as_str(), folder), (address, inside));
        }
    }

    #[test]
    fn a_subfolder_may_have_wildcards() {
        let subfolders = |folder: &Path| match folder.to_str() {
            Some("top") => ["net-1.0", "net-2.0", "{a}"].map(String::from).into(),
            _ if folder.ends_with("net-1.0") => vec!["sub".into()],
            _ => Vec::new(),
        };
        for (pattern, expected) in [
            ("", &["top"][..]),
            ("*/sub/", &["top/net-1.0/sub"]),
            ("net-*", &["top/net-1.0", "top/net-2.0"]),
            ("./net-[^1].0", &["top/net-2.0"]),
            ("*-[0-1].*/s*", &["top/net-1.0/sub"]),
            ("{a}", &["top/{a}"]),
            ("net-[", &[]),
        ] {
            let expected: Vec<&Path> = expected.iter().map(Path::new).collect();
            assert_eq!(matching_folders(Path::new("top"), pattern, subfolders), expected, "{pattern}");
        }
    }

    #[test]
    fn no_secret_is_printed() {
        for (source, printed) in [
            ("git::https://me:secret@host/r.git//d?ref=1", "git::https://host/r.git//d?ref=1"),
            ("https://secret@host/a.zip?token=secret&archive=zip", "https://host/a.zip?archive=zip"),
            ("https://me:sec/ret@host/a.zip", "https://host/a.zip"),
            ("git::ssh://git@host/r?sshkey=secret", "git::ssh://git@host/r"),
            ("git::git@host:r.git", "git::git@host:r.git"),
            ("me:secret@host/r.git", "host/r.git"),
        ] {
            assert_eq!(without_secrets(source), printed);
        }
    }
}
