use std::path::Path;

use foreplan_workspace::Environment;

use crate::finding::{Finding, Message, Note, Severity};
use crate::rules::Rule;

pub static RULE: Rule = Rule {
    id: "undeployed-environment",
    summary: "An inferred environment fails in so many places that it is probably not deployed",
    page: r#"## What it does
Foreplan [infers the environments](../environments.md) of a root module from its variable files and from its use of
`terraform.workspace`. If one of them fails in several places where the others do not, or if its entry in a table looks
like a placeholder and fails, this hint takes the place of all its findings.

## Why it is bad
If the environment is deployed after all, its plan fails and Foreplan does not report why. Define the environments in
`foreplan.toml`, or run `foreplan check --environment NAME`, to see the findings.

## Example
```terraform
locals {
  all = {
    dev  = { size = 1, zone = "a", image = "app:1" }
    prod = {}
  }
  own = local.all[terraform.workspace]
}

output "server" {
  value = "${local.own.image} in ${local.own.zone}"
}
```
"#,
    // Only the comparison of a root's environments can find this.
    check: |_| (),
};

const MAX_NOTES: usize = 3;

/// `failures` is not empty, and `evidence` says where the environment was inferred from.
pub fn finding(root: &Path, environment: &Environment, evidence: &str, failures: &[&Finding]) -> Finding {
    let name = environment.name.as_deref().unwrap_or_default();
    let places = if failures.len() == 1 { "1 place".into() } else { format!("{} places", failures.len()) };
    let message =
        Message::new(format!("The environment `{name}` is probably not deployed, so its findings are not shown."))
            .explained(format!("It was inferred from {evidence}, and its plan would fail in {places}."))
            .with_help(format!("To see the findings, run `foreplan check --environment {name}`."));
    let note =
        |failure: &&Finding| Note { message: failure.message.summary.clone(), location: failure.location.clone() };
    let finding = Finding::plain(RULE.id, Severity::Hint, root.into(), failures[0].location.clone(), message);
    Finding { trail: failures.iter().take(MAX_NOTES).map(note).collect(), ..finding }
}
