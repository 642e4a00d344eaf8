use foreplan_analysis::resource_kind;
use foreplan_schemas::quirks;
use foreplan_value::Marks;

use crate::context::{Context, Rejection, Subject};
use crate::finding::Severity;
use crate::rules::Rule;
use crate::wording::{explain, unknown_route};

pub static RULE: Rule = Rule {
    id: "unknown-provider-setting",
    summary: "A resource needs its provider's server during the plan, and the provider is configured with an unknown",
    page: r#"## What it does
Reports a resource that can only be planned by asking its server, such as `kubernetes_manifest`, when its `provider`
block holds a value that is known only after apply.

## Why it is bad
On a fresh environment the plan stops with "cannot create REST client: no client config". It works once the cluster
exists, so the fault often shows only when the configuration is applied somewhere new.

## Example
```terraform
provider "kubernetes" {
  host = aws_eks_cluster.main.endpoint
}

resource "kubernetes_manifest" "team" {}
```

Create the cluster in another root, or use a typed resource, which is planned without the cluster.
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
    let message = format!(
        "A setting of its provider is known only after apply, so the first plan will fail. Here {address} needs its \
         server during the plan. {} {}",
        context.wording().source(&route.steps),
        live.advice,
    );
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
