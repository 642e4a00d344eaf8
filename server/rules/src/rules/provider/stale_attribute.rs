use foreplan_analysis::{Argument, Exposure, GuardResult, SavedAction, for_each_part};
use foreplan_schemas::conventions;
use foreplan_schemas::quirks::{Mechanism, Quirk};
use foreplan_syntax::{Name, Span};
use foreplan_value::{Change, Event, Marks, Step, Trail, ValueAssumption};

use crate::context::Context;
use crate::context::switches_in;
use crate::context::{DowngradeReason, Exposed, Prediction};
use crate::context::{PlanIndex, Visit};
use crate::finding::{Fix, Outcome, Severity};
use crate::fix::references::{instance_text, reads_of};
use crate::fix::{Draft, inline};
use crate::rules::Rule;
use crate::wording::member;
use crate::wording::{Forecast, INCONSISTENT_PLAN, best_change};

pub static RULE: Rule = Rule {
    id: "stale-attribute",
    summary: "A resource reads an attribute that the plan shows as unchanged, but that the apply changes",
    page: r#"## What it does
This rule reports an argument that reads an attribute of another resource, if an update changes that attribute but the
plan keeps its old value. One example is the `etag` of an `aws_s3_object` whose content changes while its key stays the
same. If the value is passed to a module that is not downloaded, Foreplan assumes that a resource in that module uses it.

## Why it is bad
The planned value is known, but wrong. The first apply succeeds. After a later change, the resource that reads the
attribute keeps the old value until you apply again. If that resource changes in the same apply, the apply fails with
"Provider produced inconsistent final plan". `source_hash`, `depends_on` and `replace_triggered_by` do not help.

## Example
```terraform
resource "aws_s3_object" "settings" {
  key     = "settings.env"
  content = local.settings
}

resource "aws_launch_template" "app" {
  tags = { Settings = aws_s3_object.settings.etag }
}
```
Use `md5(aws_s3_object.settings.content)`, or `version_id` if the bucket has versioning.

## Fix safety
Foreplan offers two fixes: reading a hash of the content, and setting the `etag` argument of the object to that hash.
Both are marked unsafe, so review them. With KMS encryption or a multipart upload, the hash differs from the real ETag.
The first fix then changes the value once, and the second causes a change in every plan.
"#,
    check,
};

fn check(context: &Context) {
    if context.is_saved() {
        return check_plan(context, &PlanIndex::of(context.update.plan), None);
    }
    check_plan(context, &context.update, None);

    let inputs = context.update.subjects().flat_map(|subject| {
        let quirks = subject.quirks(|quirk| stale(quirk).map(|(_, inputs)| inputs));
        quirks.flat_map(|(_, inputs)| inputs).filter_map(move |input| subject.config().argument(input))
    });
    let switched: Trail =
        inputs.filter(|input| input.value.as_bool().is_some()).map(|input| &input.value.trail).collect();
    for switch in switches_in(context, &switched) {
        let plan = context.update.plan.with_switch_flipped(context.reader, &switch);
        check_plan(context, &PlanIndex::of(&plan), Some(&switch));
    }
}

fn stale(quirk: &Quirk) -> Option<(&Name, &[Name])> {
    match &quirk.mechanism {
        Mechanism::Stale { attribute, inputs, .. } => Some((attribute, inputs)),
        _ => None,
    }
}

struct StaleReader<'a> {
    visit: &'a Visit<'a>,
    address: &'a Name,
    argument: &'a Argument,
    premise: Trail,
    /// What a saved plan does to it.
    action: Option<SavedAction>,
}

fn check_plan(context: &Context, planned: &PlanIndex, switch: Option<&Name>) {
    for subject in planned.subjects_with(Marks::STALE) {
        subject.config().for_each_leaf(None, &mut |leaf| {
            if leaf.marks().contains(Marks::STALE) && !leaf.is_collection {
                let premise = subject.instance.each.premise.join(leaf.premise);
                check_reader(
                    context,
                    planned,
                    &StaleReader {
                        visit: subject.visit,
                        address: &subject.plan.address,
                        argument: leaf.argument,
                        premise,
                        action: subject.instance.saved_action(),
                    },
                    switch,
                );
            }
        });
    }
    for visit in &planned.visits {
        for (call, instance) in visit.instance.calls().flat_map(|call| call.instances.iter().map(move |it| (call, it)))
        {
            for argument in instance
                .arguments
                .iter()
                .filter(|it| instance.module.is_none() && it.value.marks().contains(Marks::STALE))
            {
                let what = format!("`{}`, which is not downloaded, uses the value in a resource", call.address);
                let premise = instance.each.premise.join(&ValueAssumption::stated(argument.site, what));
                check_reader(
                    context,
                    planned,
                    &StaleReader { visit, address: &call.address, argument, premise, action: None },
                    switch,
                );
            }
        }
    }
}

