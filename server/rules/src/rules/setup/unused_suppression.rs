use std::path::Path;

use foreplan_analysis::Location;

use crate::finding::{Finding, Severity};
use crate::rules::Rule;
use crate::rules::unknown_rule;

pub static RULE: Rule = Rule {
    id: "unused-suppression",
    summary: "A `foreplan: ignore` comment suppresses nothing",
    page: r#"## What it does
Reports a suppression comment that no finding needs, that names no rule, or that is not well formed. A comment in a
shared module counts as used if any of the checked roots needs it.

## Why it is bad
It would hide a later, real finding of that rule, and its reason misleads the reader.

## Example
```terraform
resource "terraform_data" "gate" {
  count = 1 # foreplan: ignore[unknown-count] applied in two steps
}
```
Remove the comment.
"#,
    // Only the report of all roots can tell.
    check: |_| {},
};

/// `rule` is None if the comment is not well formed.
pub fn finding(comment: &Location, rule: Option<&str>, root: &Path) -> Finding {
    let message = match rule {
        Some(rule) => unknown_rule(rule).unwrap_or_else(|| format!("This comment suppresses nothing: `{rule}` finds nothing here.")),
        None => "This comment suppresses nothing. Write `foreplan: ignore[rule] reason` or `foreplan: ignore-file[rule] reason`.".into(),
    };
    Finding::plain(RULE.id, Severity::Hint, root.into(), comment.clone(), message)
}
