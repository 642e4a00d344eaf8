use std::path::Path;
use std::sync::Arc;

use foreplan_analysis::{Location, Source};

use super::not_analysed;
use crate::context::Context;
use crate::finding::{Finding, Severity};
use crate::rules::Rule;

pub static RULE: Rule = Rule {
    id: "syntax-error",
    summary: "A file is not valid Terraform, or cannot be read",
    page: r#"## What it does
Reports text that Terraform cannot parse, in configuration files and in the variable files that a root loads, and the
same in Terragrunt's files and in what they generate. It also covers test, mock, query and stack files.

## Why it is bad
Terraform stops before it plans. Foreplan goes on: a half-typed attribute is opaque, an unclosed block ends at the next
block header in column 0, and everything else is analysed as usual.

## Example
```terraform
resource "aws_subnet" "app" {
  vpc_id = aws_vpc.main.
}
```
"#,
    check,
};

fn check(context: &Context) {
    report(context, RULE.id);
}

/// Reports what could not be read, as far as it falls under one of the two rules.
pub(super) fn report(context: &Context, rule: &str) {
    let nodes = context.root.tree.all();
    let sources = nodes.iter().flat_map(|node| &node.module.sources).chain(&context.root.variable_files);
    let sources = sources.chain(context.root.unit.iter().flat_map(|unit| &unit.files));
    for source in sources.filter(|source| !source.tree.errors.is_empty() && context.root.owns(&source.path)) {
        for finding in findings(source, context.root.folder()).filter(|finding| finding.rule == rule) {
            context.remark(finding.severity, finding.location, finding.message);
        }
    }
}

/// Text that is only past one of our limits is no mistake of the user's.
pub fn findings(source: &Arc<Source>, root: &Path) -> impl Iterator<Item = Finding> {
    source.tree.errors.iter().map(move |error| {
        let location = Location { source: source.clone(), span: error.span };
        let (rule, severity) =
            if error.is_past_limit { (not_analysed::RULE.id, Severity::Hint) } else { (RULE.id, Severity::Error) };
        Finding::plain(rule, severity, root.into(), location, error.message.clone())
    })
}
