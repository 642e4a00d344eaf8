//! The format for scripts. Fields may be added, but never renamed or removed.

use std::io::{self, Write};

use foreplan_rules as rules;
use serde::Serialize;

use crate::terminal::{self, WorkingFolder};

#[derive(Serialize)]
struct Report<'a> {
    version: u32,
    findings: Vec<Finding<'a>>,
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
    message: &'a str,
    location: Location,
    trail: Vec<Step<'a>>,
    fixes: Vec<Fix<'a>>,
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
struct Fix<'a> {
    title: &'a str,
    safe: bool,
    edits: Vec<Edit<'a>>,
}

#[derive(Serialize)]
struct Edit<'a> {
    location: Location,
    text: &'a str,
}

pub fn write(findings: &[&rules::Finding], here: &WorkingFolder, output: &mut dyn Write) -> io::Result<()> {
    let report = Report { version: 1, findings: findings.iter().map(|found| finding(found, here)).collect() };
    writeln!(output, "{}", terminal::json(&report)?)
}

fn finding<'a>(found: &'a rules::Finding, here: &WorkingFolder) -> Finding<'a> {
    let edit = |edit: &'a rules::Edit| Edit { location: location(&edit.location, here), text: &edit.text };
    let fix =
        |fix: &'a rules::Fix| Fix { title: &fix.title, safe: fix.safe, edits: fix.edits.iter().map(edit).collect() };
    Finding {
        rule: found.rule,
        severity: found.severity.name(),
        outcome: found.outcome.map(rules::Outcome::name),
        address: found.address.as_deref(),
        also: &found.also,
        root: here.relative(&found.root),
        environments: &found.environments,
        message: &found.message,
        location: location(&found.location, here),
        trail: trail(&found.trail, here),
        fixes: found.fixes.iter().map(fix).collect(),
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
