//! `foreplan schema`.

use std::collections::BTreeMap;
use std::io::{IsTerminal, Read};
use std::process::{Command, ExitCode, Stdio};
use std::sync::Arc;

use anyhow::{Context, bail, ensure};
use foreplan_analysis::{LockFile, Store, provider_source};
use foreplan_schemas::{Provider, bundled};
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::arguments::{AddSchemaArguments, SchemaArguments};
use crate::disk::Disk;
use crate::{schema_cache, terminal};

pub fn run(action: &SchemaArguments) -> anyhow::Result<ExitCode> {
    match action {
        SchemaArguments::List => list()?,
        SchemaArguments::Add(options) => add(options)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn list() -> anyhow::Result<()> {
    let added = schema_cache::providers().into_iter().map(|provider| (provider, "added"));
    let providers: Vec<(&Provider, &str)> =
        bundled().iter().map(|provider| (provider, "bundled")).chain(added).collect();
    let width = providers.iter().map(|(provider, _)| provider.source().len()).max().unwrap_or(0);
    terminal::print(|output| {
        providers.iter().try_for_each(|(provider, origin)| {
            writeln!(
                output,
                "{:width$}  {:8}  {origin}",
                terminal::printable(provider.source()),
                provider.version().to_string()
            )
        })
    })
}

#[derive(Deserialize)]
struct Listing {
    #[serde(rename = "format_version")]
    _format_version: IgnoredAny,
    #[serde(default)]
    provider_schemas: BTreeMap<String, IgnoredAny>,
}

/// Adds the schemas. Nothing is saved unless every provider can be read.
fn add(options: &AddSchemaArguments) -> anyhow::Result<()> {
    let folder = super::existing(&options.dir)?;
    let lock = LockFile::read(&Store::new(Arc::new(Disk)).reader(), &folder);
    let input = read_input(options, &lock)?;
    let json = input.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&input);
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
        let Some(version) = named.map(|(_, version)| version).or(lock.version_of(&source)) else {
            bail!(
                "cannot find the version of {source} in a lock file in {}; pass --provider {source}=VERSION",
                options.dir.display()
            );
        };
        let provider = Provider::from_terraform_json(json, address, version.clone());
        providers.push(provider.with_context(|| format!("cannot read {source}"))?);
    }
    for provider in &providers {
        let path = schema_cache::save(provider)?;
        terminal::note(&format!(
            "Added the schema of {} {}, saved in {}.",
            provider.source(),
            provider.version(),
            path.display()
        ));
    }
    Ok(())
}

/// Returns the engine that wrote the lock file, because only that engine finds the providers that it installed.
fn engine_in(lock: &LockFile) -> &'static str {
    if lock.is_opentofu { "tofu" } else { "terraform" }
}

fn read_input(options: &AddSchemaArguments, lock: &LockFile) -> anyhow::Result<Vec<u8>> {
    let is_initialized = crate::environment::installation().data_folder_of(&options.dir).is_dir();
    let mut piped = Vec::new();
    if options.run.is_none()
        && options.file.as_ref().is_none_or(|path| path.as_os_str() == "-")
        && !std::io::stdin().is_terminal()
    {
        std::io::stdin().read_to_end(&mut piped).context("cannot read standard input")?;
    }
    if !piped.is_empty() {
        return Ok(piped);
    }
    let usual = || (is_initialized && options.file.is_none()).then(|| engine_in(lock).to_owned());
    if let Some(program) = &options.run.clone().or_else(usual) {
        let mut command = Command::new(program);
        command
            .args(["providers", "schema", "-json"])
            .current_dir(&options.dir)
            .stdin(Stdio::null())
            .stderr(Stdio::inherit());
        let output = command.output().with_context(|| format!("cannot run {program}"))?;
        ensure!(output.status.success(), "`{program} providers schema -json` failed");
        return Ok(output.stdout);
    }
    if let Some(path) = options.file.as_ref().filter(|path| path.as_os_str() != "-") {
        return std::fs::read(path).with_context(|| format!("cannot read {}", path.display()));
    }
    bail!("no schemas to add; run `terraform init` first, or pass the output of `terraform providers schema -json`")
}
