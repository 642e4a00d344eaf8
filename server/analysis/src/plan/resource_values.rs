//! The value that a reference to a resource gives.
//!
//! Most resources are never referred to, and most references read one of a resource's many attributes. So the objects are
//! built on demand, and for such a reference they get only that attribute.

use std::sync::OnceLock;

use foreplan_syntax::Access;
use foreplan_value::Value;
use parking_lot::Mutex;

use super::evaluator::Evaluator;
use super::{Phase, Repeat, ResourcePlan};

#[derive(Debug, Default)]
pub(super) struct ResourceValues {
    pub whole: OnceLock<Value>,
    /// Each with the index of the only field that its objects have.
    narrowed: Mutex<Vec<(usize, Value)>>,
}

impl ResourceValues {
    /// None unless something has asked for it.
    pub fn narrowed_to(&self, field: usize) -> Option<Value> {
        self.narrowed.lock().iter().find(|(known, _)| *known == field).map(|(_, value)| value.clone())
    }
}

impl Clone for ResourceValues {
    fn clone(&self) -> Self {
        ResourceValues { whole: self.whole.clone(), narrowed: Mutex::new(self.narrowed.lock().clone()) }
    }
}

impl Evaluator<'_> {
    pub(super) fn resource_value<'a>(&self, plan: &'a ResourcePlan) -> &'a Value {
        plan.values.whole.get_or_init(|| self.all_objects(plan, None))
    }

    /// If the accesses after the name of a resource read one field, its index and the value with only that field.
    pub(super) fn narrowed_resource(&self, index: usize, accesses: &[Access]) -> Option<(usize, Value)> {
        // Fingerprints and the marks of a saved plan describe whole objects.
        let needs_whole = self.context.state.is_some() || self.context.phase == Phase::Saved;
        if needs_whole || self.context.is_validation || accesses.is_empty() {
            return None;
        }
        let plan = self.resource(index)?;
        let in_object = match (plan.repetition.as_ref().map(|it| it.by), accesses) {
            (None | Some(Repeat::Enabled), all) => all,
            (Some(_), [Access::Index(..), rest @ ..]) => rest,
            (Some(Repeat::Count), [Access::Splat(each, _), ..]) => each,
            _ => return None,
        };
        let [Access::Attribute(name), ..] = in_object else { return None };
        let field = plan.shape()?.position(&name.text)?;
        Some((field, self.narrowed_to(plan, field)))
    }

    pub(super) fn narrowed_to(&self, plan: &ResourcePlan, field: usize) -> Value {
        plan.values.narrowed_to(field).unwrap_or_else(|| {
            let value = self.all_objects(plan, Some(field));
            plan.values.narrowed.lock().push((field, value.clone()));
            value
        })
    }

    fn all_objects(&self, plan: &ResourcePlan, only_field: Option<usize>) -> Value {
        let instances = plan.instances.iter();
        let objects = instances.map(|it| (&it.each, it.with_state_outputs(self.object_with(plan, it, only_field))));
        self.gathered(plan.repetition.as_ref(), &plan.address, objects.collect())
    }
}
