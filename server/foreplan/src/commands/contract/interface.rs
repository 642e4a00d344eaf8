//! Finds the changes to the inputs and outputs of a module that break its callers.

use foreplan_analysis::{Module, parse_constraint};

use super::json::RecordedContract;

/// One sentence for each change. A contract from an earlier release has no types or outputs, so those are not compared.
pub fn breaking_changes(recorded: &RecordedContract, module: &Module) -> Vec<String> {
    let removed = recorded.inputs.iter().filter(|input| module.variables.get(input.name.as_str()).is_none());
    let mut changes: Vec<String> = removed.map(|input| format!("The input `{}` was removed.", input.name)).collect();
    for name in module.variables.keys() {
        let (before, is_required) = (recorded.inputs.iter().find(|it| it.name == *name), module.requires(name));
        match before {
            None if is_required => changes.push(format!("The new input `{name}` has no default.")),
            Some(before) if is_required && before.required == Some(false) => {
                changes.push(format!("The input `{name}` no longer has a default."));
            }
            _ => {}
        }
        let types = before.and_then(|it| parse_constraint(it.r#type.as_deref()?)).zip(module.variable_constraint(name));
        if let Some((old, new)) = types.filter(|(old, new)| !new.accepts_all_of(old)) {
            changes.push(format!("The input `{name}` accepts fewer values: its type was `{old}`, and is now `{new}`."));
        }
    }
    let removed = recorded.outputs.iter().filter(|name| module.outputs.get(name.as_str()).is_none());
    changes.extend(removed.map(|name| format!("The output `{name}` was removed.")));
    changes
}
