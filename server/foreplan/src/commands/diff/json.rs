//! The changes for scripts. Fields may be added, but never renamed or removed.

use std::io::{self, Write};

use foreplan_diff::Diff;
use serde::Serialize;

use crate::output::json::{Location, Step, location, trail};
use crate::terminal::{self, WorkingFolder};

#[derive(Serialize)]
struct JsonDiff<'a> {
    version: u32,
    changes: Vec<JsonChange<'a>>,
    unseen: Vec<JsonUncompared<'a>>,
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

pub fn write(diff: &Diff, here: &WorkingFolder, output: &mut dyn Write) -> io::Result<()> {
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
    writeln!(output, "{}", terminal::json(&JsonDiff { version: 1, changes: changes.collect(), unseen })?)
}
