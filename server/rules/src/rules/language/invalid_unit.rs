use foreplan_analysis::{Location, UnitMistake};
use foreplan_value::{ErrorKind, Marks};

use crate::context::Context;
use crate::finding::{Finding, Message, Severity};
use crate::rules::{Rule, with_reason};
use crate::wording::{closest, did_you_mean};

pub static RULE: Rule = Rule {
    id: "invalid-unit",
    summary: "Terragrunt cannot evaluate the configuration of a unit or a stack",
    page: r#"## What it does
Checks for expressions that Terragrunt cannot evaluate, in `terragrunt.hcl`, `terragrunt.stack.hcl` and the files that
they read. Examples are a local value or a dependency that is not declared, an output that a dependency does not have,
and a key that is missing from a map. A missing file is never reported, because it may be kept outside the repository.

It also checks for a reference to an `include` that is not exposed, a local value that refers to a `dependency`, and two
`generate` blocks with the same label.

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

fn describe(context: &Context, location: &Location, mistake: &UnitMistake) -> Message {
    match mistake {
        UnitMistake::UnavailableInLocals(name) => {
            let message = Message::new(format!("A Terragrunt local value cannot refer to `{name}`."));
            match name.as_str() {
                "dependency" => message
                    .explained("Terragrunt evaluates `locals` before it reads the outputs of dependencies.")
                    .with_help("Move the expression to the place that uses it, such as `inputs`."),
                _ => message.explained("Only `local`, `include`, `feature` and `values` are available in `locals`."),
            }
        }
        UnitMistake::DuplicateGenerate { label, other } => {
            let place = format!("{}:{}", context.root.name_of(other.path()), other.start().line);
            let help = match other.source.id == location.source.id {
                true => "Rename or remove one of them.",
                false => {
                    "Rename this block. To override an included block, set `merge_strategy = \"deep\"` in the `include`."
                }
            };
            Message::new(format!("Two `generate` blocks have the label `{label}`."))
                .explained(format!("The other one is at {place}. Terragrunt rejects the configuration."))
                .with_help(help)
        }
    }
}

fn check(context: &Context) {
    let Some(unit) = &context.root.unit else { return };
    let is_reported = |place: &Location| context.root.owns(place.path()) && place.source.tree.errors.is_empty();
    for (location, mistake) in unit.mistakes.iter().filter(|(location, _)| is_reported(location)) {
        context.remark(Severity::Warning, location.clone(), describe(context, location, mistake));
    }
    let has_mistake = |place: &Location| {
        unit.mistakes.iter().any(|(it, _)| it.source.id == place.source.id && it.span.start == place.span.start)
    };
    for error in &unit.failures {
        let location = error.site().and_then(|site| context.store().locate(site));
        let Some(location) = location.filter(|it| is_reported(it) && !has_mistake(it)) else { continue };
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
