//! Finds out how a provider plans, by asking it for plans.

pub mod bench;
mod conditions;
pub mod draft;
pub mod examples;
mod facts;
mod guess;
pub mod member;
mod record;
pub mod repair;
pub mod state;
pub mod sweep;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result};
use foreplan_schemas::{Mode, Provider};

use crate::catalog::Release;
use crate::journal::Journal;
use crate::plugin::Plugin;
use crate::schema;
pub use guess::pattern;

pub const JOURNAL: &str = "journal.jsonl";

/// `schema` with facts for the managed resources whose names start with `prefix`. What the journal in `scratch`
/// holds already is not probed again.
pub fn with_facts(release: &Release, schema: &Provider, prefix: &str, scratch: &Path) -> Result<Provider> {
    let mut plugin = Plugin::new(release, schema.configuration(), scratch)?;
    let mut journal = Journal::open(&scratch.join(JOURNAL)).context("cannot read the journal; try --fresh")?;
    let mut resources = schema::resources_of(schema);
    for ((_, name), resource) in
        resources.iter_mut().filter(|((mode, name), _)| *mode == Mode::Managed && name.starts_with(prefix))
    {
        if !journal.records.contains_key(name.as_str()) {
            let started = Instant::now();
            let record = sweep::probe(&mut plugin, name, &resource.block, schema.configuration())?;
            eprintln!(
                "{name}: {} calls, {} crashes, {:.2} s",
                record.calls,
                record.crashes,
                started.elapsed().as_secs_f32()
            );
            journal.add(name, record)?;
        }
        facts::annotate(resource, &journal.records[name.as_str()], schema.configuration());
    }
    Ok(Provider::new(schema.source(), schema.version().clone(), schema.configuration(), resources))
}
