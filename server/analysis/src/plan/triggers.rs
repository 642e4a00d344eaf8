//! `replace_triggered_by` in the update plan.

use foreplan_syntax::ExprKind;
use foreplan_value::{Event, Marks, Step, Trail};

use super::changes::differences;
use super::evaluator::Evaluator;
use super::{Each, ResourcePlan};
use crate::{Declaration, Field, Target};

#[derive(Default)]
pub(super) struct Triggers {
    /// Bears [`Marks::CHANGES`] under the changes that fire one.
    pub fired: Trail,
    /// Bears [`Marks::NEEDLESSLY_UNKNOWN`] where that is over an unknown, and [`Marks::CHANGES`] where something does change.
    pub reasons: Trail,
}

/// The trails of all that makes the plan touch a resource.
#[derive(Debug, Default)]
pub(super) struct Reasons {
    any_change: Trail,
    replacement: Trail,
}

impl Evaluator<'_> {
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
            // The new id of a resource that is replaced for nothing is no better a reason.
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
