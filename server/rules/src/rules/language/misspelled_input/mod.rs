mod evidence;

use std::sync::Arc;

use foreplan_analysis::{At, DroppedKey, Location, Module, Source};
use foreplan_syntax::Name;

use crate::context::{Callee, Context, Mistake, PerModule};
use crate::finding::{Message, Severity};
use crate::fix::names::respell;
use crate::rules::Rule;
use crate::wording::did_you_mean;
use evidence::{contains_word, intended_name, is_in_repository, is_shared};

pub static RULE: Rule = Rule {
    id: "misspelled-input",
    summary: "A value is ignored because its name in a variable file, or its key in an object, is misspelled",
    page: r#"## What it does
Checks for:

- A name in a variable file that the root module does not declare, and that is nearly the name of a variable that the
  file does not set.
- A key that an object type does not have, and that is nearly the name of an `optional` attribute that the object does
  not set. The rule checks module arguments, variable files, defaults and Terragrunt inputs, at any depth. It follows
  local values and `each.value`, but not the contents of JSON or YAML files that a function reads.

Other extra names and keys are not reported, because it is common to share a file or to pass a larger object. If several
modules can use the file or the local value, a name is reported only if none of them seems to need it.

## Why it is bad
Terraform ignores the value and uses the default instead. It drops an extra key without any message, and gives only a
warning for an extra name in a variable file.

## Example
```terraform
variable "bucket" {
  type    = object({ name = string, versioning = optional(bool, false) })
  default = { name = "logs", versoining = true }
}
```

## Fix safety
The fix replaces the name with the similar one. It is unsafe, because the value then takes effect and can change the
plan.
"#,
    check,
};

static MISTAKES: PerModule = PerModule::with_callees(search);

fn check(context: &Context) {
    MISTAKES.report(context);
    let root = context.root;
    if root.tree.module.is_damaged() {
        return;
    }
    let is_checked = |source: &Source| source.tree.errors.is_empty() && root.owns(&source.path);
    for file in root.variable_files.iter().filter(|it| is_checked(it)) {
        check_variable_file(context, file);
    }
    let Some(unit) = &root.unit else { return };
    for (name, input) in &unit.inputs {
        let source = &input.expression.source;
        let Some(value) = input.written().filter(|_| is_checked(source)) else { continue };
        let locals = |root: &str, name: &str| {
            let local = source.tree.body.blocks_of("locals").find_map(|block| block.body.attribute(name))?;
            (root == "local").then_some(At { source, node: &local.value })
        };
        for key in root.tree.module.dropped_keys(name, value, &locals) {
            let is_shared = key.is_indirect || !unit.is_own(&key.location);
            let is_read = key.is_indirect && source.text.contains(&format!(".{}", key.name));
            report(context, &key.name, is_shared, misspelled_key(name, &key, is_shared).filter(|_| !is_read));
        }
    }
}

fn check_variable_file(context: &Context, source: &Arc<Source>) {
    let (root, module, body) = (context.root, &context.root.tree.module, &source.tree.body);
    let is_shared = is_shared(context, source);
    for attribute in body.attributes.iter().map(|node| At { source, node }) {
        let name = &attribute.name.text;
        if module.variables.contains_key(name) {
            for key in module.dropped_keys(name, attribute.expr(), &|_, _| None) {
                report(context, &key.name, is_shared, misspelled_key(name, &key, is_shared));
            }
            continue;
        }
        // A generated file may declare the variable.
        let is_doubtful = |near: &str| is_shared || root.is_given(near) || module.may_declare_more();
        let near = intended_name(name, module.variables.keys(), is_doubtful);
        let mistake = near.filter(|near| body.attribute(near).is_none()).map(|near| {
            let message = Message::new(format!("`{name}` is ignored, because the root module has no such variable."));
            misspelling(attribute.location_of(attribute.name.span), message, near)
        });
        report(context, name, is_shared, mistake);
    }
}

/// Reports a mistake, unless its text is shared and another module may need the name.
fn report(context: &Context, name: &str, is_shared: bool, mistake: Option<Mistake>) {
    if let Some(it) = mistake.filter(|_| !is_shared || !is_in_repository(context, name)) {
        context.remark_with(it.severity, it.location, it.message, || it.fixes);
    }
}

fn search(module: &Module, callees: &[Option<Callee>]) -> Vec<Mistake> {
    let mut mistakes = Vec::new();
    for name in module.variables.keys() {
        mistakes.extend(module.dropped_keys_in_defaults(name).iter().filter_map(|it| misspelled_key(name, it, false)));
    }
    let has_other_use = |key: &Name| {
        let mut of_callees = callees.iter().flatten().flat_map(|callee| &callee.module.sources);
        let (access, quoted) = (format!(".{key}"), format!("\"{key}\""));
        module.sources.iter().any(|it| contains_word(&it.text, &access) || it.text.contains(&quoted))
            || of_callees.any(|it| contains_word(&it.text, key))
    };
    for (call, callee) in module.calls.values().zip(callees) {
        let Some(callee) = callee else { continue };
        let definitions = |root: &str, name: &str| match (root, name) {
            ("local", _) => Some(module.locals.get(name)?.attribute().expr()),
            ("each", "value") => call.attribute("for_each").map(At::expr),
            _ => None,
        };
        for input in call.inputs() {
            for key in callee.module.dropped_keys(&input.name.text, input.expr(), &definitions) {
                let mistake = misspelled_key(&input.name.text, &key, key.is_indirect);
                mistakes.extend(mistake.filter(|_| !key.is_indirect || !has_other_use(&key.name)));
            }
        }
    }
    mistakes
}

fn misspelled_key(variable: &str, key: &DroppedKey, is_shared: bool) -> Option<Mistake> {
    let near = intended_name(&key.name, key.unset.iter(), |_| is_shared)?;
    let message = Message::new(format!("`{}` is ignored, because the object type has no such attribute.", key.name))
        .explained(format!("Terraform drops the key when it converts the value to the type of `var.{variable}`."));
    Some(misspelling(key.location.clone(), message, near))
}

fn misspelling(word: Location, message: Message, near: &str) -> Mistake {
    let fix = respell(&word, near);
    Mistake::new(RULE.id, word, message.with_help(did_you_mean(Some(near)))).at_most(Severity::Warning).with(fix)
}
