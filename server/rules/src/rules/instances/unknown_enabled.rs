use foreplan_analysis::Repeat;

use super::unknown_instances;
use crate::rules::Rule;

pub static RULE: Rule = Rule {
    id: "unknown-enabled",
    summary: "OpenTofu's `enabled` is not known until apply",
    page: r#"## What it does
Reports an `enabled` argument in a `lifecycle` block whose value is not known during the first plan.

## Why it is bad
The plan fails with "Invalid enabled argument". This happens only while the resource that supplies the value does not
exist yet. The plan of an existing environment can therefore succeed, while the first plan of a new environment fails.

## Example
```terraform
resource "aws_kms_grant" "queue" {
  lifecycle {
    enabled = aws_kms_key.main.id != ""
  }
}
```
Base `enabled` on something that is known during the plan, such as a separate boolean variable.

## Fix safety
The fixes are the same as for [`unknown-count`](unknown-count.md).
"#,
    check: |context| {
        let help = "Base `enabled` on a value that is known during the plan, such as a separate boolean variable.";
        unknown_instances::check(context, Repeat::Enabled, help, |_, _, _| Vec::new())
    },
};
