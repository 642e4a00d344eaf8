//! One file an output format.

mod concise;
mod full;
mod json;

use std::io::{self, Write};

use foreplan_analysis::Location;
use foreplan_rules::Finding;

use crate::arguments::OutputFormat;
use crate::terminal::WorkingFolder;

pub fn write(
    format: OutputFormat,
    findings: &[&Finding],
    here: &WorkingFolder,
    output: &mut dyn Write,
) -> io::Result<()> {
    match format {
        OutputFormat::Full => full::write(findings, here, output),
        OutputFormat::Concise => concise::write(findings, here, output),
        OutputFormat::Json => json::write(findings, here, output),
    }
}

/// `path:line:column`.
pub fn place(location: &Location, here: &WorkingFolder) -> String {
    let start = location.start();
    format!("{}:{}:{}", here.relative(location.path()), start.line, start.column)
}
