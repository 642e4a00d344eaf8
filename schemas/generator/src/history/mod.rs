//! Adds the releases of a provider that conda-forge has to its history, the newest first.

pub mod download;
pub mod keywords;
pub mod reprobe;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result};
use foreplan_schemas::Mode;
use foreplan_schemas::history::{History, Release, Writer};
use semver::{Version, VersionReq};
use smol_str::SmolStr;

use crate::catalog::source_of;
use foreplan_prober::validation::{self, Probed};

pub fn file_in(data: &Path, name: &str) -> PathBuf {
    data.join(format!("{}.history", source_of(name).replace('/', "_")))
}

pub fn load(data: &Path, name: &str) -> Result<History> {
    let file = file_in(data, name);
    let open = || Ok::<_, anyhow::Error>(History::from_bytes(fs::read(&file)?)?);
    open().with_context(|| format!("cannot open {}", file.display()))
}

/// The last release of each major version, every `step`th before it, and the first one. They are sorted.
pub fn spaced(releases: &[Release], step: usize) -> Vec<&Release> {
    let majors = releases.chunk_by(|left, right| left.version.major == right.version.major);
    let mut chosen: Vec<&Release> =
        majors.flat_map(|major| major.iter().rev().step_by(step.max(1)).chain(major.first())).collect();
    chosen.sort_by_key(|release| &release.version);
    chosen.dedup();
    chosen
}

/// The file is written after each release, and those that it has already are skipped.
pub fn extend(name: &str, versions: &VersionReq, data: &Path) -> Result<()> {
    let file = file_in(data, name);
    let mut writer = if file.exists() { Writer::resuming(&load(data, name)?) } else { Writer::default() };
    let mut neighbours = BTreeMap::new();
    let mut builds = download::builds(name)?;
    builds.retain(|version, _| !writer.has(version) && versions.matches(version));
    for download in download::ahead(name, builds.into_iter().rev().collect()) {
        let (download::Download { version, binary, folder }, started) = (download?, Instant::now());
        match add(&mut writer, &version, binary, folder.path(), &mut neighbours) {
            Ok(()) => crate::write_whole(&file, &writer.to_bytes(&source_of(name)))?,
            // The oldest speak a protocol that Terraform has dropped.
            Err(error) => eprintln!("{name} {version} is left out: {}", error.to_string().replace('\n', " ")),
        }
        eprintln!("{name} {version}: {:.0?}", started.elapsed());
    }
    Ok(())
}

/// `neighbours` has each type as it was last probed.
fn add(
    writer: &mut Writer,
    version: &Version,
    binary: PathBuf,
    scratch: &Path,
    neighbours: &mut BTreeMap<(Mode, SmolStr), Probed>,
) -> Result<()> {
    let (mut plugin, schema) = crate::providers::unconfigured(binary, scratch)?;
    for (key, ty) in &schema.types {
        let probed = validation::probe(&mut plugin, (key.0, &key.1), &ty.block, neighbours.remove(key))?;
        neighbours.insert(key.clone(), probed);
    }
    writer.add_release(version, &schema.configuration);
    for (key, ty) in schema.types {
        writer.add_type(key.clone(), &ty.block, ty.is_deprecated, &neighbours[&key].constraints);
    }
    Ok(())
}
