//! One line for each finding.

use std::io::{self, Write};

use super::Group;
use crate::terminal::{WorkingFolder, printable};

pub fn write(groups: &[Group], here: &WorkingFolder, output: &mut dyn Write) -> io::Result<()> {
    groups.iter().try_for_each(|group @ Group { finding, .. }| {
        let place = super::place(&finding.location, here);
        let line = format!("{place}: {}[{}] {}", finding.severity.name(), finding.rule, group.message(here));
        writeln!(output, "{}", printable(&line))
    })
}
