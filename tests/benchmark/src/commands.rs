//! Each command that reads a workspace, against `check` of the same workspace.

use std::path::Path;

use crate::process::Cost;
use crate::programs::Programs;

pub fn run(programs: &Programs, workspace: &Path, module: &str) -> anyhow::Result<()> {
    let commands: [&[&str]; 11] = [
        &["check"],
        &["check", module],
        &["check", "--diff"],
        &["check", "--min-severity", "hint", "--output-format", "sarif"],
        &["diff"],
        &["fmt", "--check"],
        &["roots"],
        &["contract", module],
        &["eval", "--dir", module, "path.module"],
        &["schema", "list"],
        &["rule"],
    ];
    let mut costs = commands.map(|_| Vec::new());
    for _ in 0..programs.runs {
        for (arguments, costs) in commands.iter().zip(&mut costs) {
            costs.push(Cost::of(&mut programs.foreplan(workspace, arguments), &[0, 1])?);
        }
    }
    let checking = Cost::median(&costs[0]).cpu_seconds;
    println!("| command | CPU | wall | memory | ratio to `check` |\n| --- | ---: | ---: | ---: | ---: |");
    for (arguments, costs) in commands.iter().zip(&costs) {
        let Cost { cpu_seconds: cpu, wall_seconds: wall, peak_megabytes: memory } = Cost::median(costs);
        println!("| `{}` | {cpu:.2} s | {wall:.2} s | {memory:.0} MB | {:.2} |", arguments.join(" "), cpu / checking);
    }
    Ok(())
}
