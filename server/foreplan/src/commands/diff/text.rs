//! The changes as a plan would list them.

use std::io::{self, Write};

use foreplan_diff::{Diff, InstanceChange};

use super::wording;
use crate::output::place;
use crate::terminal::{WorkingFolder, printable};

const MAX_DETAILS: usize = 6;

pub fn write(diff: &Diff, here: &WorkingFolder, output: &mut dyn Write) -> io::Result<()> {
    let same_plan = |left: &InstanceChange, right: &InstanceChange| {
        (&left.root, &left.environment, left.action.destroys())
            == (&right.root, &right.environment, right.action.destroys())
    };
    let mut lines = Vec::new();
    for changes in diff.changes.chunk_by(same_plan) {
        let heading = if changes[0].action.destroys() { "Destroyed or replaced" } else { "Changed" };
        lines.push(format!("{heading} in {}:", wording::root_in_words(&changes[0], here)));
        changes.iter().for_each(|change| describe(change, here, &mut lines));
        lines.push(String::new());
    }
    lines.extend(wording::removed_outputs(diff, here).iter().map(|warning| format!("Warning: {warning}")));
    lines.extend(diff.removed_outputs.first().map(|_| String::new()));
    lines.extend(wording::gaps(diff, here).iter().map(ToString::to_string));
    lines.extend(diff.uncompared.first().map(|_| String::new()));
    lines.push(wording::totals(diff, here));
    lines.iter().try_for_each(|line| writeln!(output, "{}", printable(line)))
}

fn describe(change: &InstanceChange, here: &WorkingFolder, lines: &mut Vec<String>) {
    lines.push(format!("{:>4} {} {}", wording::symbol(change), change.address, wording::predicted_action(change)));
    lines.extend(change.details.iter().take(MAX_DETAILS).map(|detail| format!("       ~ {}", wording::detail(detail))));
    lines.extend(
        change.details.get(MAX_DETAILS).map(|_| format!("       and {} more", change.details.len() - MAX_DETAILS)),
    );
    lines.extend(wording::remarks(change).into_iter().map(|remark| format!("       {remark}")));
    for note in change.trail.iter().filter(|_| change.action.destroys()) {
        lines.push(format!("       at {}: {}", place(&note.location, here), note.message));
    }
}
