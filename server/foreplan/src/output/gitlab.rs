//! GitLab's Code Quality report.

use std::io::{self, Write};

use foreplan_rules::{Finding, Severity};
use serde_json::json;

use super::Results;
use crate::terminal::{self, WorkingFolder};

pub fn write(results: &Results, here: &WorkingFolder, output: &mut dyn Write) -> io::Result<()> {
    let repository = super::repository("CI_PROJECT_DIR", here);
    let issue = |(finding, fingerprint): (&&Finding, String)| {
        let (start, end) = (finding.location.start(), finding.location.end());
        json!({
            "check_name": finding.rule,
            "description": super::without_links(&finding.message.to_string()),
            "severity": match finding.severity {
                Severity::Error => "critical",
                Severity::Warning => "major",
                Severity::Hint => "info",
            },
            "fingerprint": fingerprint,
            "location": { "path": repository.relative(finding.location.path()), "lines": { "begin": start.line, "end": end.line } },
        })
    };
    let issues: Vec<_> = results.findings.iter().zip(super::fingerprints(results, &repository)).map(issue).collect();
    writeln!(output, "{}", terminal::json(&issues)?)
}
