//! A progress bar for runs that take long enough to need one.

use std::io::IsTerminal;
use std::time::{Duration, Instant};

use foreplan_rules::{Checker, Progress, Reach};
use indicatif::{ProgressBar, ProgressStyle};

const SHOWN_AFTER: Duration = Duration::from_millis(700);

/// Does the work of a check, if standard error is a terminal.
pub fn advance(checker: &Checker) {
    if !std::io::stderr().is_terminal() {
        return;
    }
    let style =
        ProgressStyle::with_template("Checking [{bar:30}] {pos}/{len} roots").map(|style| style.progress_chars("=> "));
    let (bar, start) =
        (ProgressBar::new(0).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar())), Instant::now());
    checker.advance(Reach::AllFiles, |Progress { done, total }| {
        if start.elapsed() > SHOWN_AFTER {
            bar.set_length(total as u64);
            bar.set_position(done as u64);
        }
    });
    bar.finish_and_clear();
}
