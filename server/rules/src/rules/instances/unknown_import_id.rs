use foreplan_analysis::{Argument, ImportPlan};
use foreplan_value::{Engine, Kind, Marks, Trail, Type};

use crate::context::Context;
use crate::context::Prediction;
use crate::context::Visit;
use crate::finding::{Outcome, Severity};
use crate::fix::deferral::at_the_source;
use crate::rules::Rule;
use crate::wording::{unknown_parts, unknown_route};

pub static RULE: Rule = Rule {
    id: "unknown-import-id",
    summary: "The `id` or `for_each` of an `import` block is known only after apply",
    page: r#"## What it does
Reports an `import` block whose `id` a plan from empty state cannot know. Under Terraform it also reports a `for_each`
that holds an unknown anywhere, even in a value that the id never uses; OpenTofu needs only the keys.

## Why it is bad
Plan stops, because an import is carried out during the plan. It does so only while the origin of the value is yet to be
created, so the plan of an existing environment can be green while the next fresh one fails.

## Example
```terraform
import {
  to = aws_default_security_group.main
  id = aws_vpc.main.default_security_group_id
}
```
Give the id as a constant or a variable, or apply the origin first.

## Fix safety
As for `unknown-count`.
"#,
    check,
};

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
    let effect = format!(
        "stop on a fresh environment: `{}` of the import of {} holds a value that is known only after apply. {}",
        argument.name,
        import.target,
        context.wording().source(&route.steps),
    );
    let prediction = Prediction {
        occasion: "Plan".into(),
        effect,
        harm: format!("`{}` must be known during the plan", argument.name),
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
    context.predict(prediction, || at_the_source(context, &context.create, &trail, Marks::UNKNOWN, &route.steps));
}
