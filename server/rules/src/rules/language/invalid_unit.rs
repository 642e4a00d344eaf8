use foreplan_value::{ErrorKind, Marks};

use crate::context::Context;
use crate::finding::{Finding, Severity};
use crate::rules::Rule;
use crate::wording::{closest, meant};

pub static RULE: Rule = Rule {
    id: "invalid-unit",
    summary: "Terragrunt cannot evaluate the configuration of a unit or a stack",
    page: r#"## What it does
Reports an expression in a terragrunt.hcl, a terragrunt.stack.hcl or a file that they read, which fails for a unit: a
local or a dependency that is not declared, an output that a dependency does not have, a key that a map lacks. A file
that is not there is never reported, since it may be kept out of the repository.

It is a warning, because a dependency's state may be from another version of its module. It is a hint where the failure
rests on the default of an environment variable, or the unit is a template that no stack fills in.

## Why it is bad
Terragrunt stops before it runs the engine.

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
        let message = format!("Terragrunt stops here: {error}.{}", meant(near));
        let severity = if is_sure { Severity::Warning } else { Severity::Hint };
        let finding = Finding::plain(RULE.id, severity, context.root.folder().into(), location.clone(), message);
        context.add(match context.in_template(error, &location) {
            Some(template) => template.receive(Finding { message: template.message.clone(), ..finding }, &location),
            None => finding,
        });
    }
}
