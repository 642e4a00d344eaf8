//! Adds the releases of a provider that conda-forge has to its history, the newest first.

mod download;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result};
use foreplan_schemas::Mode;
use foreplan_schemas::history::{History, Writer};
use semver::{Version, VersionReq};
use smol_str::SmolStr;

use crate::plugin::Plugin;
use crate::validation::{self, Probed};

pub fn file_in(data: &Path, name: &str) -> PathBuf {
    data.join(format!("hashicorp_{name}.history"))
}

pub fn load(data: &Path, name: &str) -> Result<History> {
    let file = file_in(data, name);
    let open = || Ok::<_, anyhow::Error>(History::from_bytes(fs::read(&file)?)?);
    open().with_context(|| format!("cannot open {}", file.display()))
}

/// The file is written after each release, and those that it has already are passed over.
pub fn extend(name: &str, versions: &VersionReq, probed: &VersionReq, data: &Path) -> Result<()> {
    let file = file_in(data, name);
    let mut writer = if file.exists() { Writer::resuming(&load(data, name)?) } else { Writer::default() };
    let mut neighbours = BTreeMap::new();
    for (version, url) in download::builds(name)?.into_iter().rev() {
        if writer.has(&version) || !versions.matches(&version) {
            continue;
        }
        let (started, folder) = (Instant::now(), tempfile::tempdir()?);
        let binary = download::binary(name, &url, folder.path())?;
        let downloaded = started.elapsed();
        let neighbours = probed.matches(&version).then_some(&mut neighbours);
        match add(&mut writer, &version, binary, folder.path(), neighbours) {
            Ok(()) => crate::write_whole(&file, &writer.to_bytes(&format!("hashicorp/{name}")))?,
            // The oldest speak a protocol that Terraform has dropped.
            Err(error) => eprintln!("{name} {version} is left out: {}", error.to_string().replace('\n', " ")),
        }
        eprintln!("{name} {version}: {downloaded:.0?} to download, {:.0?} in all", started.elapsed());
    }
    Ok(())
}

/// Without `neighbours`, only the schema is read.
fn add(
    writer: &mut Writer,
    version: &Version,
    binary: PathBuf,
    scratch: &Path,
    mut neighbours: Option<&mut BTreeMap<(Mode, SmolStr), Probed>>,
) -> Result<()> {
    let (mut plugin, schema) = Plugin::unconfigured(binary, scratch)?;
    if let Some(neighbours) = &mut neighbours {
        for (key, ty) in &schema.types {
            let probed = validation::probe(&mut plugin, (key.0, &key.1), &ty.block, neighbours.remove(key))?;
            neighbours.insert(key.clone(), probed);
        }
    }
    writer.add_release(version, neighbours.is_some(), &schema.configuration);
    for (key, ty) in schema.types {
        let constraints = neighbours.as_ref().map_or(&[][..], |probed| &probed[&key].constraints);
        writer.add_type(key, &ty.block, ty.is_deprecated, constraints);
    }
    Ok(())
}
