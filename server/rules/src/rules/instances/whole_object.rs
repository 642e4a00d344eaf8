//! The part of `misplanned-value` about whole resource objects, whose unset arguments change during the apply.

use foreplan_analysis::Field;
use foreplan_schemas::{AtCreate, Mode, Sdk};
use foreplan_syntax::Name;
use foreplan_value::{Marks, Trail, Type, Value};

use crate::context::{Context, Prediction};
use crate::finding::{Outcome, Severity};
use crate::wording::{Forecast, unknown_route};

/// A provider does not read back every argument. In real applies of 19 types with at least this many unset arguments,
/// one or more always changed. Some types with fewer had no change.
const FEWEST_UNSET_ARGUMENTS: usize = 3;

pub(super) fn check(context: &Context) {
    for subject in context.create.subjects_with(Marks::UNKNOWN) {
        // An argument with a fixed type cannot hold the whole object.
        let takes_anything =
            |field: &Field| *field.ty() == Type::Dynamic && field.attribute().is_some_and(|it| !it.write_only);
        for argument in &subject.config().arguments {
            let is_open =
                subject.plan.shape().and_then(|shape| shape.field(&argument.name)).is_some_and(takes_anything);
            let Some((address, trail)) = is_open.then(|| changing_object(context, &argument.value)).flatten() else {
                continue;
            };
            let forecast = Forecast::first_apply_fails(context.first_apply(), &subject.plan.address)
                .explained(format!("`{}` contains the whole object of `{address}`.", argument.name))
                .explained("The arguments that it does not set are null in the plan, but empty values after the apply.")
                .with_help("Pass only the attributes that you need, such as `id`.");
            let prediction = Prediction {
                forecast,
                caption: "the planned value differs from the applied value".into(),
                steps: unknown_route(&trail).map(|route| route.steps).unwrap_or_default(),
                ..subject.prediction(Outcome::InconsistentPlan, Severity::Warning, argument.site, &trail)
            };
            context.predict(prediction, Vec::new);
        }
    }
}

/// The address of the first such object in a value, and the trail of its id.
fn changing_object(context: &Context, value: &Value) -> Option<(Name, Trail)> {
    let members = || match value.entries() {
        Some(entries) => entries.into_iter().map(|(_, member)| member).collect(),
        None => value.items().unwrap_or_default(),
    };
    let is_searched = |member: &&Value| member.marks().contains(Marks::UNKNOWN) && !member.is_unknown();
    as_changing_object(context, value)
        .or_else(|| members().iter().filter(is_searched).find_map(|member| changing_object(context, member)))
}

fn as_changing_object(context: &Context, value: &Value) -> Option<(Name, Trail)> {
    let id = value.as_mapping().and(value.get("id")).filter(Value::is_unknown)?;
    let symbol = id.symbol().filter(|symbol| symbol.root == context.root.symbol_scope())?;
    let (_, plan) = context.create.block(&symbol.address).filter(|(_, plan)| plan.mode == Mode::Managed)?;
    let config = &plan.instances.get(symbol.instance)?.config;
    let turns_empty = |field: &&Field| {
        matches!(field.ty(), Type::String | Type::Number | Type::Bool)
            && field.facts.at_create == AtCreate::Null
            && field.attribute().is_some_and(|it| !it.computed && !it.write_only)
            && config.argument(&field.name).is_none()
            && value.get(&field.name).is_some_and(|member| member.is_null())
    };
    let is_legacy = plan.provider.as_ref()?.sdk(plan.kind.as_ref()?) == Sdk::Legacy;
    (is_legacy && plan.shape()?.fields.iter().filter(turns_empty).count() >= FEWEST_UNSET_ARGUMENTS)
        .then(|| (plan.address.clone(), id.trail.clone()))
}
