use foreplan_analysis::resource_kind;
use foreplan_schemas::quirks;
use foreplan_value::Marks;

use crate::context::{Context, Rejection, Subject};
use crate::finding::{Message, Severity};
use crate::rules::Rule;
use crate::wording::{explain, unknown_route};

pub static RULE: Rule = Rule {
    id: "unknown-provider-setting",
    summary: "A resource needs its server during the plan, but a provider setting is not known until apply",
    page: r#"## What it does
Reports a resource that the provider can plan only by contacting a server, such as `kubernetes_manifest`, if the
`provider` block contains a value that is not known until apply.

## Why it is bad
The first plan fails with "cannot create REST client: no client config". The plan succeeds once the cluster exists, so
the problem often appears only when the configuration is applied to a new environment.

## Example
```terraform
provider "kubernetes" {
  host = aws_eks_cluster.main.endpoint
}

resource "kubernetes_manifest" "team" {}
```
Create the cluster in a separate root module, or use a resource for the specific kind of object, such as
`kubernetes_namespace`. Those are planned without contacting the cluster.
"#,
    check,
};

fn check(context: &Context) {
    context.create.subjects().for_each(|subject| _ = report(context, subject));
}

fn report(context: &Context, subject: Subject) -> Option<()> {
    let (address, schema) = (&subject.plan.address, subject.plan.provider.as_ref()?.schema?);
    let live = quirks::live_plans(schema.source())
        .iter()
        .find(|it| it.resources.iter().any(|kind| kind == resource_kind(address)))?;
    let trail = subject.provider_block()?.config.unknowns()?;
    let route = unknown_route(&trail)?;
    let message = Message::new(format!("The first plan will fail because the provider of `{address}` cannot connect."))
        .explained("This resource needs its server during the plan, but a provider setting is not known until apply.")
        .explained(context.wording().source(&route.steps))
        .with_help(&live.advice);
    let block = subject.declaration().block();
    let rejection = Rejection {
        notes: explain(context.store(), &route.steps),
        stays: true,
        ..Rejection::new(Some(subject.visit), block.location_of(block.header()), message)
    };
    let premise =
        [&trail, &subject.instance.each.premise, &subject.visit.premise].into_iter().collect::<foreplan_value::Trail>();
    context.reject(
        rejection.assuming(&premise.only(Marks::ASSUMED | Marks::BY_DEFAULT)).at_most(Severity::Warning),
        |_| Vec::new(),
    );
    Some(())
}
