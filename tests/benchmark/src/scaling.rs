//! Measures how the cost grows when the configuration is ten times larger.

use std::path::Path;

use tempfile::TempDir;

use crate::generate::{self, Size};
use crate::process::Cost;
use crate::programs::Programs;
use crate::{revisions, shapes};

/// What grows, the arguments of the command, and how to write it at some times its first size.
type Growth = (&'static str, &'static [&'static str], fn(&Path, usize) -> anyhow::Result<()>);

/// No cost may grow by more than this, at ten times the size.
const MAX_GROWTH: f64 = 20.0;

/// Each starts so large that the cost of starting up cannot hide the growth.
const GROWTHS: &[Growth] = &[
    ("resources in one module, from 2,000", &["check"], |folder, times| {
        generate::write(folder, Size { roots: 1, modules: 1, resources: 2_000 * times })
    }),
    ("modules under one root, from 100", &["check"], |folder, times| {
        generate::write(folder, Size { roots: 1, modules: 100 * times, resources: 20 })
    }),
    ("roots, from 100", &["check"], |folder, times| {
        generate::write(folder, Size { roots: 100 * times, modules: 5, resources: 20 })
    }),
    ("calls of one module that each get a fix, from 400", &["check"], |folder, times| {
        shapes::calls_with_fixes(folder, 400 * times)
    }),
    ("modules that each `depends_on` the last, from 100", &["check"], |folder, times| {
        shapes::chain_of_modules(folder, 100 * times)
    }),
    ("findings on one line of JSON, as `full`, from 1,000", &["check"], |folder, times| {
        shapes::one_line_of_json(folder, 1_000 * times)
    }),
    ("findings, as SARIF, from 1,000", &["check", "--output-format", "sarif"], |folder, times| {
        shapes::findings(folder, 1_000 * times)
    }),
    ("renamed resources, in `diff`, from 1,000", &["diff"], |folder, times| {
        revisions::renamed_resources(folder, 1_000 * times)
    }),
    ("changed files, in `diff`, from 500", &["diff"], |folder, times| revisions::changed_files(folder, 500 * times)),
    ("changed blocks of one set, in `diff`, from 2,000", &["diff"], |folder, times| {
        revisions::nested_blocks(folder, 2_000 * times)
    }),
    ("arguments and kinds of block of one resource, in `diff`, from 2,000", &["diff"], |folder, times| {
        revisions::arguments_and_kinds_of_block(folder, 2_000 * times)
    }),
    ("roots to fix, in `diff --fix`, from 100", &["diff", "--fix"], |folder, times| {
        revisions::roots_to_fix(folder, 100 * times)
    }),
    ("unformatted resources, in `fmt --diff`, from 5,000", &["fmt", "--diff"], |folder, times| {
        shapes::unformatted_resources(folder, 5_000 * times)
    }),
    ("identical lines, in `fmt --diff`, from 20,000", &["fmt", "--diff"], |folder, times| {
        shapes::unformatted_repeated_lines(folder, 20_000 * times)
    }),
    ("fixes in one file, in `check --diff`, from 500", &["check", "--diff", "--unsafe-fixes"], |folder, times| {
        shapes::misspelled_arguments(folder, 500 * times)
    }),
];

pub fn run(programs: &Programs, only: &str) -> anyhow::Result<()> {
    println!("| ten times the | CPU | wall | memory |\n| --- | ---: | ---: | ---: |");
    let mut too_steep = Vec::new();
    for (what, arguments, write) in GROWTHS.iter().filter(|(what, ..)| what.contains(only)) {
        // A command can edit the workspace, so each run gets a new one.
        let measure = |times| {
            let scratch = TempDir::new()?;
            let folder = scratch.path().join("workspace");
            write(&folder, times)?;
            Cost::of(&mut programs.foreplan(&folder, arguments), &[0, 1])
        };
        let (mut before, mut after) = (Vec::new(), Vec::new());
        for _ in 0..programs.runs {
            before.push(measure(1)?);
            after.push(measure(10)?);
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
        too_steep.extend((growth > MAX_GROWTH).then_some(*what));
    }
    anyhow::ensure!(too_steep.is_empty(), "more than {MAX_GROWTH} times the cost: {}", too_steep.join("; "));
    Ok(())
}
