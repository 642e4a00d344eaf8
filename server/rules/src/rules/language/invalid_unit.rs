use foreplan_value::{ErrorKind, Marks};

use crate::context::Context;
use crate::finding::{Finding, Severity};
use crate::rules::{Rule, with_reason};
use crate::wording::{closest, did_you_mean};

pub static RULE: Rule = Rule {
    id: "invalid-unit",
    summary: "Terragrunt cannot evaluate the configuration of a unit or a stack",
    page: r#"## What it does
Checks for expressions that Terragrunt cannot evaluate, in `terragrunt.hcl`, `terragrunt.stack.hcl` and the files that
they read. Examples are a local value or a dependency that is not declared, an output that a dependency does not have,
and a key that is missing from a map. A missing file is never reported, because it may be kept outside the repository.

The finding is a warning, because the state of a dependency may come from another version of its module. It is a hint if
the failure depends on the default of an environment variable, or if the unit is a template that no stack uses.

## Why it is bad
Terragrunt fails before it runs Terraform or OpenTofu.

## Example
```terraform
dependency "network" {
  config_path = "../network"
}

inputs = {
  vpc_id = dependency.network.outputs.vcp_id
}
```
"#,
    check,
};

fn check(context: &Context) {
    let Some(unit) = &context.root.unit else { return };
    for error in &unit.failures {
        let location = error.site().and_then(|site| context.store().locate(site));
        let Some(location) = location.filter(|it| context.root.owns(it.path()) && it.source.tree.errors.is_empty())
        else {
            continue;
        };
        let near = match error.kind() {
            ErrorKind::Attribute { holder, name, .. } => holder
                .as_mapping()
                .and_then(|members| closest(name, members.entries().iter().map(|(key, _)| key.as_str()))),
            _ => None,
        };
        let is_sure = unit.is_whole && !error.causes().has(Marks::ASSUMED);
        let message = with_reason("Terragrunt cannot evaluate this expression", error).with_help(did_you_mean(near));
        let severity = if is_sure { Severity::Warning } else { Severity::Hint };
        let finding = Finding::plain(RULE.id, severity, context.root.folder().into(), location.clone(), message);
        context.add(match context.in_template(error, &location) {
            Some(template) => template.receive(Finding { message: template.message.clone(), ..finding }, &location),
            None => finding,
        });
    }
}
