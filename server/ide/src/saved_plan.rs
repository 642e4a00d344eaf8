//! Shows the actions and the values of a saved plan, in the blocks that have not been edited since it was made.

use std::collections::BTreeSet;
use std::sync::Arc;

use foreplan_analysis::{Location, Plan, SavedAction, SavedInstance};
use foreplan_diff::PlanExplainer;
use foreplan_rules::{Checker, EnvironmentPlan};
use foreplan_syntax::{Block, Span};

use crate::document::touches;
use crate::uses::instances_of;
use crate::{Document, Hover, HoverDetail, markdown};

const MAX_EXPLAINED_INSTANCES: usize = 5;

/// A saved plan, evaluated with the files as they were when it was loaded. Later edits do not reach its checker.
pub struct LoadedPlan {
    checker: Checker,
    pub plan: Arc<Plan>,
    /// The headers of the blocks that were edited before that.
    pub outdated: BTreeSet<Location>,
}

impl LoadedPlan {
    /// None if the checker has no saved plan.
    pub fn new(checker: Checker) -> Option<LoadedPlan> {
        let plan = checker.saved_plan()?;
        let outdated = plan.mismatches().into_iter().filter_map(|mismatch| mismatch.location).collect();
        Some(LoadedPlan { checker, plan, outdated })
    }
}

impl<'a> Document<'a> {
    pub fn with_saved_plan(self, saved_plan: Option<&'a LoadedPlan>) -> Self {
        Document { saved_plan, ..self }
    }

    /// This file as the plan has it.
    fn as_planned(&self) -> Option<Document<'a>> {
        let LoadedPlan { checker, plan, .. } = self.saved_plan?;
        let node = plan.root.tree.all().into_iter().find(|node| node.module.folder == self.module.folder)?;
        let source = node.module.sources.iter().find(|source| source.path == self.source.path)?;
        let document = Document::of_source(checker, self.folders, source.clone(), node.module.clone());
        let environment = checker.active_environment(plan.root.folder());
        Some(Document { pages: self.pages, ..document }.with_plan(EnvironmentPlan { environment, plan: plan.clone() }))
    }

    /// The block of `planned` that has the same text, unless the plan was made from another text.
    fn counterpart<'p>(&self, block: &Block, planned: &'p Document) -> Option<&'p Block> {
        let is_same = |old: &&Block| planned.source.slice(old.span) == self.source.slice(block.span);
        let old = planned.source.tree.body.blocks.iter().find(is_same)?;
        let header = Location { source: planned.source.clone(), span: old.header() };
        (!self.saved_plan?.outdated.contains(&header)).then_some(old)
    }

    /// The top-level blocks that show the plan, each with a summary of its actions. That is empty if it has none.
    pub(crate) fn planned_actions(&self, within: Span) -> Vec<(&Block, String)> {
        let Some(planned) = self.as_planned() else { return Vec::new() };
        let blocks =
            self.source.tree.body.blocks.iter().filter(|it| it.span.start <= within.end && within.start <= it.span.end);
        let summary = |old: &Block| {
            let mut actions: Vec<SavedAction> = planned.saved_instances(old).iter().map(|it| it.action).collect();
            let is_single = actions.len() == 1 && old.kind.text != "module";
            actions.retain(|action| *action != SavedAction::None);
            actions.sort();
            let count = |same: &[SavedAction]| match is_single {
                true => format!("will be {}", same[0].participle()),
                false => format!("{} to {}", same.len(), same[0].verb()),
            };
            Vec::from_iter(actions.chunk_by(PartialEq::eq).map(count)).join(", ")
        };
        blocks.filter_map(|block| Some((block, summary(self.counterpart(block, &planned)?)))).collect()
    }

    /// The instances of a resource, or those inside a module call.
    fn saved_instances(&self, block: &Block) -> Vec<&Arc<SavedInstance>> {
        let modules = self
            .plans()
            .flat_map(|plan| instances_of(plan, &self.module.folder).into_iter().map(move |it| (plan, it.0)));
        modules.flat_map(|(plan, module)| plan.saved_instances_of(module, block)).collect()
    }

    /// None outside the blocks that show the plan.
    pub(crate) fn planned_hover(&self, offset: u32, detail: HoverDetail) -> Option<Hover> {
        let block = self.source.tree.body.blocks.iter().find(|block| touches(block.span, offset))?;
        let planned = self.as_planned()?;
        let old = self.counterpart(block, &planned)?;
        let hover = planned.hover(offset - block.span.start + old.span.start, detail);
        let shift = |at: u32| at - old.span.start + block.span.start;
        let span =
            hover.as_ref().map_or(block.header(), |it| Span { start: shift(it.span.start), end: shift(it.span.end) });
        let first = match touches(block.header(), offset) {
            true => planned.explained_actions(old),
            false => Vec::from_iter(hover.as_ref().map(|_| "In the loaded plan:".to_owned())),
        };
        let paragraphs: Vec<String> = first.into_iter().chain(hover.map(|it| it.markdown)).collect();
        (!paragraphs.is_empty()).then(|| Hover { span, markdown: paragraphs.join("\n\n") })
    }

    fn explained_actions(&self, block: &Block) -> Vec<String> {
        let mut instances = self.saved_instances(block);
        instances.retain(|it| it.action != SavedAction::None);
        instances.sort_by_key(|it| it.action);
        let others = instances.split_off(instances.len().min(MAX_EXPLAINED_INSTANCES)).len();
        let Some(plan) = self.plans().next().filter(|_| !instances.is_empty()) else { return Vec::new() };
        let causes = PlanExplainer::new(self.checker.store(), plan)
            .causes(|it| instances.iter().any(|own| std::ptr::eq(it, &***own)));
        let paragraph = |action: &foreplan_diff::ExplainedAction| {
            let reason = |it: &foreplan_diff::Reason| {
                let place = it.location.as_ref().map(|place| format!(" ({})", markdown::code(&self.place(place))));
                format!("\n- because {}{}", markdown::prose(&it.clause), place.unwrap_or_default())
            };
            let reasons = action.reasons.iter().filter(|_| action.instance.action != SavedAction::Create);
            let (address, done) = (markdown::code(&action.address()), action.instance.action.participle());
            format!("In the loaded plan, {address} will be **{done}**{}", reasons.map(reason).collect::<String>())
        };
        let paragraphs = causes.iter().flat_map(|group| &group.actions).map(paragraph);
        paragraphs.chain((others > 0).then(|| format!("The plan changes {others} more here."))).collect()
    }
}
