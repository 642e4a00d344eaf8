//! Writing to the standard streams.

use std::borrow::{Borrow, Cow};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

/// Writes results to standard output, without colour unless it is a terminal. A closed pipe is ignored.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> anyhow::Result<()> {
    let stream = anstream::stdout();
    if stream.current_choice() != anstream::ColorChoice::Never {
        return print_to(stream.lock(), write);
    }
    // Stripping writes piece by piece, so it needs a buffer after it too.
    let buffered: Box<dyn Write> = Box::new(BufWriter::new(io::stdout().lock()));
    print_to(anstream::StripStream::new(buffered), write)
}

/// Like [`print`], but no byte is taken out.
pub fn print_exactly(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> anyhow::Result<()> {
    print_to(io::stdout().lock(), write)
}

fn print_to(stream: impl Write, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> anyhow::Result<()> {
    let mut output = BufWriter::new(stream);
    match write(&mut output).and_then(|()| output.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => anyhow::bail!("cannot write the output: {error}"),
        _ => Ok(()),
    }
}

/// Writes a line to standard error, ignoring failures.
pub fn note(line: &str) {
    let _ = writeln!(io::stderr(), "{}", printable(line));
}

/// Whether a terminal would act on the character, or reorder text around it, instead of showing it.
pub fn is_unprintable(character: char) -> bool {
    character.is_control() || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// One line that is safe to show, whatever the user's files hold.
pub fn printable(text: &str) -> Cow<'_, str> {
    let text = without_commands(text);
    if !text.contains(is_unprintable) {
        return text;
    }
    let escape = |next: char| if is_unprintable(next) { next.escape_default().to_string() } else { next.into() };
    text.chars().map(escape).collect::<String>().into()
}

/// Prefixes that GitHub and Azure runners interpret as a command anywhere in a line.
const COMMANDS: [&str; 2] = ["##[", "##vso["];

pub fn without_commands(text: &str) -> Cow<'_, str> {
    let defuse = |text: Cow<'_, str>, command: &&str| text.replace(command, &command.replace('[', " [")).into();
    COMMANDS.iter().filter(|command| text.contains(**command)).fold(text.into(), defuse)
}

/// One line of JSON. The serializer leaves some unprintable characters raw.
pub fn json(value: &impl serde::Serialize) -> io::Result<String> {
    let mut text = serde_json::to_string(value)?;
    for command in COMMANDS {
        if text.contains(command) {
            text = text.replace(command, &command.replacen('#', "\\u0023", 1));
        }
    }
    let escaped = |next: char| next.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect();
    let escape = |next: char| if is_unprintable(next) { escaped(next) } else { String::from(next) };
    Ok(if text.contains(is_unprintable) { text.chars().map(escape).collect() } else { text })
}

/// `1 error`, `2 errors`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The first few names, and how many more there are.
pub fn listed(names: &[impl Borrow<str>]) -> String {
    let (named, others) = names.split_at(names.len().min(5));
    let others = if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
    named.join(", ") + &others
}

/// The folder that printed paths are relative to.
pub struct WorkingFolder(pub PathBuf);

impl WorkingFolder {
    pub fn current() -> anyhow::Result<Self> {
        crate::disk::canonical(".")
            .map(Self)
            .map_err(|error| anyhow::anyhow!("cannot find the working folder: {error}"))
    }

    /// Returns a path relative to this folder, with `/` as the separator on every system.
    pub fn relative(&self, path: &Path) -> String {
        foreplan_analysis::relative_path(&self.0, path).into()
    }
}
