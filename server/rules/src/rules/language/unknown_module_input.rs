use foreplan_syntax::Name;

use super::calls::Call;
use crate::context::Context;
use crate::rules::Rule;
use crate::wording::suggestion;

pub static RULE: Rule = Rule {
    id: "unknown-module-input",
    summary: "A module call sets an input that the module does not have",
    page: r#"## What it does
Reports an argument of a `module` block for which the called module declares no variable. For an installed module it is
a warning, since the installed copy may be of another version than the call now asks for.

## Why it is bad
Terraform stops with "Unsupported argument" before it plans.

## Example
```terraform
module "network" {
  source = "./network"
  cdir   = "10.0.0.0/16" # the variable is `cidr`
}
```
"#,
    check,
};

fn check(context: &Context) {
    for call in Call::all(context) {
        let variables = &call.callee.module.variables;
        for input in call.declaration.inputs() {
            let name = &input.name.text;
            if !variables.contains_key(name) {
                let hint = suggestion(name, variables.keys().map(Name::as_str));
                let message = format!("`module.{}` has no input `{name}`.{hint}", call.name);
                call.report(context, input.location_of(input.name.span), message);
            }
        }
    }
}
