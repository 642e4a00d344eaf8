use foreplan_analysis::contract::{Clause, InputVerdict, Need};
use foreplan_value::Event;

use crate::context::{Context, Library};
use crate::finding::{Finding, Fix, Message, Outcome, Severity};
use crate::fix::inputs::{flag, take_a_map, wrap_in_object};
use crate::rules::Rule;
use crate::wording::when;

pub static RULE: Rule = Rule {
    id: "input-must-be-known",
    summary: "A module needs an id or an ARN during the plan, but callers are likely to pass an unknown one",
    page: r#"## What it does
Gives a hint if a `count` or a `for_each` in a [library](../contracts.md#libraries) (a module that is meant to be called
from elsewhere) needs a value that callers would take from a resource. Such a value is a string that is named like an id
or an ARN, or that is passed to an argument with such a name. There is no hint if only the length of a list or the keys
of a map are needed, or if a separate boolean input can make the decision instead.

## Why it is bad
The module's own tests pass constants, so they succeed. The first caller who creates the key or the subnet in the same
root module gets "Invalid count argument" or "Invalid for_each argument".

## Example
```terraform
variable "kms_key_id" {
  type    = string
  default = null
}

resource "terraform_data" "grant" {
  count = var.kms_key_id != null ? 1 : 0
}
```
Add a boolean input that decides whether the resource exists, or accept an object or a map that contains the value.

## Fix safety
Adding a boolean input is safe: its default is null, in which case the original test still decides. Wrapping the value
in an object and replacing a set with a map are unsafe, because they change what callers must pass. Those fixes also
rewrite the calls in the workspace.
"#,
    check,
};

fn check(context: &Context) {
    let Some(library) = context.library else { return };
    for (variable, clause) in library.analysis.identifiers() {
        let need =
            clause.need.as_ref().filter(|need| clause.verdict >= InputVerdict::MayFail && need.way_round.is_none());
        need.and_then(|need| finding(context, library, variable, &clause, need))
            .into_iter()
            .for_each(|it| context.add(it));
    }
}

fn finding(context: &Context, library: &Library, variable: usize, clause: &Clause, need: &Need) -> Option<Finding> {
    let term = context.wording().term(clause, "");
    let Event::Computed { address: part, .. } = &need.steps.first()?.event else { return None };
    let keyword = need.by.map_or("An argument".into(), |by| format!("`{}`", by.keyword()));
    let message = Message::new(format!("The plan will fail if a caller passes an unknown value as `{part}`."))
        .explained(format!("{keyword} of `{}` needs it during the plan{}.", need.address, when(need)))
        .explained("An id or an ARN is unknown if its resource is created in the same apply.")
        .with_help(
            "Add a boolean input that says whether to create it, or for `for_each` accept a map with known keys.",
        );
    let declaration = library.module.variables[variable].block();
    let others = need.others.iter().filter_map(|(_, site)| context.store().locate(*site));
    let ends = [declaration.location_of(declaration.header())].into_iter().chain(others);
    Some(Finding {
        outcome: Some(Outcome::PlanError),
        address: Some(need.address.to_string()),
        also: need.others.iter().map(|(address, _)| address.to_string()).collect(),
        ends: ends.filter(|end| context.root.owns(end.path())).collect(),
        trail: term.trail,
        fixes: context.fixes_for(Severity::Hint, || fixes(library, variable, need)),
        ..Finding::plain("", Severity::Hint, context.root.folder().into(), term.location?, message)
    })
}

fn fixes(library: &Library, variable: usize, need: &Need) -> Vec<Fix> {
    let module = library.module;
    let is_it = |block: &&foreplan_analysis::Declaration| {
        block.repeated_over().or_else(|| block.lifecycle("enabled")).is_some_and(|it| it.site() == need.site)
    };
    let Some(block) = module.resources.values().chain(module.calls.values()).find(is_it) else { return Vec::new() };
    let all = [flag(module, variable, block, None), wrap_in_object(library, variable), take_a_map(library, variable)];
    all.into_iter().flatten().collect()
}
