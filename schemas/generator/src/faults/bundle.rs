//! Tests the confirmed faults in other releases, and writes the file that is embedded.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use foreplan_schemas::faults::EVERY_TYPE;
use semver::Version;
use serde_json::{Value as Json, json};

use super::candidate::{self, Candidate};
use super::range::{self, Status, Statuses};
use super::{Folders, lines};
use crate::history::{self, download};
use crate::journal::Journal;

/// By release, the status of each fault that was measured there. A release that does not start has none.
type Measured = Journal<BTreeMap<String, Status>>;

/// `budget` is how many releases may be measured in all. The file is written after each.
pub fn write(name: &str, budget: usize, folders: &Folders) -> Result<()> {
    let proved = candidate::read(&folders.proofs_of(name))?;
    let mut journal = Measured::open(&folders.scratch_for(name)?.join("releases.jsonl"))?;
    let builds = download::builds(name)?;
    let history = history::load(folders.data, name)?;
    let releases: Vec<Version> = history.releases().iter().map(|it| it.version.clone()).collect();

    // Every fault is measured at the last release of each major version, and at the first of all.
    let is_end = |at: &usize| *at == 0 || releases.get(at + 1).is_none_or(|next| next.major != releases[*at].major);
    let ends: Vec<usize> = (0..releases.len()).filter(is_end).rev().collect();
    loop {
        let faults: Vec<(&Candidate, Statuses)> =
            proved.iter().map(|it| (it, statuses(it, &releases, &journal))).collect();
        let line = |(candidate, statuses): &(&Candidate, Statuses)| {
            let proved =
                releases.binary_search(&candidate.release).ok().context("the history lacks a tested release")?;
            Ok(entry(candidate, &range::written(&releases, statuses, proved)))
        };
        let mut entries: Vec<Json> = faults.iter().map(line).collect::<Result<_>>()?;
        entries.sort_by_cached_key(|entry| [&entry[0], &entry[1]["argument"]].map(|it| it.as_str().map(String::from)));
        crate::write_whole(&folders.faults_of(name), lines(&entries)?.as_bytes())?;

        let is_untried = |at: usize| !journal.records.contains_key(&releases[at].to_string());
        let next = ends.iter().copied().find(|at| is_untried(*at)).or_else(|| range::next_release(&faults, is_untried));
        let Some(next) = next.filter(|_| journal.records.len() < budget) else { return Ok(()) };
        let is_open = |statuses: &Statuses| {
            !statuses.contains_key(&next) && (ends.contains(&next) || range::open_gap(statuses, next).is_some())
        };
        let open: Vec<&Candidate> = faults.iter().filter(|(_, it)| is_open(it)).map(|(it, _)| *it).collect();
        let version = &releases[next];
        let url = builds.get(version).with_context(|| format!("there is no build of {version}"))?;
        let measured = if open.is_empty() { BTreeMap::new() } else { measure(name, (version, url), &open)? };
        eprintln!("{name} {version}: {} of {} faults measured", measured.len(), open.len());
        journal.add(&version.to_string(), measured)?;
    }
}

fn statuses(candidate: &Candidate, releases: &[Version], journal: &Measured) -> Statuses {
    let id = candidate.id();
    let status = |release: &Version| match *release == candidate.release {
        true => Some(Status::Faulty),
        false => journal.records.get(&release.to_string())?.get(&id).copied(),
    };
    releases.iter().enumerate().filter_map(|(at, release)| Some((at, status(release)?))).collect()
}

/// In a process of its own, which leaves the network that this one needs.
fn measure(name: &str, (version, url): (&Version, &String), open: &[&Candidate]) -> Result<BTreeMap<String, Status>> {
    let download = download::ahead(name, vec![(version.clone(), url.clone())]).next().context("no download")??;
    let file = download.folder.path().join("faults.jsonl.gz");
    candidate::write(&file, open)?;
    let mut command = Command::new(std::env::current_exe()?);
    let output = command.args(["measure", name]).args([&download.binary, &file]).stderr(Stdio::inherit()).output()?;
    Ok(if output.status.success() { serde_json::from_slice(&output.stdout)? } else { BTreeMap::new() })
}

/// What [`measure`] runs.
pub fn measure_here(name: &str, binary: &Path, file: &Path) -> Result<String> {
    foreplan_toolbox::enter_namespace()?;
    let scratch = tempfile::tempdir()?;
    Ok(serde_json::to_string(&range::measure(name, binary.into(), &candidate::read(file)?, scratch.path())?)?)
}

fn entry(Candidate { resource, on, except, hit, .. }: &Candidate, versions: &str) -> Json {
    let mut fault = json!({
        "argument": hit.argument, "symptom": hit.symptom, "attribute": hit.attribute, "on": on, "versions": versions,
        "unless": hit.unless, "is_unexplained": hit.is_unexplained, "has_defaults": hit.has_defaults, "except": except,
    });
    let is_default = |value: &Json| value.is_null() || *value == false || *value == json!([]);
    fault.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !is_default(value)));
    json!([if except.is_some() { EVERY_TYPE } else { resource }, fault])
}
