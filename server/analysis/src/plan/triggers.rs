//! `replace_triggered_by` in the update plan.

use super::{PlannedChange, ResourceInstance};
use crate::{Key, Reference};
use foreplan_syntax::{Access, ExprKind};
use foreplan_value::{Event, Marks, Step, Trail};
use foreplan_value::{Likeness, Value};

use super::changes::differences;
use super::evaluator::Evaluator;
use super::{Each, ResourcePlan};
use crate::{Declaration, Field, Target};

#[derive(Default)]
pub(super) struct Triggers {
    /// Has [`Marks::CHANGES`] under the changes that fire one.
    pub fired: Trail,
    /// Has [`Marks::NEEDLESSLY_UNKNOWN`] where that is over an unknown, and [`Marks::CHANGES`] where something does change.
    pub reasons: Trail,
}

/// The trails of all that makes the plan touch a resource.
#[derive(Debug, Clone, Default)]
pub(super) struct Reasons {
    any_change: Trail,
    replacement: Trail,
}

impl Evaluator<'_> {
    /// In a plan against a state: the list, and the cause of the surest of its entries that fires.
    pub(super) fn fired_trigger(
        &self,
        declaration: &Declaration,
        each: &Each,
    ) -> Option<(foreplan_value::Site, Trail)> {
        let list = declaration.lifecycle("replace_triggered_by")?;
        let ExprKind::Tuple(items) = &list.node.value.kind else { return None };
        let causes = items
            .iter()
            .filter_map(|item| self.module().reference(list.with(item)))
            .flat_map(|it| self.fired_by(it, each));
        causes.min_by_key(|cause| cause.has(Marks::ASSUMED)).map(|cause| (list.site(), cause))
    }

    /// Only an instance that is updated or replaced fires one, and through an attribute only if that differs.
    fn fired_by(&self, reference: Reference, each: &Each) -> Vec<Trail> {
        let (Target::Resource(index), Some(prints)) = (reference.target, self.prints()) else { return Vec::new() };
        let Some(plan) = self.resource(index) else { return Vec::new() };
        let (key, rest) = match reference.accesses {
            [Access::Index(key, _), rest @ ..] => (Some(self.value_of(reference.expr.with(key), &each.bindings)), rest),
            rest => (None, rest),
        };
        let is_named = |instance: &&ResourceInstance| match (&key, &instance.each.key) {
            (Some(key), Key::Index(index)) => key.as_i64().is_none_or(|key| key == *index as i64),
            (Some(key), Key::Name(name)) => key.as_str().is_none_or(|key| key == name),
            _ => true,
        };
        let cause = |instance: &ResourceInstance| {
            let planned = instance.planned.as_ref()?;
            let (object, config) = planned.before.clone()?;
            let assumption = || super::parts::assumed(reference.expr.site(), "the trigger fires");
            let cause = if key.as_ref().is_some_and(Value::is_opaque) {
                planned.cause.join(&assumption())
            } else {
                planned.cause.clone()
            };
            if rest.is_empty() {
                return Some(cause);
            }
            let (each, marks, changes, planned) =
                (instance.each.clone(), instance.marks, Default::default(), Some(PlannedChange::kept(object)));
            let stored = ResourceInstance {
                each,
                config,
                marks,
                changes,
                saved: None,
                read: None,
                other_state: None,
                planned,
                computed: Default::default(),
            };
            let read =
                |it| foreplan_value::access(&self.object(plan, it), rest, reference.expr.source.id, self, &[]).ok();
            let (before, after) = read(&stored).zip(read(instance))?;
            match prints.compare(&before, &after) {
                _ if after.surely_holds_unknown() => Some(cause.join(&after.deep_trail().only(Marks::ASSUMED))),
                Likeness::Same => None,
                Likeness::Different => Some(cause),
                _ => Some(cause.join(&assumption())),
            }
        };
        plan.instances.iter().filter(is_named).filter_map(cause).collect()
    }

    pub(super) fn triggers(&self, declaration: &Declaration, each: &Each) -> Triggers {
        let Some(list) = declaration.lifecycle("replace_triggered_by") else { return Triggers::default() };
        let ExprKind::Tuple(items) = &list.node.value.kind else { return Triggers::default() };
        // What a resource has pending is no part of its value.
        self.recorder.rule_out_reuse();
        let trigger = |item| {
            let reference = self.module().reference(list.with(item))?;
            let Target::Resource(index) = reference.target else { return None };
            let plan = self.resource(index)?;
            let reasons = plan.reasons.get_or_init(|| reasons_of(plan));
            if reference.attribute().is_none() {
                return Some((plan.pending.updates.join(&plan.pending.replacements), reasons.any_change.clone()));
            }
            let own = self.value_of(reference.expr, &each.bindings).deep_trail();
            // The new id of a resource that is replaced unnecessarily is not a real change either.
            let follows = !own.has(Marks::NEEDLESSLY_UNKNOWN)
                && own.has(Marks::TURNS_UNKNOWN)
                && reasons.replacement.has(Marks::NEEDLESSLY_UNKNOWN);
            Some((differences(&own), if follows { reasons.replacement.clone() } else { own }))
        };
        let (fired, reasons): (Vec<Trail>, Vec<Trail>) = items.iter().filter_map(trigger).unzip();
        Triggers { fired: fired.into_iter().collect(), reasons: reasons.into_iter().collect() }
    }
}

fn reasons_of(plan: &ResourcePlan) -> Reasons {
    let (mut updates, mut replacement) = (Trail::EMPTY, Trail::EMPTY);
    for instance in &plan.instances {
        replacement = replacement.join(&instance.changes.trigger_reasons);
        updates = instance.changes.retag.iter().fold(updates, |so_far, (_, retag)| so_far.join(retag));
        instance.config.for_each_leaf(plan.shape(), &mut |leaf| {
            let event = Event::Argument { address: plan.address.clone(), name: leaf.argument.name.clone() };
            let trail = leaf.trail().hop(&Step { site: leaf.argument.site, event });
            let all =
                if leaf.field.is_some_and(Field::replaces_when_unknown) { &mut replacement } else { &mut updates };
            *all = all.join(&trail);
        });
    }
    Reasons { any_change: replacement.join(&updates), replacement }
}
