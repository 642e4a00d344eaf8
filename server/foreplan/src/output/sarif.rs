//! SARIF 2.1.0, for code scanning services.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::Path;

use foreplan_analysis::{Location, SecretText};
use foreplan_rules::{Edit, Finding, Fix, RULES, Severity, Unchecked};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

use super::{Results, fixes};
use crate::base::git::Repository;
use crate::terminal::{self, WorkingFolder};

const ESCAPED_IN_URI: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

#[derive(Serialize)]
struct Log {
    #[serde(rename = "$schema")]
    schema: &'static str,
    runs: [Run; 1],
    version: &'static str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Run {
    column_kind: &'static str,
    invocations: [Value; 1],
    results: Vec<Box<RawValue>>,
    tool: Value,
}

pub fn write(checked: &Results, here: &WorkingFolder, output: &mut dyn Write) -> io::Result<()> {
    let here = &checkout(checked, here);
    let rules: Vec<Value> = (RULES.iter())
        .map(|rule| json!({ "id": rule.id, "shortDescription": { "text": rule.summary }, "help": { "text": rule.page, "markdown": rule.page } }))
        .collect();
    let results = checked.findings.iter().zip(super::fingerprints(checked, here));
    // As text a result takes a twentieth of the memory that it does as a tree.
    let results =
        results.map(|(finding, fingerprint)| to_raw_value(&result(finding, &fingerprint, checked.secrets, here)));
    let notifications: Vec<Value> = checked.unchecked.iter().map(|entry| notification(entry, here)).collect();
    let run = Run {
        column_kind: "unicodeCodePoints",
        invocations: [json!({ "executionSuccessful": true, "toolExecutionNotifications": notifications })],
        results: results.collect::<Result<_, _>>()?,
        tool: json!({ "driver": { "name": "Foreplan", "version": env!("CARGO_PKG_VERSION"), "rules": rules } }),
    };
    let log = Log { schema: "https://json.schemastore.org/sarif-2.1.0.json", runs: [run], version: "2.1.0" };
    writeln!(output, "{}", terminal::json(&log)?)
}

/// The top of the checkout, against which code scanning services resolve paths.
fn checkout(checked: &Results, here: &WorkingFolder) -> WorkingFolder {
    let roots = checked.findings.iter().map(|it| &*it.root).chain(checked.unchecked.iter().map(|it| &*it.root));
    let roots: BTreeSet<&Path> = roots.collect();
    let of_git = roots.iter().filter_map(|root| Repository::checkout_of(root)).map(Path::to_owned);
    // A job may have no `.git`, or may check the repository out in a subfolder of its workspace.
    let candidates = of_git.chain(["GITHUB_WORKSPACE", "CI_PROJECT_DIR"].into_iter().filter_map(super::folder_in));
    let innermost = candidates.filter(|top| roots.iter().all(|root| root.starts_with(top))).max();
    WorkingFolder(innermost.unwrap_or_else(|| here.0.clone()))
}

fn result(finding: &Finding, fingerprint: &str, secrets: &SecretText, here: &WorkingFolder) -> Value {
    let place = |location: &Location| physical_location(location, here);
    let affected: Vec<Value> =
        finding.affected().map(|address| json!({ "fullyQualifiedName": address, "kind": "resource" })).collect();
    let mut result = json!({
        "ruleId": finding.rule,
        "ruleIndex": RULES.iter().position(|rule| rule.id == finding.rule),
        "level": if finding.severity == Severity::Hint { "note" } else { finding.severity.name() },
        "message": message(&finding.message.to_string()),
        "locations": [{ "physicalLocation": place(&finding.location), "logicalLocations": affected }],
        "partialFingerprints": { "foreplan/v1": fingerprint },
        "fixes": fixes::without_secrets(finding, secrets).map(|one| fix(&one, here)).collect::<Vec<_>>(),
        "properties": {
            "outcome": finding.outcome.map(|outcome| outcome.name()),
            "root": here.relative(&finding.root),
            "environments": finding.environments,
        },
    });
    if !finding.trail.is_empty() {
        let steps = finding.trail.iter().map(|step| json!({ "location": { "physicalLocation": place(&step.location), "message": message(&step.message) } }));
        result["codeFlows"] = json!([{ "threadFlows": [{ "locations": steps.collect::<Vec<_>>() }] }]);
    }
    result
}

fn notification(entry: &Unchecked, here: &WorkingFolder) -> Value {
    json!({
        "level": "warning",
        "message": message(&entry.message),
        "locations": [{ "physicalLocation": physical_location(&entry.location, here) }],
        "properties": { "root": here.relative(&entry.root) },
    })
}

fn physical_location(location: &Location, here: &WorkingFolder) -> Value {
    json!({ "artifactLocation": artifact(location, here), "region": region(location) })
}

fn fix(fix: &Fix, here: &WorkingFolder) -> Value {
    let replacement =
        |edit: &Edit| json!({ "deletedRegion": region(&edit.location), "insertedContent": { "text": edit.text } });
    let files = fix.edits.chunk_by(|left, right| left.location.path() == right.location.path());
    let changes: Vec<Value> = files
        .map(|edits| json!({ "artifactLocation": artifact(&edits[0].location, here), "replacements": edits.iter().map(replacement).collect::<Vec<_>>() }))
        .collect();
    json!({ "description": message(&fix.title), "artifactChanges": changes, "properties": { "safe": fix.safe } })
}

/// Even plain text has links, in square brackets, and placeholders, in braces.
fn message(text: &str) -> Value {
    let text = super::without_links(text).replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]");
    json!({ "text": text.replace('{', "{{").replace('}', "}}") })
}

fn artifact(location: &Location, here: &WorkingFolder) -> Value {
    json!({ "uri": utf8_percent_encode(&here.relative(location.path()), ESCAPED_IN_URI).to_string() })
}

fn region(location: &Location) -> Value {
    let (start, end) = (location.start(), location.end());
    json!({ "startLine": start.line, "startColumn": start.column, "endLine": end.line, "endColumn": end.column })
}
