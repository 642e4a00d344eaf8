use foreplan_syntax::Name;

use super::calls::{ResolvedCall, undeclared_inputs};
use crate::context::Context;
use crate::finding::{Message, Severity};
use crate::fix::names::respell;
use crate::rules::Rule;
use crate::wording::{closest, did_you_mean, is_misspelling};

pub static RULE: Rule = Rule {
    id: "unknown-module-input",
    summary: "A module call sets a variable that the module does not declare",
    page: r#"## What it does
Checks for arguments of a `module` block that the called module does not declare as variables. For a downloaded module
the finding is a warning, because the downloaded copy may not be the version that the call now asks for.

Terragrunt ignores an input that the module does not declare. Such an input in a unit's own file is a hint. It is a
warning if its name differs by one letter from a variable that has no value. The same applies to the `variables` of a
`run` block in a test file, unless the test file itself reads the variable.

## Why it is bad
Terraform fails with "Unsupported argument" before it creates a plan.

## Example
```terraform
module "network" {
  source = "./network"
  cdir   = "10.0.0.0/16" # the variable is `cidr`
}
```

## Fix safety
The fix replaces the name with the most similar variable name. It is unsafe, because you may have meant another
variable.

For a downloaded module, a name is suggested only for a misspelling. After an upgrade,
[`foreplan diff --fix`](../diff.md#upgrades) finds the inputs that were renamed.

If no name is similar, there is no fix. Declaring a new variable would hide the mistake, and the value would still have
no effect.
"#,
    check,
};

fn check(context: &Context) {
    for (name, input, near) in undeclared_inputs(context) {
        // Terragrunt ignores the input, so it only does harm if a typo leaves a variable without its value.
        let is_typo = is_misspelling(name, near);
        let message = Message::new(format!("The input `{name}` is ignored, because the module has no such variable."))
            .with_help(did_you_mean(near));
        let severity = if is_typo { Severity::Warning } else { Severity::Hint };
        let word = Some(&input.key).filter(|key| key.text() == name);
        let fixes = || word.zip(near).and_then(|(word, near)| respell(word, near)).into_iter().collect();
        context.remark_with(severity, input.key.clone(), message, fixes);
    }
    for call in ResolvedCall::all(context) {
        let variables = &call.callee.module.variables;
        for input in call.declaration.inputs() {
            let name = &input.name.text;
            if !variables.contains_key(name) {
                let is_free = |name: &&str| call.declaration.attribute(name).is_none();
                let near = closest(
                    name,
                    variables.keys().map(Name::as_str).chain(["depends_on", "for_each", "providers"]).filter(is_free),
                );
                if call.callee.module.may_declare_more() && !is_misspelling(name, near) {
                    continue;
                }
                // After an upgrade, a name that is merely similar is more likely another input than the new name.
                let near = near.filter(|_| call.callee.is_owned() || is_misspelling(name, near));
                let (message, word) = (
                    Message::new(format!("`module.{}` has no input variable `{name}`.", call.name))
                        .with_help(did_you_mean(near)),
                    input.location_of(input.name.span),
                );
                call.report(context, word.clone(), message, || near.and_then(|near| respell(&word, near)));
            }
        }
    }
}
