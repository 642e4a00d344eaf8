//! Finds the arguments that a provider plans wrongly while they are unknown, and proves each with Terraform.

pub mod bundle;
mod candidate;
mod case;
mod compatible;
mod conditions;
mod hit;
mod proof;
mod range;
mod search;
pub mod stale;
pub mod trial;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, ensure};
use foreplan_schemas::{Mode, Sdk, changes};
use serde::Serialize;

use crate::catalog::{Release, source_of};
use crate::journal::Journal;
use candidate::Candidate;
use foreplan_prober::planning::member;
use foreplan_prober::plugin::{Plugin, Schema};
use hit::{Hit, TypeResults};

const SWEEP: &str = "sweep.jsonl";

pub struct Folders<'a> {
    pub data: &'a Path,
    pub scratch: &'a Path,
}

impl Folders<'_> {
    fn scratch_for(&self, name: &str) -> Result<PathBuf> {
        let folder = std::path::absolute(self.scratch.join(name.replace(' ', "-")))?;
        fs::create_dir_all(&folder)?;
        Ok(folder)
    }

    fn faults_of(&self, name: &str) -> PathBuf {
        self.data.join(format!("../faults/{}.jsonl", source_of(name).replace('/', "_")))
    }

    fn proofs_of(&self, name: &str) -> PathBuf {
        self.data.join(format!("../faults/proofs/{name}.jsonl.gz"))
    }

    fn open(&self, release: &Release) -> Result<(PathBuf, Plugin, Schema)> {
        let folder = self.scratch_for(&release.to_string())?;
        let (plugin, schema) = crate::providers::unconfigured(release.binary()?, &folder)?;
        Ok((folder, plugin, schema))
    }
}

fn lines(all: &[impl Serialize]) -> Result<String> {
    all.iter().map(|it| Ok(serde_json::to_string(it)? + "\n")).collect()
}

/// Of the managed resources whose names start with `prefix`. What the journal holds already is not tested again.
pub fn sweep(release: &Release, prefix: &str, folders: &Folders) -> Result<String> {
    let ((folder, mut plain, schema), (_, mut with_defaults, _)) = (folders.open(release)?, folders.open(release)?);
    let mut journal = Journal::<TypeResults>::open(&folder.join(SWEEP))?;
    crate::providers::configure(&mut plain, &release.name, &schema.configuration, false)?;
    crate::providers::configure(&mut with_defaults, &release.name, &schema.configuration, true)?;

    for ((mode, name), ty) in &schema.types {
        if *mode != Mode::Managed || !name.starts_with(prefix) || journal.records.contains_key(name.as_str()) {
            continue;
        }
        let started = Instant::now();
        let mut results = search::sweep(&mut plain, name, &ty.block, |_| true)?;
        let is_merged = |path: &str| {
            changes::defaults().iter().any(|it| it.own == path && ty.block.attribute(&it.merged).is_some())
        };
        let mut merged = search::sweep(&mut with_defaults, name, &ty.block, is_merged)?;
        let trial = |hit: &Hit| (hit.argument.clone(), hit.occasion, hit.form);
        merged.hits.retain(|hit| !results.hits.iter().any(|other| trial(other) == trial(hit)));
        results.hits.extend(merged.hits.into_iter().map(|hit| Hit { has_defaults: true, ..hit }));
        results.trials += merged.trials;
        eprintln!("{name}: {} trials, {} hits, {:.2?}", results.trials, results.hits.len(), started.elapsed());
        journal.add(name, results)?;
    }

    let sum = |count: fn(&TypeResults) -> usize| journal.records.values().map(count).sum::<usize>();
    let (types, arguments) = (sum(|it| usize::from(it.tried > 0)), sum(|it| it.tried));
    let (all_types, all_arguments, trials) = (journal.records.len(), sum(|it| it.arguments), sum(|it| it.trials));
    Ok(format!("| {release} | {types} of {all_types} | {arguments} of {all_arguments} | {trials} |\n"))
}

/// Adds the hits of a sweep that Terraform confirms to the provider's proofs, unless another release has proved them.
pub fn prove(release: &Release, folders: &Folders) -> Result<String> {
    let (folder, _, schema) = folders.open(release)?;
    let file = folders.proofs_of(&release.name);
    let mut proved = if file.exists() { candidate::read(&file)? } else { Vec::new() };
    proved.retain(|it| it.release != release.version);
    let known: BTreeSet<String> = proved.iter().map(Candidate::id).collect();

    let has = |name: &str, argument: &str| {
        let ty = schema.types.get(&(Mode::Managed, name.into()));
        ty.and_then(|ty| member::find(&ty.block, argument)).is_some_and(|it| it.is_settable())
    };
    // Terraform stops the plan itself if the plugin framework gives a known value for an unknown argument.
    let (mut types, probed) =
        (Journal::<TypeResults>::open(&folder.join(SWEEP))?.records, release.load_from(folders.data)?);
    for (_, results) in types
        .iter_mut()
        .filter(|(name, _)| probed.resource(Mode::Managed, name).is_some_and(|it| it.sdk == Sdk::Framework))
    {
        results.hits.retain(|hit| !changes::places().any(|place| place == hit.argument));
    }
    let mut candidates = candidate::gather(&release.version, &types, has);
    candidates.retain(|it| !known.contains(&it.id()));
    candidates.sort_by_cached_key(Candidate::id);

    let mut objections = Journal::<Option<String>>::open(&folder.join("doubts.jsonl"))?;
    let open: Vec<&Candidate> = candidates.iter().filter(|it| !objections.records.contains_key(&it.id())).collect();
    for batch in open.chunks(proof::BATCH) {
        for (candidate, objection) in batch.iter().zip(proof::prove(release, &schema, batch, &folder)?) {
            objections.add(&candidate.id(), objection)?;
        }
        eprintln!("{release}: {} of {} applied", objections.records.len(), candidates.len());
    }
    let (hits, before) = (candidates.len(), proved.len());
    proved.extend(candidates.into_iter().filter(|it| objections.records[&it.id()].is_none()));
    proved.sort_by_cached_key(Candidate::id);
    candidate::write(&file, &proved)?;
    Ok(format!("{release}: {} of {hits} hits are proved\n", proved.len() - before))
}

/// Applies the kept proofs of a release again, or writes them to a folder as a case.
pub fn replay(release: &Release, prefix: &str, out: Option<&Path>, folders: &Folders) -> Result<String> {
    let (folder, _, schema) = folders.open(release)?;
    let kept = candidate::read(&folders.proofs_of(&release.name))?;
    let is_wanted = |it: &&Candidate| {
        it.release == release.version && format!("{}.{}", it.resource, it.hit.argument).starts_with(prefix)
    };
    let kept: Vec<&Candidate> = kept.iter().filter(is_wanted).collect();
    ensure!(!kept.is_empty(), "{release} has no such proof");
    if let Some(out) = out {
        case::write(out, release, &schema, &kept.iter().copied().enumerate().collect::<Vec<_>>())?;
        foreplan_toolbox::Sandbox::new(&folder)?.command(release.terraform()?).arg("fmt").arg(out).output()?;
        return Ok(String::new());
    }
    let mut failed = BTreeMap::new();
    for batch in kept.chunks(proof::BATCH) {
        let objections = batch.iter().zip(proof::prove(release, &schema, batch, &folder)?);
        failed.extend(objections.filter_map(|(candidate, objection)| Some((candidate.id(), objection?))));
    }
    ensure!(failed.is_empty(), "these proofs fail: {failed:#?}");
    Ok(format!("{release}: {} proofs hold\n", kept.len()))
}
