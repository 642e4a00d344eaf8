//! `check --plan` and `explain --plan` against parsing the plan and checking its root.

use std::path::Path;
use std::time::Instant;

use crate::process::{Cost, median};
use crate::programs::Programs;

pub fn run(programs: &Programs, root: &Path, plan: &Path) -> anyhow::Result<()> {
    let (bytes, file) = (std::fs::read(plan)?, std::path::absolute(plan)?);
    let (mut parses, mut checks, mut costs) = (Vec::new(), Vec::new(), [Vec::new(), Vec::new()]);
    let commands = ["check", "explain"];
    for _ in 0..programs.runs {
        let start = Instant::now();
        let parsed = std::hint::black_box(serde_json::from_slice::<serde_json::Value>(&bytes)?);
        parses.push(start.elapsed().as_secs_f64());
        drop(parsed);
        checks.push(crate::check::once(programs, root)?);
        for (command, costs) in commands.iter().zip(&mut costs) {
            costs.push(Cost::of(programs.foreplan(root, &[command, "--plan"]).arg(&file), &[0, 1])?);
        }
    }
    let (parsing, checking) = (median(parses), Cost::median(&checks).cpu_seconds);
    println!("| command | CPU | memory | parsing the JSON | `check` | ratio to their sum |");
    println!("| --- | ---: | ---: | ---: | ---: | ---: |");
    for (command, costs) in commands.iter().zip(&costs) {
        let Cost { cpu_seconds: cpu, peak_megabytes: memory, .. } = Cost::median(costs);
        let ratio = cpu / (parsing + checking);
        println!(
            "| `{command} --plan` | {cpu:.2} s | {memory:.0} MB | {parsing:.2} s | {checking:.2} s | {ratio:.1} |"
        );
    }
    Ok(())
}
