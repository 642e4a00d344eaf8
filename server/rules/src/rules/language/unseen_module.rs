use crate::context::Context;
use crate::finding::Severity;
use crate::rules::Rule;
use crate::unchecked::modules_to_download;

pub static RULE: Rule = Rule {
    id: "unseen-module",
    summary: "A remote module is not downloaded",
    page: r#"## What it does
Checks for remote modules that are neither installed under `.terraform` nor in the cache that `foreplan fetch` fills.
This includes modules that a downloaded module calls.

The editor shows the finding as information, with a "Download modules" action. `foreplan check` lists these modules as
not checked. It reports them as findings only if your settings raise this rule to a warning or an error.

## Why it is bad
Foreplan cannot check the contents of the module, or anything that depends on the values of its outputs.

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
    for (location, message) in modules_to_download(context.reader, context.root) {
        context.remark(Severity::Hint, location, message);
    }
}
