use foreplan_analysis::Module;
use rustc_hash::FxHashSet;

use super::calls::Call;
use crate::context::Context;
use crate::finding::Severity;
use crate::fix::Draft;
use crate::fix::names::value_for;
use crate::rules::Rule;
use crate::wording::listed;

pub static RULE: Rule = Rule {
    id: "missing-module-input",
    summary: "A module call leaves out an input that has no default",
    page: r#"## What it does
Reports a `module` block that does not set a variable for which the called module has no default. For an installed
module it is a warning, since the installed copy may be of another version than the call now asks for.

For a Terragrunt unit the value may come from the environment. So it is a warning only if one or two are missing, none looks like a secret, no variable file lies unread beside the unit, and no pipeline, Makefile or `.envrc` of the
repository mentions `TF_VAR_`. Otherwise it is a hint. A `run` of a test file that leaves a required variable without a
value is treated in the same way.

## Why it is bad
Terraform stops with "Missing required argument" before it plans.

## Example
```terraform
module "network" {
  source = "./network" # declares `variable "cidr" {}`
}
```

## Fix safety
The fix adds the inputs, from variables of the same names or with empty values to fill in. It is unsafe.
"#,
    check,
};

/// A unit or a test that lacks more inputs than this gets them from somewhere else.
const MAX_FORGOTTEN: usize = 2;

/// Whether variables without a value are few, and unlike the secrets that are usually passed in the environment.
pub fn look_forgotten(module: &Module, names: &[&str]) -> bool {
    let is_secret = |name: &&str| {
        ["password", "secret", "token", "key", "credential"].iter().any(|it| name.contains(it))
            || module.variables.get(*name).is_some_and(|variable| variable.attribute("sensitive").is_some())
    };
    names.len() <= MAX_FORGOTTEN && !names.iter().any(is_secret)
}

fn of_unit(context: &Context) -> Option<()> {
    let (root, module) = (context.root, &context.root.tree.module);
    let unit = root.unit.as_ref().filter(|unit| unit.is_whole && !module.is_damaged())?;
    let lacking = module.variable_blocks().filter(|(name, it)| it.is_required() && !root.is_given(name));
    let names: Vec<&str> = lacking.map(|(name, _)| name.as_str()).collect();
    if names.is_empty() {
        return None;
    }
    let is_forgotten = look_forgotten(module, &names)
        && !unit.inputs.is_empty()
        && !unit.may_get_other_files
        && !context.has_unread_inputs()
        && !context.sets_variables_in_scripts();
    let message = format!(
        "The module needs a value for {}, and `inputs` has none. The plan fails unless `TF_VAR_` or a flag gives it.",
        listed(&names)
    );
    context.remark(if is_forgotten { Severity::Warning } else { Severity::Hint }, root.anchor()?.clone(), message);
    None
}

fn check(context: &Context) {
    of_unit(context);
    for call in Call::all(context) {
        let written = call.declaration.attributes().chain(call.declaration.inputs());
        let given: FxHashSet<&str> = written.map(|input| input.node.name.text.as_str()).collect();
        let required = call.callee.module.variable_blocks().filter(|(_, it)| it.is_required());
        let missing: Vec<&str> = required.map(|(name, _)| name.as_str()).filter(|name| !given.contains(name)).collect();
        if !missing.is_empty() {
            let block = call.declaration.block();
            let message = format!("`module.{}` needs a value for {}.", call.name, listed(&missing));
            call.report(context, block.location_of(block.header()), message, || {
                let mut draft = Draft::default();
                for name in &missing {
                    let ty = call.callee.module.variable_type(name);
                    draft.add_argument(block, &format!("{name} = {}", value_for(&call.caller.module, name, &ty)));
                }
                draft.finish(format!("Add {}, to fill in", listed(&missing)), false)
            });
        }
    }
}
