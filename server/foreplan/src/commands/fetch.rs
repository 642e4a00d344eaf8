//! `foreplan fetch`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use foreplan_rules::Checker;
use indicatif::{ProgressBar, ProgressStyle};

use crate::arguments::FetchArguments;
use crate::download::{self, Downloads};
use crate::terminal::{note, printable};

pub fn run(options: &FetchArguments) -> anyhow::Result<ExitCode> {
    let (tops, discovered) = super::search(&options.paths)?;
    let modules: Vec<PathBuf> = discovered.modules.into_iter().collect();
    let mut checker = crate::environment::checker(super::settings(tops, &options.inputs)?);
    checker.set_folders(&modules);
    super::stop_on_unknown_environment(&checker, &modules)?;
    let downloads = with_progress(&mut checker, None, options.upgrade, options.timeout)?;
    Ok(if downloads.failed.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

pub fn with_progress(
    checker: &mut Checker,
    roots: Option<&[PathBuf]>,
    upgrade: bool,
    seconds: u64,
) -> anyhow::Result<Downloads> {
    let style = ProgressStyle::with_template("Downloading [{bar:30}] {pos}/{len} {wide_msg}")?.progress_chars("=> ");
    let bar = ProgressBar::new(0).with_style(style);
    let downloads = download::all(checker, roots, upgrade, Duration::from_secs(seconds), |done, total, package| {
        // A log has no bar, and would be silent for minutes.
        if bar.is_hidden() {
            note(&format!("[{done}/{total}] {package}"));
        }
        bar.set_length(total as u64);
        bar.set_position(done as u64);
        bar.set_message(printable(&package.to_string()).into_owned());
    });
    bar.finish_and_clear();
    let downloads = downloads?;
    downloads.failed.iter().for_each(|(package, reason)| note(&format!("Could not download {package}: {reason}.")));
    note(&downloads.summary());
    Ok(downloads)
}
