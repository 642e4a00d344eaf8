//! The changes for scripts. Fields may be added, but never renamed or removed.

use std::io::{self, Write};

use foreplan_diff::Diff;
use foreplan_rules::Finding;
use serde::Serialize;

use crate::output::json::{Location, Step, location, trail};
use crate::terminal::{self, WorkingFolder};

#[derive(Serialize)]
struct JsonDiff<'a> {
    version: u32,
    changes: Vec<JsonChange<'a>>,
    unseen: Vec<JsonUncompared<'a>>,
    removed_outputs: Vec<JsonRemovedOutput<'a>>,
    new_findings: Vec<JsonFinding<'a>>,
}

#[derive(Serialize)]
struct JsonFinding<'a> {
    rule: &'a str,
    severity: &'a str,
    root: String,
    message: String,
    location: Location,
}

#[derive(Serialize)]
struct JsonRemovedOutput<'a> {
    root: String,
    name: &'a str,
    readers: Vec<JsonReader>,
}

#[derive(Serialize)]
struct JsonReader {
    root: String,
    location: Location,
}

#[derive(Serialize)]
struct JsonChange<'a> {
    root: String,
    environment: Option<&'a str>,
    address: &'a str,
    action: &'a str,
    certain: bool,
    doubt: Option<&'a str>,
    from: Option<&'a str>,
    arguments: &'a [String],
    location: Location,
    trail: Vec<Step<'a>>,
}

#[derive(Serialize)]
struct JsonUncompared<'a> {
    root: String,
    message: &'a str,
    location: Option<Location>,
}

pub fn write(diff: &Diff, findings: &[Finding], here: &WorkingFolder, output: &mut dyn Write) -> io::Result<()> {
    let changes = diff.changes.iter().map(|change| JsonChange {
        root: here.relative(&change.root),
        environment: change.environment.as_deref(),
        address: &change.address,
        action: change.action.name(),
        certain: change.uncertainty.is_none(),
        doubt: change.uncertainty.as_deref(),
        from: change.from.as_deref(),
        arguments: &change.arguments,
        location: location(&change.location, here),
        trail: trail(&change.trail, here),
    });
    let unseen = diff
        .uncompared
        .iter()
        .map(|it| JsonUncompared {
            root: here.relative(&it.root),
            message: &it.message,
            location: it.location.as_ref().map(|place| location(place, here)),
        })
        .collect();
    let removed_outputs = diff.removed_outputs.iter().map(|it| JsonRemovedOutput {
        root: here.relative(&it.root),
        name: &it.name,
        readers: it
            .readers
            .iter()
            .map(|(root, place)| JsonReader { root: here.relative(root), location: location(place, here) })
            .collect(),
    });
    let new_findings = findings.iter().map(|it| JsonFinding {
        rule: it.rule,
        severity: it.severity.name(),
        root: here.relative(&it.root),
        message: it.message.to_string(),
        location: location(&it.location, here),
    });
    let diff = JsonDiff {
        version: 1,
        changes: changes.collect(),
        unseen,
        removed_outputs: removed_outputs.collect(),
        new_findings: new_findings.collect(),
    };
    writeln!(output, "{}", terminal::json(&diff)?)
}
