//! What ten times the configuration costs.

use std::path::Path;

use tempfile::TempDir;

use crate::generate::{self, Size};
use crate::process::Cost;
use crate::programs::Programs;
use crate::shapes;

/// What grows, the output format, and how to write it at some times its first size.
type Growth = (&'static str, &'static str, fn(&Path, usize) -> anyhow::Result<()>);

/// No cost may grow by more than this, at ten times the size.
const MAX_GROWTH: f64 = 20.0;

/// Each starts so large that the cost of starting up cannot hide the growth.
const GROWTHS: [Growth; 7] = [
    ("resources in one module, from 2,000", "full", |folder, times| {
        generate::write(folder, Size { roots: 1, modules: 1, resources: 2_000 * times })
    }),
    ("modules under one root, from 100", "full", |folder, times| {
        generate::write(folder, Size { roots: 1, modules: 100 * times, resources: 20 })
    }),
    ("roots, from 100", "full", |folder, times| {
        generate::write(folder, Size { roots: 100 * times, modules: 5, resources: 20 })
    }),
    ("calls of one module that each get a fix, from 400", "full", |folder, times| {
        shapes::calls_with_fixes(folder, 400 * times)
    }),
    ("modules that each `depends_on` the last, from 100", "full", |folder, times| {
        shapes::chain_of_modules(folder, 100 * times)
    }),
    ("findings on one line of JSON, as `full`, from 1,000", "full", |folder, times| {
        shapes::one_line_of_json(folder, 1_000 * times)
    }),
    ("findings, as SARIF, from 1,000", "sarif", |folder, times| shapes::findings(folder, 1_000 * times)),
];

pub fn run(programs: &Programs) -> anyhow::Result<()> {
    println!("| ten times the | CPU | wall | memory |\n| --- | ---: | ---: | ---: |");
    let mut too_steep = Vec::new();
    for (what, format, write) in GROWTHS {
        let scratch = TempDir::new()?;
        let (small, large) = (scratch.path().join("small"), scratch.path().join("large"));
        write(&small, 1)?;
        write(&large, 10)?;
        let (mut before, mut after) = (Vec::new(), Vec::new());
        for _ in 0..programs.runs {
            before.push(crate::check::once_as(programs, &small, format)?);
            after.push(crate::check::once_as(programs, &large, format)?);
        }
        let (before, after) = (Cost::median(&before), Cost::median(&after));
        let growth = |part: fn(Cost) -> f64, digits: usize, unit: &str| {
            let (before, after) = (part(before), part(after));
            format!("{before:.digits$} to {after:.digits$} {unit} ({:.1} times)", after / before)
        };
        println!(
            "| {what} | {} | {} | {} |",
            growth(|cost| cost.cpu_seconds, 2, "s"),
            growth(|cost| cost.wall_seconds, 2, "s"),
            growth(|cost| cost.peak_megabytes, 0, "MB"),
        );
        let growth = (after.cpu_seconds / before.cpu_seconds).max(after.peak_megabytes / before.peak_megabytes);
        too_steep.extend((growth > MAX_GROWTH).then_some(what));
    }
    anyhow::ensure!(too_steep.is_empty(), "more than {MAX_GROWTH} times the cost: {}", too_steep.join("; "));
    Ok(())
}
