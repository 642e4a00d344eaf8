//! Prints GitHub annotations for each line that destroys something or reads a removed output, and for everything that
//! was not compared.

use std::io::{self, Write};

use foreplan_diff::Diff;

use super::wording;
use crate::output::github::{annotate, escaped};
use crate::terminal::WorkingFolder;

pub fn write(diff: &Diff, here: &WorkingFolder, output: &mut dyn Write) -> io::Result<()> {
    for change in diff.destructions() {
        let level = if change.holds_data || change.is_protected { "warning" } else { "notice" };
        let predicted_action =
            format!("{} {} in `{}`.", change.address, wording::predicted_action(change), wording::root(change, here));
        let message: Vec<String> = [predicted_action].into_iter().chain(wording::remarks(change)).collect();
        annotate(level, change.action.name(), &change.location, &message.join(" "), here, output)?;
    }
    for removed in &diff.removed_outputs {
        for reader in &removed.readers {
            let message = wording::removed_output(removed, reader, here);
            annotate("warning", "removed output", &reader.1, &message, here, output)?;
        }
    }
    for gap in wording::gaps(diff, here) {
        let message = gap.to_string();
        match &gap.first.location {
            Some(location) => annotate("warning", "not compared", location, &message, here, output)?,
            None => writeln!(output, "::warning title=Foreplan (not compared)::{}", escaped(&message))?,
        }
    }
    writeln!(output, "{}", wording::totals(diff, here))
}
