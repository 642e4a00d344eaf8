//! `foreplan schema add` with the output of `terraform providers schema -json`.

use std::collections::BTreeMap;
use std::io::{IsTerminal, Read};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;

use anyhow::{Context, bail, ensure};
use foreplan_analysis::{LockFile, Store, provider_source};
use foreplan_schemas::Provider;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::arguments::AddSchemaArguments;
use crate::disk::Disk;
use crate::schema_cache::Destination;
use crate::terminal;

#[derive(Deserialize)]
struct Listing {
    #[serde(rename = "format_version")]
    _format_version: IgnoredAny,
    #[serde(default)]
    provider_schemas: BTreeMap<String, IgnoredAny>,
}

/// Adds the schemas. Nothing is saved unless every provider can be read.
pub fn run(options: &AddSchemaArguments, input: &[u8]) -> anyhow::Result<()> {
    let folder = crate::commands::existing(&options.dir)?;
    let lock = LockFile::read(&Store::new(Arc::new(Disk)).reader(), &folder);
    let json = input.strip_prefix("\u{feff}".as_bytes()).unwrap_or(input);
    let listing: Listing =
        serde_json::from_slice(json).context("the input is not the output of `terraform providers schema -json`")?;
    for (named, _) in &options.provider {
        let is_there =
            listing.provider_schemas.keys().any(|address| provider_source(address) == provider_source(named));
        ensure!(is_there, "the input has no schema for {named}");
    }
    ensure!(!listing.provider_schemas.is_empty(), "the input contains no provider schemas; run `terraform init` first");

    let mut providers = Vec::new();
    for address in listing.provider_schemas.keys() {
        let source = provider_source(address);
        let named = options.provider.iter().find(|(named, _)| provider_source(named) == source);
        if source.starts_with("builtin/") || (named.is_none() && !options.provider.is_empty()) {
            continue;
        }
        let Some(version) = named.and_then(|(_, version)| version.as_ref()).or(lock.version_of(&source)) else {
            bail!(
                "cannot find the version of {source} in a lock file in {}; pass --provider {source}=VERSION",
                options.dir.display()
            );
        };
        let provider = Provider::from_terraform_json(json, address, version.clone());
        providers.push(provider.with_context(|| format!("cannot read {source}"))?);
    }
    let destination = Destination::for_folders(&[folder], options.project)?;
    for mut provider in providers {
        if let Some(earlier) = destination.load(provider.source(), provider.version()) {
            provider = provider.with_probed_types_of(&earlier);
        }
        let path = destination.save(&provider)?;
        terminal::note(&format!(
            "Added the schema of {} {}, saved in {}.",
            provider.source(),
            provider.version(),
            path.display()
        ));
    }
    Ok(())
}

/// Returns the JSON that the arguments or a pipe give. `None` means that the providers are to be learnt.
pub fn input(options: &AddSchemaArguments) -> anyhow::Result<Option<Vec<u8>>> {
    match (&options.run, &options.paths[..]) {
        (Some(program), _) => output_of(program, &options.dir).map(Some),
        (None, []) => piped(),
        (None, [path]) if path.as_os_str() == "-" => piped()?.context("standard input has no schemas").map(Some),
        (None, [path]) if !path.is_dir() => {
            std::fs::read(path).with_context(|| format!("cannot read {}", path.display())).map(Some)
        }
        _ => Ok(None),
    }
}

fn piped() -> anyhow::Result<Option<Vec<u8>>> {
    let mut piped = Vec::new();
    if !std::io::stdin().is_terminal() {
        std::io::stdin().read_to_end(&mut piped).context("cannot read standard input")?;
    }
    Ok(Some(piped).filter(|piped| !piped.is_empty()))
}

fn output_of(program: &str, folder: &Path) -> anyhow::Result<Vec<u8>> {
    let mut command = Command::new(program);
    command.args(["providers", "schema", "-json"]).current_dir(folder).stdin(Stdio::null()).stderr(Stdio::inherit());
    let output = command.output().with_context(|| format!("cannot run {program}"))?;
    ensure!(output.status.success(), "`{program} providers schema -json` failed");
    Ok(output.stdout)
}
