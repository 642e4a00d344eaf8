//! A progress bar for runs that take long enough to need one.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use foreplan_rules::{Checker, Reach};
use indicatif::{ProgressBar, ProgressStyle};

const FIRST_SLICE: Duration = Duration::from_millis(700);
const SLICE: Duration = Duration::from_millis(250);

/// Does the work of a check in slices, if standard error is a terminal.
pub fn advance(checker: &mut Checker, modules: &[PathBuf]) {
    if !std::io::stderr().is_terminal() {
        return;
    }
    let style =
        ProgressStyle::with_template("Checking [{bar:30}] {pos}/{len} roots").map(|style| style.progress_chars("=> "));
    let bar = ProgressBar::new(0).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    let mut slice = FIRST_SLICE;
    loop {
        // The clock starts with the first root, so that each slice does at least one.
        let started = std::sync::OnceLock::new();
        let progress =
            checker.advance(modules, Reach::AllFiles, || started.get_or_init(Instant::now).elapsed() > slice);
        if progress.done == progress.total {
            return bar.finish_and_clear();
        }
        bar.set_length(progress.total as u64);
        bar.set_position(progress.done as u64);
        slice = SLICE;
    }
}
