//! `foreplan schema`.

use std::process::ExitCode;

use crate::arguments::Schema;
use crate::terminal;

pub fn run(action: &Schema) -> anyhow::Result<ExitCode> {
    match action {
        Schema::List => list()?,
    }
    Ok(ExitCode::SUCCESS)
}

fn list() -> anyhow::Result<()> {
    let providers = foreplan_schemas::bundled();
    let width = providers.iter().map(|provider| provider.source().len()).max().unwrap_or(0);
    terminal::print(|output| {
        providers.iter().try_for_each(|provider| {
            writeln!(output, "{:width$}  {:8}  bundled", provider.source(), provider.version().to_string())
        })
    })
}
