//! `foreplan schema add` for the providers that the roots use.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use indicatif::{HumanBytes, ProgressBar, ProgressStyle};

use crate::arguments::{AddSchemaArguments, Inputs};
use crate::commands;
use crate::learn::{self, Options, Progress, Step};
use crate::terminal::{note, printable};

pub fn run(arguments: &AddSchemaArguments) -> anyhow::Result<ExitCode> {
    let paths = if arguments.paths.is_empty() { std::slice::from_ref(&arguments.dir) } else { &arguments.paths };
    let (tops, discovered) = commands::search(paths)?;
    anyhow::ensure!(!discovered.modules.is_empty() || !arguments.provider.is_empty(), "found no Terraform files");
    let mut checker = crate::environment::checker(commands::settings(tops, &Inputs::default())?);
    checker.set_folders(&discovered.modules.into_iter().collect::<Vec<PathBuf>>());
    let options = Options {
        only: arguments.provider.clone(),
        is_shared: arguments.project,
        time_limit: Duration::from_secs(arguments.time_limit),
        needs_namespace: !arguments.allow_no_namespace,
    };

    let bar = ProgressBar::new_spinner().with_style(ProgressStyle::with_template("{spinner} {wide_msg}")?);
    bar.enable_steady_tick(Duration::from_millis(200));
    let logged = Mutex::new(String::new());
    let outcome = learn::all(&checker, None, &options, &|Progress { provider, position: (index, count), step }| {
        let line = format!("[{}/{count}] {} {provider}", index + 1, step.verb());
        // A log has no bar, and would be silent for minutes.
        let mut logged = logged.lock().unwrap_or_else(PoisonError::into_inner);
        if bar.is_hidden() && *logged != line {
            note(&line);
        }
        bar.set_message(printable(&format!("{line}{}", amount(step))).into_owned());
        *logged = line;
    });
    bar.finish_and_clear();
    let outcome = outcome?;
    outcome.notes.iter().chain(&outcome.failures).for_each(|line| note(line));
    note(&outcome.summary());
    Ok(if outcome.failures.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn amount(step: Step) -> String {
    match step {
        Step::Downloading { bytes, total: Some(total) } => format!(": {} of {}", HumanBytes(bytes), HumanBytes(total)),
        Step::Downloading { bytes, total: None } => format!(": {}", HumanBytes(bytes)),
        Step::ReadingSchema => String::new(),
        Step::Probing { done, total } => format!(": {done} of {total} types"),
    }
}
