//! The language server against `tflint --langserver`.

use std::path::Path;
use std::time::Duration;

use anyhow::Context;

use crate::editor::Editor;
use crate::edits::Edits;
use crate::process::{median, quantile};
use crate::programs::Programs;

const TFLINT_EDITS: usize = 30;

/// Memory is read this many times, evenly over the edits.
const READINGS: usize = 10;

/// A request breaks a slow root off, so the pauses grow until each root fits into one.
const FIRST_PAUSE: Duration = Duration::from_millis(60);
const PAUSE_GROWTH: f64 = 1.1;

pub fn run(programs: &Programs, workspace: &Path, file: &Path, count: usize) -> anyhow::Result<()> {
    let workspace = workspace.canonicalize().with_context(|| format!("cannot find {}", workspace.display()))?;
    let kinds = Edits::of(&workspace.join(file))?;
    let foreplan = |edits| Editor::open(&mut programs.foreplan(&workspace, &["server"]), &workspace, edits);
    let tflint = |edits| {
        let command = programs.tflint(&workspace, "--langserver");
        command.map(|mut command| Editor::open(&mut command, &workspace, edits)).transpose()
    };
    let check = || anyhow::Ok(crate::check::once(programs, &workspace)?.wall_seconds);

    let (mut starts, mut their_starts, mut loads, mut waits) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for _ in 0..programs.runs {
        let (editor, start) = foreplan(&kinds[0])?;
        let load = editor.wait_until_idle()?;
        drop(editor);
        waits.extend(waits_while_loading(foreplan(&kinds[0])?.0)?);
        starts.push(start);
        loads.push(load);
        their_starts.extend(tflint(&kinds[0])?.map(|(_, seconds)| seconds));
    }
    let (start, load, longest) = (median(starts), median(loads), waits.iter().copied().fold(0.0, f64::max));
    println!("| what | Foreplan | tflint |\n| --- | ---: | ---: |");
    println!("| start to first diagnostics | {} |", compared(start, their_starts));
    println!("| start to the end of loading | {:.0} ms (the first take {:.2} of it) | |", load * 1e3, start / load);
    println!("| the longest of {} hovers and completions meanwhile | {:.0} ms | |", waits.len(), longest * 1e3);

    println!(
        "\n| edit to diagnostics | median | tflint | 95th percentile | a cold `check` | MB when loaded, and after each tenth | MB at the peak |"
    );
    println!("| --- | ---: | ---: | ---: | ---: | ---: | ---: |");
    // tflint gets only the first kind, since it gives no diagnostics while a local has lost its value.
    let mut their_delays = Vec::new();
    if let Some((mut editor, _)) = tflint(&kinds[0])? {
        their_delays = (0..TFLINT_EDITS).map(|_| editor.edit()).collect::<anyhow::Result<_>>()?;
    }
    for edits in &kinds {
        let (mut editor, _) = foreplan(edits)?;
        let (mut delays, mut checks, mut memory) = (Vec::new(), Vec::new(), Vec::new());
        for reading in 0..=READINGS {
            while delays.len() < count * reading / READINGS {
                delays.push(editor.edit()?);
            }
            editor.wait_until_idle()?;
            memory.push(format!("{:.0}", editor.process().resident_megabytes()?));
            // Between the edits, so that a slow spell of the machine falls on both.
            checks.push(check()?);
        }
        let (slow, delay, check) = (quantile(delays.iter().copied(), 0.95), median(delays), median(checks));
        println!(
            "| {} | {} | {:.1} ms | {:.0} ms (an edit is {:.2} of it) | {} | {:.0} |",
            edits.name,
            compared(delay, std::mem::take(&mut their_delays)),
            slow * 1e3,
            check * 1e3,
            delay / check,
            memory.join(", "),
            editor.process().peak_megabytes()?,
        );
    }
    Ok(())
}

/// Asks until the server does nothing in two pauses in a row. In one, it may only be waiting for git.
fn waits_while_loading(mut editor: Editor) -> anyhow::Result<Vec<f64>> {
    let (mut waits, mut pause, mut was_idle) = (Vec::new(), FIRST_PAUSE, false);
    for method in ["textDocument/hover", "textDocument/completion"].into_iter().cycle() {
        waits.push(editor.ask(method)?);
        let before = editor.process().clock()?;
        std::thread::sleep(pause);
        pause = pause.mul_f64(PAUSE_GROWTH);
        let is_idle = editor.process().clock()? == before;
        if std::mem::replace(&mut was_idle, is_idle) && is_idle {
            break;
        }
    }
    Ok(waits)
}

/// Two cells.
fn compared(ours: f64, theirs: Vec<f64>) -> String {
    if theirs.is_empty() {
        return format!("{:.1} ms | not run", ours * 1e3);
    }
    let theirs = median(theirs);
    format!("{:.1} ms | {:.0} ms ({:.1} times ours)", ours * 1e3, theirs * 1e3, theirs / ours)
}
