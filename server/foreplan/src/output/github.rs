//! Workflow commands, which GitHub Actions shows as annotations.

use std::io::{self, Write};

use foreplan_rules::Severity;

use super::Group;
use crate::terminal::{WorkingFolder, printable};

pub fn write(groups: &[Group], here: &WorkingFolder, output: &mut dyn Write) -> io::Result<()> {
    let repository = super::repository("GITHUB_WORKSPACE", here);
    groups.iter().try_for_each(|group @ Group { finding, .. }| {
        let level = if finding.severity == Severity::Hint { "notice" } else { finding.severity.name() };
        let (start, end) = (finding.location.start(), finding.location.end());
        // GitHub drops an annotation that has columns and spans lines.
        let columns = if start.line == end.line {
            format!(",col={},endColumn={}", start.column, end.column)
        } else {
            String::new()
        };
        let file = escaped(&repository.relative(finding.location.path())).replace(':', "%3A").replace(',', "%2C");
        // The log shows only the message, so that names the place too.
        let message = escaped(&format!("{}: {}", super::place(&finding.location, here), group.message(here)));
        writeln!(
            output,
            "::{level} title=Foreplan ({}),file={file},line={},endLine={}{columns}::{message}",
            finding.rule, start.line, end.line
        )
    })
}

fn escaped(text: &str) -> String {
    printable(text).replace('%', "%25")
}
