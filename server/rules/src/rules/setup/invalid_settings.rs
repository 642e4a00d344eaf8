use foreplan_analysis::Location;
use foreplan_workspace::SettingsMessage;

use crate::finding::{Finding, Message, Severity};
use crate::rules::Rule;

pub static RULE: Rule = Rule {
    id: "invalid-settings",
    summary: "foreplan.toml or its baseline file is invalid",
    page: r#"## What it does
Checks `foreplan.toml` for an invalid key, rule id, version, pattern or file path, and checks that the baseline file can
be read. `foreplan check` then stops with exit status 2. The editor shows the finding and continues with the default
settings.

A baseline file that does not exist is treated as empty, so that you can write the first one. The editor shows a warning
for it, and `foreplan check` mentions it in its summary.

## Why it is bad
If an invalid setting were ignored, you would get different findings from the ones that your team configured.

## Example
```toml
[rules]
unknown-cuont = "off"
```
"#,
    // The settings are read before any rule runs.
    check: |_| {},
};

impl From<SettingsMessage> for Message {
    fn from(message: SettingsMessage) -> Message {
        Message::new(message.summary).with_help(message.help)
    }
}

pub fn warning(problem: &(Location, SettingsMessage)) -> Finding {
    Finding { severity: Severity::Warning, ..finding(problem) }
}

pub fn finding((location, message): &(Location, impl Clone + Into<Message>)) -> Finding {
    let folder = location.path().parent().unwrap_or(location.path());
    Finding::plain(RULE.id, Severity::Error, folder.into(), location.clone(), message.clone())
}
