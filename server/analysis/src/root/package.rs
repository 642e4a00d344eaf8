//! Remote modules, and where `foreplan fetch` keeps them.

use std::fmt;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::Reader;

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
        let step = |folder: PathBuf, name: &str| match name {
            "*" => reader.listing(&folder).first().map(|only| folder.join(&only.name)),
            _ => Some(folder.join(name)),
        };
        inside.split('/').try_fold(top, step).map(path_clean::clean).filter(|folder| folder.starts_with(package))
    }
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