fn check_reader(context: &Context, planned: &PlanIndex, reader: &StaleReader, switch: Option<&Name>) {
    for_each_part(&reader.argument.value, Marks::STALE, &mut |_, part| {
        // A value that turns unknown is not planned at all, so it cannot be planned wrong.
        let unknown = part.trail.causes(Marks::TURNS_UNKNOWN);
        let is_flip =
            |step: &Step| switch.is_none_or(|name| step.event == Event::Change(Change::Variable(name.clone())));
        let routes = part.trail.routes(Marks::STALE).into_iter();
        let Some(route) =
            best_change(routes.filter(|route| !unknown.contains(&route.cause) && is_flip(route.origin())))
        else {
            return;
        };
        let source = route.steps.iter().find_map(|step| match &step.event {
            Event::Stale { address, attribute, quirk } => Some((step.site, address, attribute, quirk)),
            _ => None,
        });
        let Some((cause, address, attribute, id)) = source else { return };
        let Some((quirk, exposed)) = exposed(planned, address, id) else { return };
        let when = context.wording().when_changed(route.origin());
        let outdated = || Forecast::about(reader.address, format!("get an outdated value {when}"));
        let next_apply = "The new value arrives with the next apply.";
        let (outcome, forecast, effect) = match reader.action {
            Some(SavedAction::None) => (Outcome::NeverSettles, outdated(), next_apply.into()),
            Some(_) => (
                Outcome::InconsistentPlan,
                Forecast::apply_fails(reader.address, &when),
                format!("That causes {INCONSISTENT_PLAN}."),
            ),
            None => (
                Outcome::InconsistentPlan,
                outdated(),
                format!(
                    "{next_apply} If `{}` changes in the same apply, that fails with {INCONSISTENT_PLAN}.",
                    reader.address
                ),
            ),
        };
        let forecast = forecast
            .explained(format!(
                "The apply changes {}, but {} plans its old value.",
                member(address, attribute),
                exposed.version()
            ))
            .explained(effect)
            .with_help(format!(
                "Derive the value from the arguments of `{address}` instead, or apply twice after such a change."
            ));
        let premise = reader.premise.join(&part.trail);
        let prediction = Prediction {
            forecast,
            caption: format!("`{}` is planned from the old value", reader.argument.name),
            steps: route.steps,
            cause,
            quirk: Some(exposed),
            downgrade: switch.map(DowngradeReason::needs_switch),
            ..Prediction::new(reader.visit, reader.address, outcome, Severity::Warning, reader.argument.site, &premise)
        };
        context.predict(prediction, || fixes(planned, address, quirk).unwrap_or_default());
    });
}

/// The quirk with this id. Its guard is not evaluated again, because the trail records an undetermined result.
fn exposed<'a>(planned: &PlanIndex<'a>, address: &str, id: &Name) -> Option<(&'static Quirk, Exposed<'a>)> {
    let (_, plan) = planned.block(address)?;
    let (quirk, exposure): (_, Exposure) = plan.quirks().find(|(quirk, _)| quirk.id == *id)?;
    Some((quirk, Exposed::to(quirk, plan.provider.as_deref()?, exposure, GuardResult::Holds)))
}

fn fixes(planned: &PlanIndex, address: &str, quirk: &Quirk) -> Option<Vec<Fix>> {
    let Mechanism::Stale { attribute, inputs, digests, .. } = &quirk.mechanism else { return None };
    let (visit, plan) = planned.block(address)?;
    let is_set = |input: &&Name| plan.instances.iter().all(|instance| instance.config.argument(input).is_some());
    let (input, function) = inputs.iter().filter(is_set).find_map(|input| Some((input, digests.get(input)?)))?;

    let mut hashed = Draft::default();
    for (reference, name) in reads_of(visit.module(), plan.index, attribute) {
        if let Some(instance) = instance_text(&reference, name) {
            hashed.replace(
                reference.expr.source,
                Span { start: reference.expr.span.start, end: name.end },
                format!("{function}({instance}.{input})"),
            );
        }
    }
    let hashed = hashed.finish(
        format!("Use the `{function}` hash of `{input}` instead of `{attribute}` (the value may change once)"),
        false,
    );

    let declaration = &visit.module().resources[plan.index];
    let is_encrypted = declaration.attributes().any(|it| conventions::is_encryption_setting(&it.name.text));
    let exact = inputs.iter().filter(is_set).find(|input| conventions::holds_stored_bytes(input) && !is_encrypted);
    let set = exact.and_then(|input| {
        let mut draft = Draft::default();
        let value = format!("{}({})", digests.get(input)?, inline(declaration.attribute(input)?.expr()));
        draft.add_argument(declaration.block(), &format!("{attribute} = {value}"));
        draft.finish(format!("Set `{attribute}` on `{address}` (not suitable for a bucket with KMS encryption)"), false)
    });
    Some(hashed.into_iter().chain(set).collect())
}
