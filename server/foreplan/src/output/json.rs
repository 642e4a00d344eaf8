//! The format for scripts. Fields may be added, but never renamed or removed.

use std::io::{self, Write};

use foreplan_analysis::SecretText;
use foreplan_rules as rules;
use serde::Serialize;

use super::{Results, fixes};
use crate::terminal::{self, WorkingFolder};

#[derive(Serialize)]
struct Report<'a> {
    version: u32,
    findings: Vec<Finding<'a>>,
    unchecked: Vec<Unchecked<'a>>,
}

#[derive(Serialize)]
struct Unchecked<'a> {
    root: String,
    location: Location,
    message: &'a str,
}

#[derive(Serialize)]
struct Finding<'a> {
    rule: &'a str,
    severity: &'a str,
    outcome: Option<&'a str>,
    address: Option<&'a str>,
    also: &'a [String],
    root: String,
    environments: &'a [String],
    message: String,
    summary: &'a str,
    explanation: Option<&'a str>,
    help: Option<&'a str>,
    assumptions: Vec<Assumption>,
    location: Location,
    trail: Vec<Step<'a>>,
    fixes: Vec<Fix>,
}

#[derive(Serialize)]
struct Assumption {
    kind: &'static str,
    message: String,
    help: &'static str,
}

#[derive(Serialize)]
pub struct Location {
    path: String,
    line: usize,
    column: usize,
    end_line: usize,
    end_column: usize,
}

#[derive(Serialize)]
pub struct Step<'a> {
    message: &'a str,
    location: Location,
}

#[derive(Serialize)]
struct Fix {
    title: String,
    safe: bool,
    edits: Vec<Edit>,
}

#[derive(Serialize)]
struct Edit {
    location: Location,
    text: String,
}

pub fn write(results: &Results, here: &WorkingFolder, output: &mut dyn Write) -> io::Result<()> {
    let findings = results.findings.iter().map(|found| finding(found, results.secrets, here)).collect();
    let unchecked = results.unchecked.iter().map(|entry| Unchecked {
        root: here.relative(&entry.root),
        location: location(&entry.location, here),
        message: &entry.message,
    });
    let report = Report { version: 1, findings, unchecked: unchecked.collect() };
    writeln!(output, "{}", terminal::json(&report)?)
}

fn finding<'a>(found: &'a rules::Finding, secrets: &SecretText, here: &WorkingFolder) -> Finding<'a> {
    let edit = |edit: rules::Edit| Edit { location: location(&edit.location, here), text: edit.text };
    let fix =
        |fix: rules::Fix| Fix { title: fix.title, safe: fix.safe, edits: fix.edits.into_iter().map(edit).collect() };
    let assumption =
        |it: &rules::Assumption| Assumption { kind: it.kind(), message: it.statement(), help: it.remedy() };
    Finding {
        rule: found.rule,
        severity: found.severity.name(),
        outcome: found.outcome.map(rules::Outcome::name),
        address: found.address.as_deref(),
        also: &found.also,
        root: here.relative(&found.root),
        environments: &found.environments,
        message: found.message.to_string(),
        summary: &found.message.summary,
        explanation: Some(found.message.explanation.as_str()).filter(|text| !text.is_empty()),
        help: Some(found.message.help.as_str()).filter(|text| !text.is_empty()),
        assumptions: found.message.assumptions.iter().map(assumption).collect(),
        location: location(&found.location, here),
        trail: trail(&found.trail, here),
        fixes: fixes::without_secrets(found, secrets).map(fix).collect(),
    }
}

pub fn trail<'a>(notes: &'a [rules::Note], here: &WorkingFolder) -> Vec<Step<'a>> {
    notes.iter().map(|note| Step { message: &note.message, location: location(&note.location, here) }).collect()
}

pub fn location(location: &foreplan_analysis::Location, here: &WorkingFolder) -> Location {
    let (start, end) = (location.start(), location.end());
    let path = here.relative(location.path());
    Location { path, line: start.line, column: start.column, end_line: end.line, end_column: end.column }
}
