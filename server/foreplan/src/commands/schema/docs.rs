//! `foreplan schema docs`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use crate::arguments::{Inputs, SchemaDocsArguments};
use crate::terminal::note;
use crate::{commands, provider_docs};

pub fn run(arguments: &SchemaDocsArguments) -> anyhow::Result<ExitCode> {
    let (tops, discovered) = commands::search(&arguments.paths)?;
    let mut checker = crate::environment::checker(commands::settings(tops, &Inputs::default())?);
    checker.set_folders(&discovered.modules.into_iter().collect::<Vec<PathBuf>>());
    let downloads =
        provider_docs::download(&checker, Duration::from_secs(arguments.timeout), |done, total, provider| {
            note(&format!("[{}/{total}] {provider}", done + 1));
        })?;
    downloads.notes.iter().chain(&downloads.failures).for_each(|line| note(line));
    note(&downloads.summary());
    Ok(if downloads.failures.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
