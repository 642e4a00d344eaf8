//! The changes for a pull request or a job's summary.

use std::io::{self, Write};

use foreplan_diff::{Diff, InstanceChange};
use foreplan_ide::markdown::{cell, code, prose, text};

use super::wording;
use crate::terminal::{WorkingFolder, printable};

/// GitHub refuses a comment of more than 65,536 characters.
const MAX_ROWS: usize = 60;

pub fn write(diff: &Diff, here: &WorkingFolder, output: &mut dyn Write) -> io::Result<()> {
    let (destroyed, others): (Vec<&InstanceChange>, Vec<&InstanceChange>) =
        diff.changes.iter().partition(|it| it.action.destroys());
    let mut lines = vec![format!("**Foreplan:** {}", text(&wording::totals(diff, here)))];
    if !destroyed.is_empty() {
        lines.extend(["".into(), "### Destroyed or replaced".into()]);
        table(&destroyed, here, &mut lines);
    }
    if !diff.removed_outputs.is_empty() {
        lines.extend(["".into(), "### Removed outputs that are still read".into(), "".into()]);
        let warnings = wording::removed_outputs(diff, here);
        lines.extend(warnings.iter().take(MAX_ROWS).map(|warning| format!("- {}", prose(warning))));
        lines.extend(warnings.get(MAX_ROWS).map(|_| format!("- and {} more", warnings.len() - MAX_ROWS)));
    }
    if !others.is_empty() {
        lines.extend(["".into(), "<details><summary>Other changes</summary>".into()]);
        table(&others, here, &mut lines);
        lines.extend(["".into(), "</details>".into()]);
    }
    if !diff.uncompared.is_empty() {
        lines.extend(["".into(), "### Not compared".into(), "".into()]);
        let gaps = wording::gaps(diff, here);
        lines.extend(
            gaps.iter().take(MAX_ROWS).map(|it| format!("- In {}: {}", text(&it.roots), prose(&it.first.message))),
        );
        lines.extend(gaps.get(MAX_ROWS).map(|_| format!("- and {} more", gaps.len() - MAX_ROWS)));
    }
    lines.iter().try_for_each(|line| writeln!(output, "{}", printable(line)))
}

fn table(changes: &[&InstanceChange], here: &WorkingFolder, lines: &mut Vec<String>) {
    lines.extend(["", "| Root module | Resource | Change | Reason |", "| --- | --- | --- | --- |"].map(String::from));
    for change in changes.iter().take(MAX_ROWS) {
        let place =
            |it: &foreplan_analysis::Location| code(&format!("{}:{}", here.relative(it.path()), it.start().line));
        let mut why: Vec<String> = change.details.iter().take(1).map(|detail| code(&wording::detail(detail))).collect();
        match change.action.destroys() {
            true => why
                .extend(change.trail.iter().map(|note| format!("{}: {}", place(&note.location), prose(&note.message)))),
            false => why.push(place(&change.location)),
        }
        why.extend(wording::remarks(change).iter().map(|remark| prose(remark)));
        let cells = [
            code(&wording::root(change, here)),
            code(&change.address),
            wording::predicted_action(change),
            why.join("<br>"),
        ];
        lines.push(format!("| {} |", cells.map(|it| cell(&it)).join(" | ")));
    }
    lines.extend(changes.get(MAX_ROWS).map(|_| format!("| | and {} more | | |", changes.len() - MAX_ROWS)));
}
