//! The schema of every release of a provider that conda-forge has.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use foreplan_schemas::Provider;
use foreplan_toolbox::Installed;
use semver::Version;
use serde::Deserialize;

use crate::catalog::Release;
use crate::schema;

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

/// Oldest first. `scratch` keeps each schema for the next run. The binaries come to tens of gigabytes, so none is kept.
pub fn schemas(name: &str, scratch: &Path) -> Result<Vec<Provider>> {
    let mut schemas = Vec::new();
    for (version, url) in builds(name)?.into_iter().rev() {
        let release = Release { name: name.to_owned(), version };
        match release.load_from(scratch).or_else(|_| download_and_read(&release, &url, scratch)) {
            Ok(schema) => schemas.push(schema),
            // The oldest speak a protocol that Terraform has dropped.
            Err(error) => eprintln!("{release} is left out: {}", error.to_string().replace('\n', " ")),
        }
    }
    schemas.reverse();
    Ok(schemas)
}

/// The address of the last build of each release.
fn builds(name: &str) -> Result<BTreeMap<Version, String>> {
    let package = format!("terraform-provider-{name}");
    let found =
        micromamba(Command::new("micromamba").args(["search", "--json", "--channel", "conda-forge", &package]))?;
    let mut builds = serde_json::from_slice::<Search>(&found)?.result.pkgs;
    builds.sort_by_key(|build| build.build_number);
    Ok(builds.into_iter().filter_map(|build| Some((build.version.parse().ok()?, build.url))).collect())
}

fn download_and_read(release: &Release, url: &str, scratch: &Path) -> Result<Provider> {
    fs::create_dir_all(scratch)?;
    let folder = tempfile::tempdir_in(scratch)?;
    let prefix = folder.path().join("prefix");
    let mut install = Command::new("micromamba");
    install.args(["create", "--quiet", "--yes", "--prefix"]).arg(&prefix).arg(url);
    micromamba(install.env("CONDA_PKGS_DIRS", folder.path().join("packages")))?;
    let binary = Installed::at(prefix).binary(&format!("terraform-provider-{}", release.name))?;
    let schema = schema::of_binary(release, Some(&binary), folder.path())?;
    fs::write(release.file_in(scratch), schema.as_bytes())?;
    Ok(schema)
}

fn micromamba(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.stdin(Stdio::null()).output().context("cannot run micromamba")?;
    ensure!(output.status.success(), "micromamba failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(output.stdout)
}
