use foreplan_analysis::Repeat;

use super::unknown_instances;
use crate::rules::Rule;

pub static RULE: Rule = Rule {
    id: "unknown-enabled",
    summary: "OpenTofu's `enabled` is known only after apply",
    page: r#"## What it does
Reports `enabled` in a `lifecycle` block when a plan from empty state cannot know its value.

## Why it is bad
OpenTofu's plan stops with "Invalid enabled argument". It does so only while the origin of the value is yet to be
created, so the plan of an existing environment can be green while the next fresh one fails.

## Example
```terraform
resource "aws_kms_grant" "queue" {
  lifecycle {
    enabled = aws_kms_key.main.id != ""
  }
}
```
Decide on something that the plan knows, such as a separate flag.

## Fix safety
As for `unknown-count`.
"#,
    check: |context| {
        unknown_instances::check(context, Repeat::Enabled, "Invalid enabled argument", "`enabled`", |_, _, _| {
            Vec::new()
        })
    },
};
