//! Markdown that fits in a comment on a pull request.

use std::io::{self, Write};

use crate::terminal::printable;

/// GitHub refuses a comment of more than 65,536 characters. The rest is left for the text that a workflow adds.
const MAX_BYTES: usize = 60_000;
/// The room that a part keeps, however long the parts before it are.
const RESERVED_BYTES: usize = 3_000;
/// The parts after this many get no room of their own.
const MAX_RESERVATIONS: usize = 10;

pub struct Part {
    pub heading: String,
    /// Whether a reader must click to see the entries.
    pub is_folded: bool,
    pub entries: Vec<String>,
}

/// `command` shows what does not fit.
pub fn write(summary: &str, mut parts: Vec<Part>, command: &str, output: &mut dyn Write) -> io::Result<()> {
    parts.retain(|part| !part.entries.is_empty());
    let mut page = format!("**Foreplan:** {}\n", printable(summary));
    for (index, part) in parts.iter().enumerate() {
        if page.len() + part.heading.len() > MAX_BYTES {
            page +=
                &format!("\n{} more sections did not fit here. Run `{command}` to see them.\n", parts.len() - index);
            break;
        }
        let reserved = parts.len().min(MAX_RESERVATIONS).saturating_sub(index + 1);
        page += &part.within((MAX_BYTES - RESERVED_BYTES * reserved).saturating_sub(page.len()), command);
    }
    output.write_all(page.as_bytes())
}

impl Part {
    /// Writes as many entries as fit, and says how many are left out.
    fn within(&self, bytes: usize, command: &str) -> String {
        let heading = printable(&self.heading);
        let mut text = match self.is_folded {
            true => format!("\n<details><summary>{heading}</summary>\n\n"),
            false => format!("\n### {heading}\n\n"),
        };
        let mut omitted = 0;
        for entry in &self.entries {
            let entry: String = entry.lines().map(|line| format!("{}\n", printable(line))).collect();
            if text.len() + entry.len() <= bytes { text += &entry } else { omitted += 1 }
        }
        if omitted > 0 {
            text += &format!("- {omitted} more did not fit here. Run `{command}` to see them.\n");
        }
        text + if self.is_folded { "\n</details>\n" } else { "" }
    }
}

/// One item of a list, made of these paragraphs and code blocks.
pub fn item(blocks: impl IntoIterator<Item = String>) -> String {
    let text = Vec::from_iter(blocks).join("\n");
    let indented: Vec<String> = text.lines().map(|line| format!("  {line}").trim_end().to_owned()).collect();
    format!("- {}", indented.join("\n").trim_start())
}

/// Keeps the first items, and adds one that counts the others.
pub fn at_most(most: usize, mut items: Vec<String>) -> Vec<String> {
    let others = items.split_off(items.len().min(most)).len();
    items.extend((others > 0).then(|| format!("and {others} more")));
    items
}
