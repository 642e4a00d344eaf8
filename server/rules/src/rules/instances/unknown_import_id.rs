use foreplan_analysis::{Argument, ImportPlan};
use foreplan_value::{Engine, Event, Kind, Marks, Trail, Type};
use foreplan_workspace::purpose::has_state;

use crate::context::Context;
use crate::context::Visit;
use crate::context::{DowngradeReason, Prediction};
use crate::finding::{Outcome, Severity};
use crate::fix::deferral::fixes_at_source;
use crate::rules::Rule;
use crate::wording::{Forecast, USE_KNOWN_VALUE, remedy, unknown_parts, unknown_route};

pub static RULE: Rule = Rule {
    id: "unknown-import-id",
    summary: "The `id` or `for_each` of an `import` block is not known until apply",
    page: r#"## What it does
Reports an `import` block whose `id` is not known during the first plan. For Terraform, it also reports a `for_each`
that contains any unknown value, even one that the `id` does not use. OpenTofu requires only the keys to be known.

## Why it is bad
Imports run during the plan, so the plan fails. This happens only while the resource that supplies the value does not
exist yet. The plan of an existing environment can therefore succeed, while the first plan of a new environment fails.
An `import` block is usually written for an environment that exists, so the finding is only a hint in a root module that
has a backend or a state file.

## Example
```terraform
import {
  to = aws_default_security_group.main
  id = aws_vpc.main.default_security_group_id
}
```
Use a constant or a variable as the `id`, or create the resource that supplies it in an earlier apply.

## Fix safety
The fixes are the same as for [`unknown-count`](unknown-count.md).
"#,
    check,
};

const FOR_EXISTING_STATE: &str = "This is only a hint because the root module has a backend or a state file, and the \
    import works in an environment that already exists.";

fn check(context: &Context) {
    for visit in &context.create.visits {
        for import in &visit.instance.imports {
            let stops = |for_each: &&Argument| {
                let has_unknown_keys =
                    matches!(for_each.value.kind, Kind::Unknown(_)) || matches!(for_each.value.ty(), Type::Set(_));
                for_each.value.holds_unknown() && (has_unknown_keys || context.root.dialect.engine == Engine::Terraform)
            };
            match import.for_each.as_ref().filter(stops) {
                Some(for_each) => report(context, visit, import, for_each, &Trail::EMPTY),
                None => import.ids.iter().for_each(|(id, premise)| report(context, visit, import, id, premise)),
            }
        }
    }
}

fn report(context: &Context, visit: &Visit, import: &ImportPlan, argument: &Argument, premise: &Trail) {
    let Some(trail) = unknown_parts(&argument.value, argument.site) else { return };
    let Some(route) = unknown_route(&trail) else { return };
    let forecast = Forecast::new("The first plan", format!("fail on the import of `{}`", import.target))
        .explained(format!(
            "Imports run during the plan, but `{}` contains a value that is not known until apply.",
            argument.name
        ))
        .explained(context.wording().source(&route.steps))
        .with_help(remedy(&route.steps, USE_KNOWN_VALUE));
    let is_impure = route.steps.iter().any(|step| matches!(step.event, Event::Impure { .. }));
    let is_for_existing_state = !is_impure && has_state(context.reader, context.root);
    let prediction = Prediction {
        downgrade: is_for_existing_state.then(|| DowngradeReason::Unusual(FOR_EXISTING_STATE.into())),
        forecast,
        caption: format!("`{}` must be known during the plan", argument.name),
        steps: route.steps.clone(),
        ..Prediction::new(
            visit,
            &import.target,
            Outcome::PlanError,
            Severity::Error,
            argument.site,
            &trail.join(premise),
        )
    };
    context.predict(prediction, || fixes_at_source(context, &context.create, &trail, Marks::UNKNOWN, &route.steps));
}
