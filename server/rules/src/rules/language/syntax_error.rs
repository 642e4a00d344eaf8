use std::path::Path;
use std::sync::Arc;

use foreplan_analysis::{Location, Source};

use super::not_analysed;
use crate::context::Context;
use crate::finding::{Finding, Message, Severity};
use crate::rules::Rule;

pub static RULE: Rule = Rule {
    id: "syntax-error",
    summary: "A file has a syntax error, or cannot be read",
    page: r#"## What it does
Checks for text that Terraform cannot parse. It covers configuration files, the variable files that a root module loads,
Terragrunt files and the files that they generate, and test, mock, query and stack files.

A file that a [fresh clone](../how-it-works.md#fresh-clones) does not have yet, or has only in encrypted form, is listed
as not checked instead.

## Why it is bad
Terraform fails before it creates a plan.

Foreplan continues after the error. It treats the value of an incomplete argument as undetermined, and ends an unclosed
block at the next block header that is not indented.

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

/// Reports the parser's errors that belong to `rule`, which is `syntax-error` or `not-analysed`.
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

/// The findings for a file's parser errors. Text that only exceeds one of Foreplan's limits gets a hint.
pub fn findings(source: &Arc<Source>, root: &Path) -> impl Iterator<Item = Finding> {
    source.tree.errors.iter().filter(|_| source.unprepared.is_none()).map(move |error| {
        let location = Location { source: source.clone(), span: error.span };
        let (rule, severity) =
            if error.is_past_limit { (not_analysed::RULE.id, Severity::Hint) } else { (RULE.id, Severity::Error) };
        let help = if error.is_past_limit { "Split or simplify it to have it checked." } else { "" };
        Finding::plain(rule, severity, root.into(), location, Message::new(&error.message).with_help(help))
    })
}
