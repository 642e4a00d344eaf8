use foreplan_analysis::Target;
use foreplan_schemas::quirks::Mechanism;
use foreplan_syntax::{Name, Span};
use foreplan_value::{Event, Marks, Route};

use crate::context::Context;
use crate::context::Subject;
use crate::context::{Exposed, Prediction};
use crate::finding::{Fix, Outcome, Severity};
use crate::fix::Draft;
use crate::fix::references::reads_of;
use crate::rules::Rule;
use crate::wording::{Forecast, member};

pub static RULE: Rule = Rule {
    id: "changed-by-other-resource",
    summary: "A resource reads an attribute that another resource changes later in the same apply",
    page: r#"## What it does
Reports an argument that reads an attribute which another resource changes afterwards. One example is the `public_ip` of
an instance that gets an elastic IP address.

## Why it is bad
The argument gets the value from before the change, and keeps that wrong value until the second apply.

## Example
```terraform
resource "aws_eip" "gateway" {
  instance = aws_instance.gateway.id
}

resource "aws_route53_record" "gateway" {
  records = [aws_instance.gateway.public_ip]
}
```
Read the value from the resource that sets it: `aws_eip.gateway.public_ip`.

## Fix safety
The fix is unsafe. The argument gets a different value, and its resource is created after the resource that sets the
value.
"#,
    check,
};

struct Changed<'a> {
    owner: Subject<'a>,
    attribute: &'a Name,
    changer: Subject<'a>,
    instead: Option<&'a Name>,
    exposed: Exposed<'a>,
}

fn check(context: &Context) {
    let changed: Vec<Changed> = context.create.subjects().flat_map(|subject| changes_of(context, subject)).collect();
    for subject in context.create.subjects_with(Marks::UNKNOWN).filter(|_| !changed.is_empty()) {
        subject.config().for_each_leaf(None, &mut |leaf| {
            let trail = leaf.trail();
            for route in trail.routes(Marks::UNKNOWN) {
                let is_read = |it: &&Changed| origin_of(&route) == Some((&it.owner.plan.address, it.attribute));
                let Some(found) =
                    changed.iter().find(is_read).filter(|it| it.changer.plan.address != subject.plan.address)
                else {
                    continue;
                };
                let forecast = Forecast::about(&subject.plan.address, "have an outdated value until the second apply")
                    .explained(format!(
                        "It reads {}, which `{}` changes later in the first apply.",
                        member(&found.owner.plan.address, found.attribute),
                        found.changer.plan.address
                    ))
                    .with_help(format!("Read the value from `{}` instead.", found.changer.plan.address));
                let premise = [&trail, leaf.premise, &found.changer.instance.each.premise].into_iter().collect();
                let prediction = Prediction {
                    forecast,
                    caption: "this gets the value from before the change".into(),
                    cause: route.origin().site,
                    steps: route.steps,
                    quirk: Some(found.exposed.clone()),
                    ..subject.prediction(Outcome::NeverSettles, Severity::Warning, leaf.argument.site, &premise)
                };
                context.predict(prediction, || read_the_changer(found).into_iter().collect());
            }
        });
    }
}

fn origin_of<'a>(route: &Route<'a>) -> Option<(&'a Name, &'a Name)> {
    match &route.origin().event {
        Event::Computed { address, attribute }
            if !route.events().any(|event| matches!(event, Event::ReadLate { .. })) =>
        {
            Some((address, attribute))
        }
        _ => None,
    }
}

fn changes_of<'a>(context: &'a Context, owner: Subject<'a>) -> impl Iterator<Item = Changed<'a>> {
    let quirks = owner.quirks(|quirk| match &quirk.mechanism {
        Mechanism::ChangedByOther { attribute, by, link, instead } => Some((attribute, by, link, instead.as_ref())),
        _ => None,
    });
    quirks.filter_map(move |(exposed, (attribute, by, link, instead))| {
        let names_owner = |changer: &Subject| {
            let Some(linked) = changer.config().argument(link).map(|argument| argument.value.deep_trail()) else {
                return false;
            };
            linked
                .routes(Marks::UNKNOWN)
                .iter()
                .any(|route| origin_of(route).is_some_and(|(address, _)| *address == owner.plan.address))
        };
        // With fewer instances of the changer, the reader may be after one that is left alone.
        let covers_all = |changer: &Subject| changer.plan.instances.len() >= owner.plan.instances.len();
        let mut changers =
            context.create.subjects().filter(|changer| foreplan_analysis::resource_kind(&changer.plan.address) == by);
        let changer = changers.find(|changer| names_owner(changer) && covers_all(changer))?;
        Some(Changed { owner, attribute, changer, instead, exposed })
    })
}

fn read_the_changer(changed: &Changed) -> Option<Fix> {
    let (owner, changer) = (changed.owner, changed.changer);
    let is_beside = std::ptr::eq(owner.visit.instance, changer.visit.instance);
    let module = Some(owner.visit.module())
        .filter(|_| is_beside && owner.plan.repetition.is_none() && changer.plan.repetition.is_none())?;
    let text = format!("{}.{}", module.name_of(Target::Resource(changer.plan.index)), changed.instead?);
    let mut draft = Draft::default();
    for (reference, name) in reads_of(module, owner.plan.index, changed.attribute) {
        draft.replace(reference.expr.source, Span { start: reference.expr.span.start, end: name.end }, &text);
    }
    draft.finish(format!("Read `{text}` instead"), false)
}
