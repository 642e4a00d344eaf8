//! What ten times the configuration costs.

use tempfile::TempDir;

use crate::generate::{self, Size};
use crate::process::Cost;
use crate::programs::Programs;

type Growth = fn(usize) -> Size;

/// Each starts so large that the cost of starting up cannot hide the growth.
const GROWTHS: [(&str, Growth); 3] = [
    ("resources in one module", |times| Size { roots: 1, modules: 1, resources: 2_000 * times }),
    ("modules under one root", |times| Size { roots: 1, modules: 100 * times, resources: 20 }),
    ("roots", |times| Size { roots: 100 * times, modules: 5, resources: 20 }),
];

pub fn run(programs: &Programs) -> anyhow::Result<()> {
    println!("| ten times the | CPU | wall | memory |\n| --- | ---: | ---: | ---: |");
    for (what, size) in GROWTHS {
        let scratch = TempDir::new()?;
        let (small, large) = (scratch.path().join("small"), scratch.path().join("large"));
        generate::write(&small, size(1))?;
        generate::write(&large, size(10))?;
        let (mut before, mut after) = (Vec::new(), Vec::new());
        for _ in 0..programs.runs {
            before.push(crate::check::once(programs, &small)?);
            after.push(crate::check::once(programs, &large)?);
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
    }
    Ok(())
}
