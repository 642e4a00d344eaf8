//! Shows fixes as a unified diff.

use std::io::{self, Write};
use std::ops::Range;

use foreplan_rules::{LineChange, line_changes};

use crate::terminal::{is_unprintable, printable};

/// How many unchanged lines are shown around a change.
const CONTEXT: usize = 3;

/// Writes the diff of one file. Control characters are removed on a terminal. Elsewhere the bytes are exact, for
/// `patch`.
pub fn write_file(name: &str, [old, new]: &[Vec<u8>; 2], output: &mut dyn Write, is_terminal: bool) -> io::Result<()> {
    let name = printable(name);
    writeln!(output, "--- a/{name}\t\n+++ b/{name}\t")?;
    let mut hunks = Vec::new();
    let [old, new] = [old, new].map(|text| text.split_inclusive(|byte| *byte == b'\n').collect::<Vec<&[u8]>>());
    for changes in line_changes(&old, &new).chunk_by(|first, next| next.old.start - first.old.end <= 2 * CONTEXT) {
        write_hunk(&old, &new, changes, &mut hunks)?;
    }
    if is_terminal {
        let keeps = |character: &char| matches!(character, '\n' | '\t') || !is_unprintable(*character);
        hunks = String::from_utf8_lossy(&hunks).chars().filter(keeps).collect::<String>().into_bytes();
    }
    output.write_all(&hunks)
}

fn write_hunk(old: &[&[u8]], new: &[&[u8]], changes: &[LineChange], output: &mut Vec<u8>) -> io::Result<()> {
    let Some((first, last)) = changes.first().zip(changes.last()) else { return Ok(()) };
    let (before, after) = (first.old.start.min(CONTEXT), (old.len() - last.old.end).min(CONTEXT));
    let (olds, news) = (first.old.start - before..last.old.end + after, first.new.start - before..last.new.end + after);
    writeln!(output, "@@ -{} +{} @@", line_range(&olds), line_range(&news))?;
    let mut next = olds.start;
    for change in changes {
        write_lines(b' ', &old[next..change.old.start], output);
        write_lines(b'-', &old[change.old.clone()], output);
        write_lines(b'+', &new[change.new.clone()], output);
        next = change.old.end;
    }
    write_lines(b' ', &old[next..olds.end], output);
    Ok(())
}

/// An empty range is written as the line before it.
fn line_range(lines: &Range<usize>) -> String {
    match lines.len() {
        0 => format!("{},0", lines.start),
        1 => format!("{}", lines.start + 1),
        length => format!("{},{length}", lines.start + 1),
    }
}

fn write_lines(marker: u8, lines: &[&[u8]], output: &mut Vec<u8>) {
    for line in lines {
        output.push(marker);
        output.extend_from_slice(line);
        if !line.ends_with(b"\n") {
            output.extend_from_slice(b"\n\\ No newline at end of file\n");
        }
    }
}
