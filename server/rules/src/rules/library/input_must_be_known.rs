use foreplan_analysis::contract::{Clause, InputVerdict, Need};
use foreplan_value::Event;

use crate::context::{Context, Library};
use crate::finding::{Finding, Fix, Outcome, Severity};
use crate::fix::inputs::{flag, take_a_map, wrap_in_object};
use crate::rules::Rule;
use crate::wording::when;

pub static RULE: Rule = Rule {
    id: "input-must-be-known",
    summary: "A module needs an id or an ARN during the plan, and callers will pass one that is yet to be created",
    page: r#"## What it does
Hints at a `count` or a `for_each` in a [library](../contracts.md#libraries) that needs a value which callers would take
from a resource. That is a string which is named like an id or an ARN, or is passed on to an argument that is. The
length of a list of them and the keys of a map are known, and need no hint. Neither does an input with a flag beside it
that decides in its place.

## Why it is bad
The module's own tests pass constants. The first caller who creates the key or the subnet in the same root gets "Invalid
count argument" or "Invalid for_each argument".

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

## Fix safety
The flag is safe: it is null by default, and then the old test decides. An object around the value, and a map in place
of a set, change what callers must pass. Those fixes rewrite the calls in the workspace, and are unsafe.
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
    let message = format!(
        "An unknown `{part}` stops the plan. A caller cannot take it from a resource that is yet to be created{}: {} during the plan.",
        when(need),
        term.reason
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
