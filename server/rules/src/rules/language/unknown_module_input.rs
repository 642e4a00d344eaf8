use foreplan_syntax::Name;

use super::calls::{Call, is_misspelling, stray_inputs};
use crate::context::Context;
use crate::finding::Severity;
use crate::fix::names::respell;
use crate::rules::Rule;
use crate::wording::{closest, meant};

pub static RULE: Rule = Rule {
    id: "unknown-module-input",
    summary: "A module call sets an input that the module does not have",
    page: r#"## What it does
Reports an argument of a `module` block for which the called module declares no variable. For an installed module it is
a warning, since the installed copy may be of another version than the call now asks for.

Terragrunt ignores an input that the module lacks. One in a unit's own file is a hint, and a warning if it is one letter
away from a variable that gets no value. The same holds for the `variables` of a `run` in a test file, unless the file
reads the variable itself.

## Why it is bad
Terraform stops with "Unsupported argument" before it plans.

## Example
```terraform
module "network" {
  source = "./network"
  cdir   = "10.0.0.0/16" # the variable is `cidr`
}
```

## Fix safety
The fix takes the nearest name. That is a guess, and so unsafe. If no name is near there is no fix: a new variable that
nothing reads would hide the mistake, and the value would still have no effect.
"#,
    check,
};

fn check(context: &Context) {
    for (name, input, near) in stray_inputs(context) {
        // Terragrunt passes over it, so only a slip that leaves a variable without its value does harm.
        let is_slip = is_misspelling(name, near);
        let message = format!("The module has no variable `{name}`, so this input is ignored.{}", meant(near));
        let severity = if is_slip { Severity::Warning } else { Severity::Hint };
        let word = Some(&input.key).filter(|key| key.text() == name);
        let fixes = || word.zip(near).and_then(|(word, near)| respell(word, near)).into_iter().collect();
        context.remark_with(severity, input.key.clone(), message, fixes);
    }
    for call in Call::all(context) {
        let variables = &call.callee.module.variables;
        for input in call.declaration.inputs() {
            let name = &input.name.text;
            if !variables.contains_key(name) {
                let is_free = |name: &&str| call.declaration.attribute(name).is_none();
                let near = closest(
                    name,
                    variables.keys().map(Name::as_str).chain(["depends_on", "for_each", "providers"]).filter(is_free),
                );
                let (message, word) = (
                    format!("`module.{}` has no input `{name}`.{}", call.name, meant(near)),
                    input.location_of(input.name.span),
                );
                call.report(context, word.clone(), message, || near.and_then(|near| respell(&word, near)));
            }
        }
    }
}
