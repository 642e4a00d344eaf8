//! What evaluation failed at, in the plan or in the validation before it.

use foreplan_analysis::{At, Cause, Failure, Key, Location, ModuleNode, ProviderName};
use foreplan_syntax::{Attribute, Block, Expr};
use foreplan_value::{Event, Marks, Site, Trail};
use rustc_hash::FxHashSet;

use crate::context::{Context, Harm, Rejection, Visit};
use crate::finding::Message;

/// A failure, and where it was met.
pub struct PlanFailure<'a> {
    pub failure: Failure,
    pub node: &'a ModuleNode,
    /// None if it is met whatever the inputs are.
    pub visit: Option<&'a Visit<'a>>,
    pub location: Location,
    /// What the existence of its module instance assumes.
    existence: Trail,
}

impl Context<'_> {
    pub fn failures<'s>(&'s self) -> Vec<PlanFailure<'s>> {
        let (mut all, mut in_text) = (Vec::new(), FxHashSet::<Site>::default());
        for validation in self.validations() {
            in_text.extend(validation.failures.iter().map(|failure| failure.site));
            all.extend(validation.failures.iter().map(|failure| (failure.clone(), &*validation.node, None)));
        }
        for visit in self.create.visits.iter().filter(|visit| !visit.module().is_damaged()) {
            let failures = visit.instance.failures().into_iter().filter(|failure| !in_text.contains(&failure.site));
            all.extend(failures.map(|failure| (failure, &*visit.instance.node, Some(&**visit))));
        }
        let met = |(failure, node, visit): (Failure, _, Option<&'s Visit>)| {
            let existence = visit.map(|visit| self.uncertain_part(&visit.premise)).unwrap_or_default();
            Some(PlanFailure { location: self.store().locate(failure.site)?, failure, node, visit, existence })
        };
        all.into_iter().filter_map(met).filter(|met| self.is_sure_to_be_met(met)).collect()
    }

    fn is_sure_to_be_met(&self, met: &PlanFailure) -> bool {
        let is_undecided = met.failure.premise.steps(Marks::SOURCE).iter().any(|step| step.event == Event::Undecided);
        let provider = met.top().filter(|top| top.kind.text == "provider").and_then(ProviderName::declared_by);
        !is_undecided
            && met.location.source.tree.errors.is_empty()
            && provider.is_none_or(|name| self.stops(&Harm::WithUser(name), &met.node.module, &met.location))
    }
}

impl<'a> PlanFailure<'a> {
    pub fn top(&self) -> Option<&Block> {
        self.blocks().first().copied()
    }

    /// Those around it, the outermost first.
    pub fn blocks(&self) -> Vec<&Block> {
        self.location.source.attribute_around(self.failure.site.node).map(|(blocks, _)| blocks).unwrap_or_default()
    }

    pub fn attribute(&self) -> Option<At<'_, Attribute>> {
        let source = &self.location.source;
        source.attribute_around(self.failure.site.node).map(|(_, node)| At { source, node })
    }

    /// The expression that fails, or the value of the attribute that does.
    pub fn expr(&self) -> Option<At<'_, Expr>> {
        let attribute = self.attribute()?;
        Some(attribute.with(attribute.node.expression(self.failure.site.node).unwrap_or(&attribute.node.value)))
    }

    /// The module instance in whose text it stands. An input is converted in the module that takes it.
    fn holder(&self) -> Option<&Visit<'a>> {
        let visit = self.visit?;
        let is_input = matches!(self.failure.cause, Cause::Declared { .. } | Cause::NullInput { .. })
            && self.top().is_some_and(|top| top.kind.text == "module");
        visit.caller.as_ref().filter(|_| is_input).map_or(Some(visit), |caller| Some(&caller.visit))
    }

    pub fn rejection(&self, message: impl Into<Message>) -> Rejection<'_> {
        let location = self.expr().map_or_else(|| self.location.clone(), |expr| expr.location_of(expr.span));
        let premise = self.failure.premise.join(&self.existence);
        let rejection = Rejection::new(self.holder(), location, message).assuming(&premise);
        Rejection {
            key: Some(self.failure.key.clone()).filter(|key| *key != Key::None && *key != Key::Opaque),
            ..rejection
        }
    }
}
