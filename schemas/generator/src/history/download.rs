//! The releases of a provider that conda-forge has.

use std::collections::{BTreeMap, VecDeque};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::thread;

use anyhow::{Context, Result, ensure};
use foreplan_schemas::history::Release;
use foreplan_toolbox::Installed;
use semver::Version;
use serde::Deserialize;
use tempfile::TempDir;

#[derive(Deserialize)]
struct Search {
    result: Found,
}

#[derive(Deserialize)]
struct Found {
    pkgs: Vec<Build>,
}

#[derive(Deserialize)]
struct Build {
    version: String,
    build_number: u32,
    url: String,
}

/// The address of the last build of each release.
pub fn builds(name: &str) -> Result<BTreeMap<Version, String>> {
    let package = format!("terraform-provider-{name}");
    let found =
        micromamba(Command::new("micromamba").args(["search", "--json", "--channel", "conda-forge", &package]))?;
    let mut builds = serde_json::from_slice::<Search>(&found)?.result.pkgs;
    builds.sort_by_key(|build| build.build_number);
    Ok(builds.into_iter().filter_map(|build| Some((build.version.parse().ok()?, build.url))).collect())
}

/// The binaries come to tens of gigabytes, so each goes to a folder of its own and not to the tools' cache.
pub struct Download {
    pub version: Version,
    pub binary: PathBuf,
    pub folder: TempDir,
}

/// Downloads some releases of a history, in order.
pub fn of(name: &str, releases: &[&Release]) -> Result<impl Iterator<Item = Result<Download>>> {
    let mut builds = builds(name)?;
    let build = |release: &&Release| {
        builds.remove_entry(&release.version).with_context(|| format!("{name} {} has no build", release.version))
    };
    Ok(ahead(name, releases.iter().map(build).collect::<Result<_>>()?))
}

/// In order, with the next few on their way meanwhile.
pub fn ahead(name: &str, builds: Vec<(Version, String)>) -> impl Iterator<Item = Result<Download>> {
    const AHEAD: usize = 2;
    let start = |(version, url): (Version, String)| {
        let name = name.to_owned();
        thread::spawn(move || {
            let folder = tempfile::tempdir()?;
            Ok(Download { version, binary: binary(&name, &url, folder.path())?, folder })
        })
    };
    let mut waiting = builds.into_iter().map(start);
    let mut running: VecDeque<_> = waiting.by_ref().take(AHEAD).collect();
    std::iter::from_fn(move || {
        let done = running.pop_front()?.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        running.extend(waiting.next());
        Some(done)
    })
}

fn binary(name: &str, url: &str, folder: &Path) -> Result<PathBuf> {
    let prefix = folder.join("prefix");
    let mut install = Command::new("micromamba");
    install.args(["create", "--quiet", "--yes", "--prefix"]).arg(&prefix).arg(url);
    micromamba(install.env("CONDA_PKGS_DIRS", folder.join("packages")))?;
    Ok(Installed::at(prefix).binary(&format!("terraform-provider-{name}"))?)
}

fn micromamba(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.stdin(Stdio::null()).output().context("cannot run micromamba")?;
    ensure!(output.status.success(), "micromamba failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(output.stdout)
}
