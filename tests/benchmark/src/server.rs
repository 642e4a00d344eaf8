//! The language server against `tflint --langserver`.

use std::path::Path;

use anyhow::Context;

use crate::editor::Editor;
use crate::process::{median, quantile};
use crate::programs::Programs;

const TFLINT_EDITS: usize = 30;

/// Memory is read this many times, evenly over the edits.
const READINGS: usize = 10;

pub fn run(programs: &Programs, workspace: &Path, file: &Path, edits: usize) -> anyhow::Result<()> {
    let workspace = workspace.canonicalize().with_context(|| format!("cannot find {}", workspace.display()))?;
    let file = workspace.join(file);
    let foreplan = || Editor::open(&mut programs.foreplan(&workspace, &["server"]), &workspace, &file);
    let tflint = || {
        let command = programs.tflint(&workspace, "--langserver");
        command.map(|mut command| Editor::open(&mut command, &workspace, &file)).transpose()
    };

    let (mut starts, mut their_starts, mut checks) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..programs.runs {
        checks.push(crate::check::once(programs, &workspace)?.wall_seconds);
        starts.push(foreplan()?.1);
        their_starts.extend(tflint()?.map(|(_, seconds)| seconds));
    }
    let mut their_delays = Vec::new();
    if let Some((mut editor, _)) = tflint()? {
        their_delays = (0..TFLINT_EDITS).map(|_| editor.edit()).collect::<anyhow::Result<_>>()?;
    }

    let (mut editor, _) = foreplan()?;
    let (mut delays, mut memory) = (Vec::new(), vec![editor.wait_until_idle()?.resident_megabytes()?]);
    for reading in 1..=READINGS {
        while delays.len() < edits * reading / READINGS {
            delays.push(editor.edit()?);
        }
        memory.push(editor.wait_until_idle()?.resident_megabytes()?);
    }
    let peak = editor.wait_until_idle()?.peak_megabytes()?;

    let (slow, delay, check) = (quantile(delays.iter().copied(), 0.95), median(delays), median(checks));
    let memory: Vec<String> = memory.iter().map(|megabytes| format!("{megabytes:.0}")).collect();
    println!("| what | Foreplan | tflint |\n| --- | ---: | ---: |");
    println!("| start to first diagnostics | {} |", compared(median(starts), their_starts));
    println!("| edit to diagnostics, median | {} |", compared(delay, their_delays));
    println!("| edit to diagnostics, 95th percentile | {:.1} ms | |", slow * 1e3);
    println!("| a cold `check`, wall time | {:.0} ms (an edit is {:.2} of it) | |", check * 1e3, delay / check);
    println!("| memory when loaded, and after each tenth of {edits} edits | {} MB | |", memory.join(", "));
    println!("| memory at its peak | {peak:.0} MB | |");
    Ok(())
}

/// Two cells.
fn compared(ours: f64, theirs: Vec<f64>) -> String {
    if theirs.is_empty() {
        return format!("{:.1} ms | not run", ours * 1e3);
    }
    let theirs = median(theirs);
    format!("{:.1} ms | {:.0} ms ({:.1} times ours)", ours * 1e3, theirs * 1e3, theirs / ours)
}
