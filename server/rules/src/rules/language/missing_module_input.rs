use rustc_hash::FxHashSet;

use super::calls::Call;
use crate::context::Context;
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

fn check(context: &Context) {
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
