use std::path::Path;

use foreplan_analysis::Location;

use crate::finding::{Finding, Message, Severity};
use crate::rules::Rule;
use crate::rules::unknown_rule;

pub static RULE: Rule = Rule {
    id: "unused-suppression",
    summary: "A `foreplan: ignore` comment does not suppress any finding",
    page: r#"## What it does
Checks for suppression comments that match no finding, name a rule that does not exist, or have the wrong format. A
comment in a shared module counts as used if it suppresses a finding in any of the checked root modules.

## Why it is bad
The comment would hide a real finding of that rule in the future, and its stated reason misleads readers.

## Example
```terraform
resource "terraform_data" "gate" {
  count = 1 # foreplan: ignore[unknown-count] applied in two steps
}
```
Remove the comment.
"#,
    // Whether a comment is used is only known once all roots are checked.
    check: |_| {},
};

/// `rule` is None if the comment is not well formed.
pub fn finding(comment: &Location, rule: Option<&str>, root: &Path) -> Finding {
    let message = match rule {
        Some(rule) => unknown_rule(rule).map(Message::from).unwrap_or_else(|| {
            Message::new(format!("This comment is unused, because `{rule}` reports nothing here."))
                .with_help("Remove the rule from the comment, or remove the comment.")
        }),
        None => Message::new("This suppression comment has the wrong format, so it has no effect.")
            .with_help("Write `foreplan: ignore[rule] reason` or `foreplan: ignore-file[rule] reason`."),
    };
    Finding::plain(RULE.id, Severity::Hint, root.into(), comment.clone(), message)
}
