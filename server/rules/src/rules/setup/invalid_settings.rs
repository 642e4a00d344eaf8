use foreplan_analysis::Location;

use crate::finding::{Finding, Severity};
use crate::rules::Rule;

pub static RULE: Rule = Rule {
    id: "invalid-settings",
    summary: "foreplan.toml, or the baseline that it names, has a mistake",
    page: r#"## What it does
Reports a key, a rule id, a version, a pattern or a file in `foreplan.toml` that is wrong, and a baseline that cannot be
read. `foreplan check` stops on it with exit status 2. The editor shows it, and goes on as if there were no settings.

A baseline that is not there counts as empty, so that the first one can be written. That is a warning in the editor, and
a line of the summary in `check`.

## Why it is bad
A setting that is silently skipped gives other findings than the team agreed on.

## Example
```toml
[rules]
unknown-cuont = "off"
```
"#,
    // The settings are read before any rule runs.
    check: |_| {},
};

pub fn warning(problem: &(Location, String)) -> Finding {
    Finding { severity: Severity::Warning, ..finding(problem) }
}

pub fn finding((location, message): &(Location, String)) -> Finding {
    let folder = location.path().parent().unwrap_or(location.path());
    Finding::plain(RULE.id, Severity::Error, folder.into(), location.clone(), message.clone())
}
