//! The changes as a plan would list them.

use std::io::{self, Write};

use foreplan_diff::{Diff, InstanceChange};
use foreplan_rules::Finding;

use super::groups::Section;
use super::wording;
use crate::output::place;
use crate::terminal::{WorkingFolder, printable};

const MAX_DETAILS: usize = 100;

pub fn write(diff: &Diff, findings: &[Finding], here: &WorkingFolder, output: &mut dyn Write) -> io::Result<()> {
    let heading = |change: &InstanceChange| {
        let section = Section::of(change);
        let title = if section > Section::NotChecked { "Changed" } else { section.heading() };
        format!("{title} in {}:", wording::root_in_words(change, here))
    };
    let mut changes: Vec<&InstanceChange> = diff.changes.iter().collect();
    changes.sort_by_key(|change| Section::of(change).min(Section::Updated));
    let mut lines = Vec::new();
    for changes in changes.chunk_by(|left, right| heading(left) == heading(right)) {
        lines.push(heading(changes[0]));
        changes.iter().for_each(|change| describe(change, here, &mut lines));
        lines.push(String::new());
    }
    let finding =
        |it: &Finding| format!("{}: {}[{}] {}", place(&it.location, here), it.severity.name(), it.rule, it.message);
    lines.extend(findings.first().map(|_| "New findings:".to_owned()));
    lines.extend(findings.iter().map(|it| format!("  {}", finding(it))).chain(findings.first().map(|_| String::new())));
    lines.extend(wording::removed_outputs(diff, here).iter().map(|warning| format!("Warning: {warning}")));
    lines.extend(diff.removed_outputs.first().map(|_| String::new()));
    lines.extend(wording::gaps(diff, here).iter().map(ToString::to_string));
    lines.extend(diff.uncompared.first().map(|_| String::new()));
    lines.push(wording::totals(diff, here));
    lines.extend(wording::finding_totals(findings));
    lines.iter().try_for_each(|line| writeln!(output, "{}", printable(line)))
}

fn describe(change: &InstanceChange, here: &WorkingFolder, lines: &mut Vec<String>) {
    lines.push(format!("{:>4} {} {}", wording::symbol(change), change.address, wording::predicted_action(change)));
    lines.extend(change.details.iter().take(MAX_DETAILS).map(|detail| format!("       {}", wording::detail(detail))));
    lines.extend(
        change.details.get(MAX_DETAILS).map(|_| format!("       and {} more", change.details.len() - MAX_DETAILS)),
    );
    lines.extend(wording::remarks(change).into_iter().map(|remark| format!("       {remark}")));
    for note in change.trail.iter().filter(|_| change.action.destroys()) {
        lines.push(format!("       at {}: {}", place(&note.location, here), note.message));
    }
}
