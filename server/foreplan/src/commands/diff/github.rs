//! An annotation on each line that destroys something.

use std::io::{self, Write};

use foreplan_diff::Diff;

use super::wording;
use crate::output::github::annotate;
use crate::terminal::{WorkingFolder, printable};

pub fn write(diff: &Diff, here: &WorkingFolder, output: &mut dyn Write) -> io::Result<()> {
    for change in diff.destructions() {
        let level = if change.holds_data || change.is_protected { "warning" } else { "notice" };
        let fate = format!("{} {} in `{}`.", change.address, wording::fate(change), wording::root(change, here));
        let message: Vec<String> = [fate].into_iter().chain(wording::remarks(change)).collect();
        annotate(level, change.action.name(), &change.location, &message.join(" "), here, output)?;
    }
    writeln!(output, "{}", wording::totals(diff))?;
    let mut unseen = diff.unseen.iter().map(|it| format!("Not seen in {}: {}", here.relative(&it.root), it.message));
    unseen.try_for_each(|line| writeln!(output, "{}", printable(&line)))
}
