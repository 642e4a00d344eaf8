use crate::context::Context;
use crate::finding::Severity;
use crate::rules::Rule;
use crate::unchecked::{UncheckedReason, unavailable_modules};

pub static RULE: Rule = Rule {
    id: "unseen-module",
    summary: "A remote module is neither installed nor fetched",
    page: r#"## What it does
Marks a `source` whose module, or one that this calls, is neither under `.terraform` nor in the cache that
`foreplan fetch` fills. The editor shows it as information, with a "Download modules" action. `check` lists these
modules as not checked, and reports them as findings only if the settings raise the rule to a warning or an error.

## Why it is bad
Nothing inside the module is checked, and neither is anything that depends on the values of its outputs.

## Example
```terraform
module "vpc" {
  source  = "terraform-aws-modules/vpc/aws"
  version = "~> 6.0"
}
```
"#,
    check,
};

fn check(context: &Context) {
    let mut missing = unavailable_modules(context.reader, context.root);
    missing.retain(|it| it.reason == UncheckedReason::ModuleNotDownloaded && context.root.owns(it.location.path()));
    // A downloaded module can call several that are not.
    missing.sort();
    missing.dedup_by(|later, first| later.location == first.location);
    missing.into_iter().for_each(|it| context.remark(Severity::Hint, it.location, it.message));
}
