//! Probes how a release plans, for its data file.

use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result};
use foreplan_prober::planning::{annotate, sweep};
use foreplan_schemas::{Mode, Provider};

use crate::catalog::Release;
use crate::journal::Journal;
use crate::{providers, schema};

const JOURNAL: &str = "journal.jsonl";

/// `schema` with facts for the managed resources whose names start with `prefix`. What the journal in `scratch`
/// holds already is not probed again.
pub fn added_to(schema: &Provider, release: &Release, prefix: &str, scratch: &Path) -> Result<Provider> {
    let mut plugin = providers::configured(release, schema.configuration(), scratch)?;
    let mut journal = Journal::open(&scratch.join(JOURNAL)).context("cannot read the journal; try --fresh")?;
    let mut resources = schema::resources_of(schema);
    for ((_, name), resource) in
        resources.iter_mut().filter(|((mode, name), _)| *mode == Mode::Managed && name.starts_with(prefix))
    {
        if !journal.records.contains_key(name.as_str()) {
            let started = Instant::now();
            let record = sweep::probe(&mut plugin, name, &resource.block, schema.configuration())?;
            eprintln!("{name}: {} calls, {} crashes, {:.2?}", record.calls, record.crashes, started.elapsed());
            journal.add(name, record)?;
        }
        annotate(resource, &journal.records[name.as_str()], schema.configuration());
    }
    Ok(Provider::new(schema.source(), schema.version().clone(), schema.configuration(), resources))
}
