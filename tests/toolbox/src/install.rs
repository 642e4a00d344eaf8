//! Exact versions of conda-forge packages, installed once into a cache folder.

use std::env;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The binary of a Terraform release.
pub fn terraform(version: &str) -> io::Result<PathBuf> {
    Package::new("terraform", version).install()?.binary("terraform")
}

/// The binary of an OpenTofu release.
pub fn opentofu(version: &str) -> io::Result<PathBuf> {
    Package::new("opentofu", version).install()?.binary("tofu")
}

/// The binary of a Terragrunt release.
pub fn terragrunt(version: &str) -> io::Result<PathBuf> {
    Package::new("terragrunt", version).install()?.binary("terragrunt")
}

/// The binary of a provider, by its short name, such as `aws`.
pub fn provider(name: &str, version: &str) -> io::Result<PathBuf> {
    let package = format!("terraform-provider-{name}");
    Package::new(&package, version).install()?.binary(&package)
}

/// `FOREPLAN_TOOLS`, else `foreplan-tools` in the user's cache folder.
pub fn tools_folder() -> io::Result<PathBuf> {
    let setting = |name: &str| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let cache = || setting("XDG_CACHE_HOME").or_else(|| Some(setting("HOME")?.join(".cache")));
    let folder = setting("FOREPLAN_TOOLS").or_else(|| Some(cache()?.join("foreplan-tools")));
    std::path::absolute(folder.ok_or_else(|| io::Error::other("no cache folder: set FOREPLAN_TOOLS or HOME"))?)
}

#[derive(Debug, Clone)]
pub struct Package {
    name: String,
    version: String,
    dependencies: bool,
}

impl Package {
    /// The package alone, which is enough for a static binary.
    pub fn new(name: &str, version: &str) -> Self {
        Self { name: name.to_owned(), version: version.to_owned(), dependencies: false }
    }

    pub fn with_dependencies(self) -> Self {
        Self { dependencies: true, ..self }
    }

    /// Installs the package unless it is there already. Several processes may call this at once.
    pub fn install(&self) -> io::Result<Installed> {
        let folder = tools_folder()?;
        let stem = format!("{}-{}{}", self.name, self.version, if self.dependencies { "-full" } else { "" });
        let prefix = folder.join(&stem);
        fs::create_dir_all(&folder)?;
        let _package = locked(&folder.join(format!(".{stem}.lock")))?;
        if !self.is_recorded_in(&prefix) {
            // All runs of micromamba share one cache, and one can fail while another rewrites it.
            let _cache = locked(&folder.join(".micromamba.lock"))?;
            self.create(&prefix)?;
        }
        Ok(Installed { prefix })
    }

    /// The record is written after the files, so an interrupted install has none.
    fn is_recorded_in(&self, prefix: &Path) -> bool {
        let record = format!("{}-{}-", self.name, self.version);
        let mut entries = fs::read_dir(prefix.join("conda-meta")).into_iter().flatten().flatten();
        entries.any(|entry| entry.file_name().to_string_lossy().starts_with(&record))
    }

    fn create(&self, prefix: &Path) -> io::Result<()> {
        let Self { name, version, dependencies } = self;
        eprintln!("installing {name} {version} from conda-forge");
        if prefix.exists() {
            fs::remove_dir_all(prefix)?;
        }
        let output = Command::new("micromamba")
            .args(["create", "--quiet", "--yes", "--channel", "conda-forge", "--prefix"])
            .arg(prefix)
            .args((!dependencies).then_some("--no-deps"))
            .arg(format!("{name}=={version}"))
            .stdin(Stdio::null())
            .output()
            .map_err(|error| match error.kind() {
                ErrorKind::NotFound => io::Error::new(
                    ErrorKind::NotFound,
                    format!("micromamba is needed to install {name} {version}, and is not on PATH"),
                ),
                _ => error,
            })?;
        if output.status.success() {
            return Ok(());
        }
        let reason = String::from_utf8_lossy(&output.stderr);
        Err(io::Error::other(format!("micromamba could not install {name} {version}: {}", reason.trim())))
    }
}

#[derive(Debug, Clone)]
pub struct Installed {
    prefix: PathBuf,
}

impl Installed {
    /// A package that the caller installed.
    pub fn at(prefix: PathBuf) -> Self {
        Self { prefix }
    }
    pub fn prefix(&self) -> &Path {
        &self.prefix
    }

    /// `bin/NAME`, or else a file named `NAME_v...`, as providers are.
    pub fn binary(&self, name: &str) -> io::Result<PathBuf> {
        let usual = self.prefix.join("bin").join(name);
        if usual.is_file() {
            return Ok(usual);
        }
        find_file(&self.prefix, &format!("{name}_v"))?.ok_or_else(|| {
            io::Error::new(ErrorKind::NotFound, format!("{} holds no {name} binary", self.prefix.display()))
        })
    }
}

/// Waits for the lock, which is held until the file is dropped.
pub(crate) fn locked(path: &Path) -> io::Result<File> {
    let file = File::create(path)?;
    file.lock()?;
    Ok(file)
}

fn find_file(folder: &Path, start: &str) -> io::Result<Option<PathBuf>> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            if let Some(found) = find_file(&entry.path(), start)? {
                return Ok(Some(found));
            }
        } else if entry.file_name().to_string_lossy().starts_with(start) {
            return Ok(Some(entry.path()));
        }
    }
    Ok(None)
}
