//! `foreplan schema`.

mod add;
mod docs;
mod import;

use std::process::ExitCode;

use foreplan_schemas::{Provider, bundled};

use crate::arguments::SchemaArguments;
use crate::schema_cache;
use crate::terminal::{self, WorkingFolder};

pub fn run(action: &SchemaArguments) -> anyhow::Result<ExitCode> {
    match action {
        SchemaArguments::List => list()?,
        SchemaArguments::Add(options) => match import::input(options)? {
            Some(json) => import::run(options, &json)?,
            None => return add::run(options),
        },
        SchemaArguments::Docs(arguments) => return docs::run(arguments),
        SchemaArguments::Worker => foreplan_prober::learn::serve()?,
    }
    Ok(ExitCode::SUCCESS)
}

fn list() -> anyhow::Result<()> {
    let added = schema_cache::providers(&[WorkingFolder::current()?.0]).into_iter().map(|provider| (provider, "added"));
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
