use foreplan_analysis::resource_kind;
use foreplan_schemas::quirks;
use foreplan_value::{Event, Marks, Route};

use crate::context::{Context, Prediction, Rejection, Subject};
use crate::finding::{Message, Outcome, Severity};
use crate::rules::Rule;
use crate::wording::{Forecast, best_change, explain, remedy, unknown_route};

pub static RULE: Rule = Rule {
    id: "unknown-provider-setting",
    summary: "A resource needs its server during the plan, but a provider setting is not known until apply",
    page: r#"## What it does
Reports a resource that the provider can plan only by contacting a server, such as `kubernetes_manifest`, if the
`provider` block contains a value that is not known until apply.

It also reports a provider such as `kubernetes` or `helm` whose address or credentials come from a data source that is
delayed by a later change. Terraform does not read a data source until apply while a resource that it refers to, or that
its `depends_on` lists, has a pending change.

## Why it is bad
The first plan fails with "cannot create REST client: no client config". The plan succeeds once the cluster exists, so
the problem often appears only when the configuration is applied to a new environment.

With a delayed data source, the first apply succeeds. A later plan refreshes the existing resources without the setting,
and fails with an error such as "dial tcp 127.0.0.1:80: connect: connection refused" or "Unauthorized".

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

/// At the end of a chain of `depends_on`, every change in the root is a cause.
const MAX_CHANGES_COMPARED: usize = 32;

fn check(context: &Context) {
    context.create.subjects().for_each(|subject| _ = report(context, subject));
    if context.root.providers.keys().any(|source| quirks::connection(source).is_some()) {
        context.update.subjects().for_each(|subject| _ = report_delayed_read(context, subject));
    }
}

fn report_delayed_read(context: &Context, subject: Subject) -> Option<()> {
    let provider = subject.plan.provider.as_ref()?;
    let connection = quirks::connection(&provider.source)?;
    let block = subject.provider_block()?;
    let mut settings = Vec::new();
    block.config.for_each_leaf(None, &mut |leaf| {
        let (name, site, value) = (&leaf.argument.name, leaf.argument.site, &leaf.argument.value);
        let members = value.entries().unwrap_or_else(|| vec![(name.clone(), value.clone())]);
        let needed = members.into_iter().filter(|(name, _)| connection.settings.contains(name));
        settings.extend(needed.map(|(name, value)| (name, site, value.trail.join(leaf.premise))));
    });
    let is_delayed = |route: &Route| route.events().any(|event| matches!(event, Event::Waits { .. }));
    let (name, site, trail, route) = settings.iter().find_map(|(name, site, trail)| {
        let routes = trail.each_route(Marks::NEEDLESSLY_UNKNOWN).filter(is_delayed).take(MAX_CHANGES_COMPARED);
        Some((name, *site, trail, best_change(routes)?))
    })?;
    let address = &subject.plan.address;
    let forecast = Forecast::new("The plan", format!("fail on `{address}` because its provider cannot connect"))
        .explained(format!(
            "This happens {}. `{name}` of the {} provider is then unknown, but the plan needs it to refresh the resource.",
            context.wording().when_changed(route.origin()),
            provider.name(),
        ))
        .explained(context.wording().source(&route.steps))
        .with_help(remedy(&route.steps, "Take the value from a resource instead of from the data source."));
    let premise = trail.join(&subject.visit.premise).join(&subject.instance.each.premise);
    let prediction = Prediction {
        forecast,
        caption: format!("the provider cannot connect without `{name}`"),
        steps: route.steps,
        ..Prediction::new(block.visit, address, Outcome::PlanError, Severity::Warning, site, &premise)
    };
    context.predict(prediction, Vec::new);
    Some(())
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
