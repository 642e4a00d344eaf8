use foreplan_analysis::{Argument, Module, SavedInstance, Target, created_first};
use foreplan_schemas::changes;
use foreplan_schemas::cloud::Identity;
use foreplan_schemas::conventions::refers_to_resources;
use foreplan_value::{Change, Event, Marks, Route};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{CloudObject, objects};
use crate::context::{Context, Prediction};
use crate::finding::{Outcome, Severity};
use crate::rules::Rule;
use crate::wording::{Forecast, best_change, listed};

pub static RULE: Rule = Rule {
    id: "colliding-replacement",
    summary: "A replacement is created first, while the old object still has its name",
    page: r#"## What it does
Reports a resource with `create_before_destroy` that an ordinary change replaces, although its unique name stays the
same. A resource also has `create_before_destroy` if a resource that has it depends on it. Foreplan follows those
dependencies within one module.

## Why it is bad
Terraform creates the new object while the old one still exists, so the cloud refuses the name and the apply stops.

For an attachment or an inline policy, the request succeeds and changes nothing. Terraform then deletes the old object,
which is the same one. The apply succeeds, and the permission is missing until the next apply.

## Example
```terraform
variable "port" {
  default = 80
}

resource "aws_lb_target_group" "web" {
  name     = "web"
  port     = var.port # changing the port replaces the group
  protocol = "HTTP"
  vpc_id   = "vpc-0a1b2c3d"

  lifecycle {
    create_before_destroy = true
  }
}
```
Use `name_prefix`, or include the arguments that force replacement in the name.
"#,
    check,
};

/// Each change is compared with those of the name, and a long chain of dependencies has many.
const MAX_CHANGES_COMPARED: usize = 32;

fn check(context: &Context) {
    let mut by_module: FxHashMap<*const Module, FxHashMap<usize, usize>> = FxHashMap::default();
    let replaced = objects(&context.update).filter(|it| it.subject.instance.changes.replaced.has(Marks::CHANGES));
    for object in replaced.filter(|it| !it.facts.identities.is_empty()) {
        let module = object.subject.visit.module();
        let origins = by_module.entry(module).or_insert_with(|| created_first(module));
        let (own, saved) = (object.subject.plan.index, object.subject.saved());
        let origin = origins.get(&own).or(saved.map(|_| &own)).filter(|_| saved.is_none_or(|it| it.creates_first));
        let Some(origin) = origin else { continue };
        if let Some((identity, (own, route))) =
            object.identities().find_map(|it| Some((it, collision(context, object, it)?)))
        {
            report(context, object, identity, own, route, *origin);
        }
    }
}

/// A change that replaces the object and keeps its identity, with the argument that holds its own name.
fn collision<'a>(context: &Context, object: CloudObject<'a>, identity: &Identity) -> Option<(&'a Argument, Route<'a>)> {
    let config = object.subject.config();
    let is_renamed = |saved: &SavedInstance| {
        let differs = |name: &str| !saved.after().get(name).equals(saved.before().get(name));
        identity.arguments().any(differs) || changes::places().any(differs)
    };
    if object.subject.saved().is_some_and(is_renamed) {
        return None;
    }
    let mut renaming = FxHashSet::default();
    for trail in identity.arguments().filter_map(|name| config.argument(name)).map(|it| it.value.deep_trail()) {
        if trail.has(Marks::IMPURE) {
            return None;
        }
        renaming.extend(trail.causes(Marks::CHANGES));
    }
    let disruptive = context.disruptive_changes();
    let keeps_name = |route: &Route| {
        // To point a variable at another network or account is not an ordinary change.
        let moves_it =
            matches!(&route.origin().event, Event::Change(Change::Variable(name)) if refers_to_resources(name));
        (context.is_saved() || !moves_it)
            && [&renaming, &disruptive.sweeping, &disruptive.stopping].iter().all(|all| !all.contains(&route.cause))
    };
    let routes = object.subject.instance.changes.replaced.each_route(Marks::CHANGES);
    Some((config.argument(identity.key.last()?)?, best_change(routes.filter(keeps_name).take(MAX_CHANGES_COMPARED))?))
}

fn report(context: &Context, object: CloudObject, identity: &Identity, own: &Argument, route: Route, origin: usize) {
    let (subject, when) = (object.subject, context.wording().when_changed(route.origin()));
    let inherited = (origin != subject.plan.index).then(|| {
        let name = subject.visit.module().name_of(Target::Resource(origin));
        format!("It has `create_before_destroy` because `{name}`, which has that setting, depends on it.")
    });
    let same = listed(&identity.key.iter().map(|name| name.as_str()).collect::<Vec<_>>());
    let (outcome, forecast) = if identity.is_idempotent {
        let forecast = Forecast::about(&subject.plan.address, format!("be missing after the apply {when}"))
            .explained(format!("That change replaces it with the same {same}, and the new object is created first."))
            .explained("Both are one object in the cloud, so deleting the old one removes it.")
            .with_help("Prevent the replacement, or remove `create_before_destroy`.");
        (Outcome::NeverSettles, forecast)
    } else {
        let has_prefix = subject.plan.shape().is_some_and(|it| it.field(&format!("{}_prefix", own.name)).is_some());
        let help = match has_prefix {
            true => format!("Use `{}_prefix`, or remove `create_before_destroy`.", own.name),
            false => format!("Make `{}` change too, or remove `create_before_destroy`.", own.name),
        };
        let forecast = Forecast::apply_fails(&subject.plan.address, &when)
            .explained(format!(
                "That change replaces it, and the new object is created while the old one has the same {same}."
            ))
            .with_help(help);
        (Outcome::ApplyFails, forecast)
    };
    let prediction = Prediction {
        forecast: forecast.explained(inherited.unwrap_or_default()),
        caption: format!("`{}` stays the same", own.name),
        steps: route.steps,
        ..subject.prediction(outcome, Severity::Warning, own.site, &subject.instance.changes.replaced)
    };
    context.predict(prediction, Vec::new);
}
