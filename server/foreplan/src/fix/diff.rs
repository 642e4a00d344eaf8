//! Shows fixes as a unified diff.

use std::io::{self, Write};

use similar::TextDiff;

use crate::terminal::{WorkingFolder, is_unprintable, printable};
use foreplan_rules::Fixed;

/// On a terminal, what it would act on is escaped. Elsewhere the bytes are exact, so that `patch` can apply them.
pub fn write(fixed: &Fixed, here: &WorkingFolder, output: &mut dyn Write, is_terminal: bool) -> io::Result<()> {
    for (path, file) in &fixed.files {
        let name = printable(&here.relative(path)).into_owned();
        writeln!(output, "--- a/{name}\t\n+++ b/{name}\t")?;
        let mut hunks = Vec::new();
        let [original, fixed] = super::bytes(file);
        TextDiff::from_lines(&*original, &*fixed).unified_diff().to_writer(&mut hunks)?;
        if is_terminal {
            let keeps = |character: char| matches!(character, '\n' | '\t') || !is_unprintable(character);
            hunks = String::from_utf8_lossy(&hunks)
                .chars()
                .filter(|character| keeps(*character))
                .collect::<String>()
                .into_bytes();
        }
        output.write_all(&hunks)?;
    }
    Ok(())
}
