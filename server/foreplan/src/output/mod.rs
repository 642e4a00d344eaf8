//! The output formats of `check`, one in each file.

pub mod comment;
mod concise;
mod fixes;
mod full;
pub mod github;
mod gitlab;
pub mod json;
mod sarif;
pub mod unchecked;

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use foreplan_analysis::{Location, SecretText};
use foreplan_rules::{Finding, Unchecked};
use sha2::{Digest, Sha256};

use crate::arguments::OutputFormat;
use crate::terminal::{WorkingFolder, listed};

/// What a check has to print.
pub struct Results<'a> {
    pub findings: &'a [&'a Finding],
    pub unchecked: &'a [Unchecked],
    pub secrets: &'a SecretText,
}

pub fn write(format: OutputFormat, results: &Results, here: &WorkingFolder, output: &mut dyn Write) -> io::Result<()> {
    let findings = results.findings;
    match format {
        OutputFormat::Full => full::write(&by_place(findings), results.secrets, here, output),
        OutputFormat::Concise => concise::write(&by_place(findings), here, output),
        OutputFormat::Github => github::write(&by_place(findings), results.unchecked, here, output),
        OutputFormat::Gitlab => gitlab::write(results, here, output),
        OutputFormat::Sarif => sarif::write(results, here, output),
        OutputFormat::Json => json::write(results, here, output),
    }
}

/// One mistake on a line that several roots may reach. The finding of the first root represents all.
pub struct Group<'a> {
    pub finding: &'a Finding,
    roots: Vec<&'a Path>,
}

/// Findings of one root stay apart, since each has a cause of its own.
pub fn by_place<'a>(findings: &[&'a Finding]) -> Vec<Group<'a>> {
    let (mut groups, mut in_root, mut indices) = (Vec::new(), HashMap::new(), HashMap::new());
    for finding in findings {
        let place =
            (&finding.location, finding.rule, finding.severity, finding.outcome.is_none().then_some(&finding.message));
        let ordinal: usize = *in_root.entry((place, &finding.root)).and_modify(|count| *count += 1).or_default();
        let index = *indices.entry((place, ordinal)).or_insert(groups.len());
        if index == groups.len() {
            groups.push(Group { finding, roots: Vec::new() });
        }
        groups[index].roots.push(&finding.root);
    }
    groups
}

impl Group<'_> {
    fn roots(&self, here: &WorkingFolder) -> Vec<String> {
        self.roots.iter().map(|root| here.relative(root)).collect()
    }

    /// For a format that has one line for it.
    fn message(&self, here: &WorkingFolder) -> String {
        match self.roots.len() {
            1 => self.finding.message.to_string(),
            count => {
                let roots = format!("This applies to {count} root modules: {}.", listed(&self.roots(here)));
                self.finding.message.clone().explained(roots).to_string()
            }
        }
    }
}

/// `path:line:column`.
pub fn place(location: &Location, here: &WorkingFolder) -> String {
    let start = location.start();
    let path = here.relative(location.path());
    // A CI runner takes a line that starts with `::` as a command.
    let guard = if path.trim_start().starts_with("::") { "./" } else { "" };
    format!("{guard}{path}:{}:{}", start.line, start.column)
}

/// A CI service wants paths from the top of the checkout, which it names in a variable.
fn repository(variable: &str, here: &WorkingFolder) -> WorkingFolder {
    WorkingFolder(folder_in(variable).unwrap_or_else(|| here.0.clone()))
}

fn folder_in(variable: &str) -> Option<PathBuf> {
    crate::disk::canonical(std::env::var_os(variable)?).ok()
}

/// A unique fingerprint for each finding. It survives moved lines and reformatting.
fn fingerprints(Results { findings, secrets, .. }: &Results, base: &WorkingFolder) -> Vec<String> {
    let mut seen: HashMap<String, usize> = HashMap::new();
    let fingerprint = |finding: &&Finding| {
        let identities = finding.identities(&base.0, secrets);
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
