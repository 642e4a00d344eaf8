use foreplan_analysis::{ModuleNode, Package, Unseen};

use crate::context::Context;
use crate::finding::Severity;
use crate::rules::Rule;

pub static RULE: Rule = Rule {
    id: "unseen-module",
    summary: "A remote module is neither installed nor fetched",
    page: r#"## What it does
Marks a `source` whose module, or one that this calls, is neither under `.terraform` nor in the cache that
`foreplan fetch` fills. The editor shows the hint, with a "Download modules" action. `check` names these modules in its
summary, and reports them only if the settings raise the rule to a warning or an error.

## Why it is bad
Nothing inside the module is checked, and its outputs are opaque, so silence about it is no pass.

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
    let report = |location, own: Option<&Package>, below: Option<&Package>| {
        let message = match (own, below) {
            (Some(_), _) => "This module is not downloaded, so nothing in it is checked.".into(),
            (None, Some(package)) => format!("This module calls `{package}`, which is not downloaded."),
            (None, None) => return,
        };
        context.remark(Severity::Hint, location, message + " `foreplan fetch` gets it.");
    };
    for node in context.modules() {
        for ((call, child), package) in node.module.call_blocks().zip(&node.children).zip(&node.packages) {
            let Some(source) = call.source() else { continue };
            let own = package.as_ref().filter(|_| matches!(child, Err(Unseen::NotInstalled)));
            report(source.location_of(source.span), own, child.as_deref().ok().and_then(missing_below));
        }
    }
    let sources = context.root.unit.iter().flat_map(|unit| &unit.sources);
    for source in sources.filter(|source| context.root.owns(source.location.path())) {
        let own = source.package.as_ref().filter(|_| source.folder.is_err());
        report(source.location.clone(), own, missing_below(&context.root.tree));
    }
}

/// The user's own modules have their own marks.
fn missing_below(node: &ModuleNode) -> Option<&Package> {
    let nodes = if node.is_owned() { Vec::new() } else { node.all() };
    let mut calls = nodes.into_iter().flat_map(|node| node.packages.iter().zip(&node.children));
    calls.find_map(|(package, child)| package.as_ref().filter(|_| matches!(child, Err(Unseen::NotInstalled))))
}
