//! Writes the limits that the API models of AWS put on the arguments of resources.
//!
//! Each argument is applied with a marker as its value. The request shows which field of which operation receives the
//! marker, and the model of that operation gives the limits.

mod actions;
mod markers;
mod model;
mod pattern;
mod recorder;

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result};
use foreplan_schemas::limits::Limit;
use foreplan_schemas::{Block, Mode};

use crate::catalog::Release;
use crate::journal::Journal;
use markers::Landing;
use model::Models;
use recorder::Recorder;

/// An apply that is retried mostly waits.
const PROVIDERS: usize = 3;

/// `server` is the program of moto, whose Python environment also has botocore and cfn-lint.
pub fn write(release: &Release, server: &Path, data: &Path, scratch: &Path) -> Result<()> {
    let scratch = std::path::absolute(scratch.join(format!("{}-{}", release.name, release.version)))?;
    std::fs::create_dir_all(&scratch)?;
    let packages = python_packages(server)?;
    let models = Models::read(&packages.join("botocore/data"))?;
    let policies = packages.join("cfnlint/data/AdditionalSpecs/Policies.json");
    crate::write_whole(&data.join("../limits/aws_actions.txt"), actions::table(&policies, &models)?.as_bytes())?;

    let history = crate::history::load(data, &release.name)?;
    let newest = history.releases().last().context("the provider has no history")?;
    let mut text = String::new();
    for (resource, landings) in record(release, data, &scratch)?.records {
        // The provider knows which spellings of a listed value the service accepts.
        let validated = history.constraints(Mode::Managed, &resource, newest);
        let is_listed =
            |landing: &&Landing| validated.iter().any(|it| it.listed_values(&landing.path).next().is_some());
        let limits: Vec<Limit> =
            landings.iter().filter(|it| !is_listed(it)).filter_map(|it| models.limit(it)).collect();
        if !limits.is_empty() {
            text += &format!("{resource}\t{}\n", serde_json::to_string(&limits)?);
        }
    }
    crate::write_whole(&data.join(format!("../limits/{}.tsv", release.source().replace('/', "_"))), text.as_bytes())
}

fn python_packages(program: &Path) -> Result<PathBuf> {
    let libraries = program.parent().context("moto is in no folder")?.join("../lib");
    let python = std::fs::read_dir(libraries)?.next().context("moto has no Python environment")??;
    Ok(python.path().join("site-packages"))
}

/// Applies the types that the journal does not have yet.
fn record(release: &Release, data: &Path, scratch: &Path) -> Result<Journal<Vec<Landing>>> {
    let (provider, journal) = (release.load_from(data)?, Journal::open(&scratch.join("landings.jsonl"))?);
    let resources = crate::schema::resources_of(&provider);
    let is_new = |mode: Mode, name: &str| mode == Mode::Managed && !journal.records.contains_key(name);
    let remaining = resources.iter().filter(|((mode, name), _)| is_new(*mode, name));
    let remaining: Vec<(&str, &Block)> = remaining.map(|((_, name), it)| (name.as_str(), &it.block)).collect();
    let (queue, journal) = (Mutex::new(remaining.into_iter()), Mutex::new(journal));

    crate::threads::each(PROVIDERS, || {
        let recorder = Recorder::start()?;
        let mut plugin = crate::providers::against_mock(release, provider.configuration(), scratch, recorder.port())?;
        while let Some((name, block)) = queue.lock().ok().and_then(|mut queue| queue.next()) {
            let landings = markers::land(&mut plugin, &recorder, name, block)?;
            eprintln!("{name}: {} markers arrived", landings.len());
            journal.lock().ok().context("a thread failed")?.add(name, landings)?;
        }
        Ok(())
    })?;
    journal.into_inner().ok().context("a thread failed")
}
