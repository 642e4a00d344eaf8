//! One file an output format.

mod concise;
mod full;
mod github;
mod gitlab;
mod json;
mod sarif;

use std::collections::HashMap;
use std::io::{self, Write};

use foreplan_analysis::Location;
use foreplan_rules::Finding;
use sha2::{Digest, Sha256};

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
        OutputFormat::Github => github::write(findings, here, output),
        OutputFormat::Gitlab => gitlab::write(findings, here, output),
        OutputFormat::Sarif => sarif::write(findings, here, output),
        OutputFormat::Json => json::write(findings, here, output),
    }
}

/// `path:line:column`.
pub fn place(location: &Location, here: &WorkingFolder) -> String {
    let start = location.start();
    format!("{}:{}:{}", here.relative(location.path()), start.line, start.column)
}

/// A CI service wants paths from the top of the checkout, which it names in a variable.
fn repository(variable: &str, here: &WorkingFolder) -> WorkingFolder {
    let top = std::env::var_os(variable).and_then(|folder| dunce::canonicalize(folder).ok());
    WorkingFolder(top.unwrap_or_else(|| here.0.clone()))
}

/// One for each finding, each its own. They outlive moved lines and reformatting.
fn fingerprints(findings: &[&Finding], base: &WorkingFolder) -> Vec<String> {
    let mut seen: HashMap<String, usize> = HashMap::new();
    let fingerprint = |finding: &&Finding| {
        let identities = finding.identities(&base.0);
        let name: String =
            identities.iter().take(1).map(|it| format!("{}\n{}\n{}", it.folder, it.rule, it.subject)).collect();
        let ordinal = seen.entry(name.clone()).and_modify(|count| *count += 1).or_default();
        Sha256::digest(format!("{name}\n{ordinal}")).iter().take(16).map(|byte| format!("{byte:02x}")).collect()
    };
    findings.iter().map(fingerprint).collect()
}

/// For services that make links and markup of what looks like them. A message has none of its own.
fn without_links(text: &str) -> String {
    crate::terminal::printable(text)
        .replace("](", "] (")
        .replace("://", ": //")
        .replace("www.", "www .")
        .replace('<', "< ")
}
