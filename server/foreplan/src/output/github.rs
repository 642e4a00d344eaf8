//! Workflow commands, which GitHub Actions shows as annotations.

use std::io::{self, Write};

use foreplan_rules::{Severity, Unchecked};

use super::Group;
use crate::terminal::{WorkingFolder, printable};

pub fn write(
    groups: &[Group],
    unchecked: &[Unchecked],
    here: &WorkingFolder,
    output: &mut dyn Write,
) -> io::Result<()> {
    // GitHub shows only the first ten annotations of each level, so this one comes first and covers everything.
    if !unchecked.is_empty() {
        let lines: Vec<String> = super::unchecked::lines(unchecked, here).iter().map(|line| escaped(line)).collect();
        writeln!(output, "::warning title=Foreplan (not checked)::{}", lines.join("%0A"))?;
    }
    groups.iter().try_for_each(|group @ Group { finding, .. }| {
        let level = if finding.severity == Severity::Hint { "notice" } else { finding.severity.name() };
        annotate(level, finding.rule, &finding.location, &group.message(here), here, output)
    })
}

pub fn annotate(
    level: &str,
    topic: &str,
    location: &foreplan_analysis::Location,
    message: &str,
    here: &WorkingFolder,
    output: &mut dyn Write,
) -> io::Result<()> {
    let (start, end) = (location.start(), location.end());
    // GitHub drops an annotation that has columns and spans lines.
    let columns =
        if start.line == end.line { format!(",col={},endColumn={}", start.column, end.column) } else { String::new() };
    let file = super::repository("GITHUB_WORKSPACE", here).relative(location.path());
    let file = escaped(&file).replace(':', "%3A").replace(',', "%2C");
    // The log shows only the message, so that names the place too.
    let message = escaped(&format!("{}: {message}", super::place(location, here)));
    writeln!(
        output,
        "::{level} title=Foreplan ({topic}),file={file},line={},endLine={}{columns}::{message}",
        start.line, end.line
    )
}

pub fn escaped(text: &str) -> String {
    printable(text).replace('%', "%25")
}
