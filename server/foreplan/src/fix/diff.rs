//! Shows fixes as a unified diff.

use std::io::{self, Write};

use similar::TextDiff;

use crate::terminal::{WorkingFolder, is_unprintable, printable};
use foreplan_rules::Fixed;

pub fn write(fixed: &Fixed, here: &WorkingFolder, output: &mut dyn Write, is_terminal: bool) -> io::Result<()> {
    let mut files = fixed.files.iter();
    files.try_for_each(|(path, file)| write_file(&here.relative(path), &super::bytes(file), output, is_terminal))
}

/// On a terminal, what it would act on is escaped. Elsewhere the bytes are exact, so that `patch` can apply them.
pub fn write_file(name: &str, [old, new]: &[Vec<u8>; 2], output: &mut dyn Write, is_terminal: bool) -> io::Result<()> {
    let name = printable(name);
    writeln!(output, "--- a/{name}\t\n+++ b/{name}\t")?;
    let mut hunks = Vec::new();
    TextDiff::from_lines(&**old, &**new).unified_diff().to_writer(&mut hunks)?;
    if is_terminal {
        let keeps = |character: &char| matches!(character, '\n' | '\t') || !is_unprintable(*character);
        hunks = String::from_utf8_lossy(&hunks).chars().filter(keeps).collect::<String>().into_bytes();
    }
    output.write_all(&hunks)
}
