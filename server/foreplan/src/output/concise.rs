//! One line a finding.

use std::io::{self, Write};

use foreplan_rules::Finding;

use crate::terminal::{WorkingFolder, printable};

pub fn write(findings: &[&Finding], here: &WorkingFolder, output: &mut dyn Write) -> io::Result<()> {
    findings.iter().try_for_each(|finding| {
        let place = super::place(&finding.location, here);
        let line = format!("{place}: {}[{}] {}", finding.severity.name(), finding.rule, finding.message);
        writeln!(output, "{}", printable(&line))
    })
}
