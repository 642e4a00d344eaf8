use foreplan_analysis::Module;
use rustc_hash::FxHashSet;

use super::calls::ResolvedCall;
use crate::context::Context;
use crate::finding::{Message, Severity};
use crate::fix::Draft;
use crate::fix::names::value_for;
use crate::rules::Rule;
use crate::wording::listed;

pub static RULE: Rule = Rule {
    id: "missing-module-input",
    summary: "A module call does not set a required variable",
    page: r#"## What it does
Checks for `module` blocks that do not set a variable that has no default. For a downloaded module the finding is a
warning, because the downloaded copy may not be the version that the call now asks for.

A Terragrunt unit can also get values from the environment. For a unit, the finding is a warning only if all of these
are true, and otherwise it is a hint:

- Only one or two variables are missing.
- None of them looks like a secret.
- The unit's folder has no variable file that Foreplan did not load.
- No pipeline, Makefile or `.envrc` in the repository mentions `TF_VAR_`.

A `run` block in a test file that does not set a required variable is treated in the same way.

## Why it is bad
Terraform fails with "Missing required argument" before it creates a plan.

## Example
```terraform
module "network" {
  source = "./network" # declares `variable "cidr" {}`
}
```

## Fix safety
The fix adds the missing arguments. Each gets the variable of the same name if there is one, and otherwise an empty
value. The fix is unsafe, because you must review or fill in the values.
"#,
    check,
};

/// A unit or a test that lacks more inputs than this probably gets them from somewhere else.
const MAX_FORGOTTEN: usize = 2;

/// Whether missing variables were probably forgotten: there are few, and none looks like a secret from the environment.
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
    let message = Message::new(format!("This unit does not set {}, which its module requires.", listed(&names)))
        .explained("The plan fails unless a `TF_VAR_` environment variable or a flag supplies each missing value.")
        .with_help("Add the missing values to `inputs`.");
    context.remark(if is_forgotten { Severity::Warning } else { Severity::Hint }, root.anchor()?.clone(), message);
    None
}

fn check(context: &Context) {
    of_unit(context);
    for call in ResolvedCall::all(context) {
        let written = call.declaration.attributes().chain(call.declaration.inputs());
        let given: FxHashSet<&str> = written.map(|input| input.node.name.text.as_str()).collect();
        let required = call.callee.module.variable_blocks().filter(|(_, it)| it.is_required());
        let missing: Vec<&str> = required.map(|(name, _)| name.as_str()).filter(|name| !given.contains(name)).collect();
        if !missing.is_empty() {
            let block = call.declaration.block();
            let message = Message::new(format!(
                "`module.{}` does not set {}, which the module requires.",
                call.name,
                listed(&missing)
            ));
            call.report(context, block.location_of(block.header()), message, || {
                let mut draft = Draft::default();
                for name in &missing {
                    let ty = call.callee.module.variable_type(name);
                    draft.add_argument(block, &format!("{name} = {}", value_for(&call.caller.module, name, &ty)));
                }
                draft.finish(format!("Add {} (review the values)", listed(&missing)), false)
            });
        }
    }
}
