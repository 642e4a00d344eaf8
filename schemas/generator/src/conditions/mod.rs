//! Confirms the conditions in `schemas/conditions` with real plans, and proposes new ones.

mod confirm;
mod discover;
mod trial;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use foreplan_prober::plugin::{Plugin, Schema};
use foreplan_schemas::Mode;
use foreplan_schemas::conditions::Entry;
use foreplan_schemas::history::History;
use semver::Version;
use tempfile::TempDir;

use crate::catalog::{Release, source_of};
use crate::history::{self, download};
use confirm::{Confirmation, Subject};

/// The fields that the generator writes.
const MEASURED: [&str; 2] = ["versions =", "only_new ="];

fn file_of(name: &str, data: &Path) -> PathBuf {
    data.join(format!("../conditions/{}.toml", source_of(name).replace('/', "_")))
}

/// A provider that can plan. Starting it moves this process into a namespace without a network.
struct Configured {
    plugin: Plugin,
    schema: Schema,
    history: History,
    version: Version,
    _scratch: TempDir,
}

impl Configured {
    fn start(release: &Release, binary: PathBuf, data: &Path) -> Result<Self> {
        foreplan_toolbox::enter_namespace()?;
        let scratch = tempfile::tempdir()?;
        let (mut plugin, schema) = crate::providers::unconfigured(binary, scratch.path())?;
        crate::providers::configure(&mut plugin, &release.name, &schema.configuration, false)?;
        let history = history::load(data, &release.name)?;
        Ok(Self { plugin, schema, history, version: release.version.clone(), _scratch: scratch })
    }

    fn subject<'a>(&'a mut self, resource: &'a str) -> Option<Subject<'a>> {
        let block = &self.schema.types.get(&(Mode::Managed, resource.into()))?.block;
        let release = self.history.releases().iter().find(|release| release.version == self.version);
        let constraints = release.map(|it| self.history.constraints(Mode::Managed, resource, it)).unwrap_or_default();
        Some(Subject { planner: &mut self.plugin, resource, block, constraints })
    }
}

/// Proposes conditions for some resource types.
pub fn discover(release: &Release, resources: &[String], data: &Path) -> Result<()> {
    let mut provider = Configured::start(release, release.binary()?, data)?;
    for resource in resources {
        match provider.subject(resource) {
            Some(mut subject) => print!("{}", discover::discover(&mut subject)?),
            None => eprintln!("{release} has no resource type {resource}"),
        }
    }
    Ok(())
}

/// Tests each condition of a provider against one release. Returns a line of JSON for each: the type and the result.
pub fn confirm(release: &Release, binary: PathBuf, data: &Path) -> Result<String> {
    let text = fs::read_to_string(file_of(&release.name, data))?;
    let mut provider = Configured::start(release, binary, data)?;
    let line = |entry: Entry| {
        let condition = entry.parse().with_context(|| format!("a condition of {} is invalid", entry.resource))?;
        let confirmation = match provider.subject(entry.resource) {
            Some(mut subject) => confirm::confirm(&mut subject, &condition)?,
            None => Confirmation::NotConfirmed("the release does not have the type".into()),
        };
        Ok(serde_json::to_string(&(entry.resource, confirmation))? + "\n")
    };
    Entry::split(&text).1.into_iter().map(line).collect()
}

/// Tests the conditions against some releases of each major version, and writes the results into their file.
pub fn write_versions(name: &str, step: usize, data: &Path) -> Result<()> {
    let (file, history) = (file_of(name, data), history::load(data, name)?);
    let text = fs::read_to_string(&file)?;
    let (introduction, entries) = Entry::split(&text);
    let releases = history::spaced(history.releases(), step);
    let (mut probed, mut results) = (Vec::new(), Vec::new());
    for (release, download) in releases.iter().zip(download::of(name, &releases)?) {
        probed.push(&release.version);
        // The oldest releases cannot be configured without a cloud, and confirm nothing.
        let confirmations = confirm_in_child(name, &download?, data).inspect_err(|error| eprintln!("{error}"));
        results.push(confirmations.unwrap_or_default());
    }

    let mut updated = introduction.to_owned();
    for (index, Entry { resource, body }) in entries.into_iter().enumerate() {
        let (mut confirmed, mut is_only_new) = (BTreeSet::new(), false);
        for (version, confirmations) in probed.iter().zip(&results) {
            match confirmations.get(index) {
                Some(Confirmation::Confirmed { only_new, .. }) => {
                    confirmed.insert(*version);
                    is_only_new |= only_new;
                }
                Some(Confirmation::NotConfirmed(reason)) => eprintln!("{version} {resource} (entry {index}): {reason}"),
                None => {}
            }
        }
        let versions = crate::members::ranges(&probed, &confirmed);
        let measured = format!("versions = {versions:?}\n{}", if is_only_new { "only_new = true\n" } else { "" });
        updated += &format!("\n[[{resource}]]{}", with_measured(body, &measured));
    }
    crate::write_whole(&file, updated.as_bytes())
}

/// This process needs the network for the next download, so another one enters the namespace.
fn confirm_in_child(name: &str, download: &download::Download, data: &Path) -> Result<Vec<Confirmation>> {
    let release = format!("{name}={}", download.version);
    let mut child = Command::new(std::env::current_exe()?);
    child.arg("--data").arg(data).args(["confirm", &release, "--binary"]).arg(&download.binary);
    let output = child.stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "{release} is left out");
    let lines = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<(String, Confirmation)>();
    lines.map(|line| Ok(line?.1)).collect()
}

/// Replaces the measured fields. They follow the other fields, and precede any comment about the next entry.
fn with_measured(body: &str, measured: &str) -> String {
    let (fields, rest) = body.split_once("\n\n").map_or((body, None), |(fields, rest)| (fields, Some(rest)));
    let written = fields.lines().filter(|line| !MEASURED.iter().any(|field| line.starts_with(field)));
    let fields: String = written.map(|line| format!("{line}\n")).collect();
    fields + measured + &rest.map(|rest| format!("\n{rest}")).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::with_measured;

    #[test]
    fn measured_fields_are_replaced_and_comments_are_kept() {
        let body = "\nforbid = ['a']\nversions = ['1']\nonly_new = true\n\n# The next entry.";
        assert_eq!(with_measured(body, "versions = []\n"), "\nforbid = ['a']\nversions = []\n\n# The next entry.");
        assert_eq!(with_measured("\nforbid = ['a']\n", "versions = []\n"), "\nforbid = ['a']\nversions = []\n");
    }
}
