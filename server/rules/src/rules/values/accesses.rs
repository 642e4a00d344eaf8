//! Describes the access at which a traversal fails.

use foreplan_analysis::{Location, Target};
use foreplan_syntax::{Access, ExprKind, Span};

use crate::context::{Context, PlanFailure};
use crate::finding::MissingThing;
use crate::rules::schema::references;
use crate::wording::quoted_or;

pub struct FailedAccess {
    /// What comes before the access.
    pub holder: Location,
    /// The module's object, if `holder` is that object or one of its instances.
    pub target: Option<Target>,
    pub has_key: bool,
}

impl FailedAccess {
    /// `position` is the number of accesses that succeeded.
    pub fn at(met: &PlanFailure, position: usize) -> Option<FailedAccess> {
        let expr = met.expr()?;
        let ExprKind::Traversal(traversal) = &expr.kind else { return None };
        let end = traversal.accesses.get(..position)?.last().map_or(traversal.source.span, Access::span).end;
        let reference = met.node.module.reference(expr);
        let past_name = reference.and_then(|it| position.checked_sub(traversal.accesses.len() - it.accesses.len()));
        let has_key = past_name == Some(1) && reference.is_some_and(|it| matches!(it.accesses[0], Access::Index(..)));
        let target = reference.filter(|_| has_key || past_name == Some(0)).map(|it| it.target);
        Some(FailedAccess { holder: expr.location_of(Span { start: expr.span.start, end }), target, has_key })
    }

    pub fn subject(access: Option<&FailedAccess>, otherwise: &str) -> String {
        access.map_or_else(|| otherwise.to_owned(), |access| quoted_or(&access.holder, otherwise))
    }

    /// Identifies the key or the attribute that is missing, for all the places in the module that read it.
    pub fn missing_member(&self, met: &PlanFailure, key: impl ToString) -> MissingThing {
        MissingThing::member(&met.node.module.folder, self.holder.text(), key)
    }
}

/// Whether the schema check of references already reports this failure.
pub fn is_reported_by_schema_check(context: &Context, met: &PlanFailure) -> bool {
    let module = &met.node.module;
    let own = module.mentions_in(&met.location).first().filter(|mention| mention.span.start == met.location.span.start);
    met.node.is_owned() && own.is_some_and(|mention| references::is_refused(module, &context.root.providers, mention))
}
