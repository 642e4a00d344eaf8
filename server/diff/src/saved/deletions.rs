//! Finds the block or the key whose absence makes a saved plan destroy an instance.

use foreplan_analysis::{Declaration, Instance, Repetition, SavedAction, SavedInstance};
use foreplan_value::{Change, Event, Marks, Route};

use super::{CauseKind, Chain, PlanExplainer, Reason};

impl PlanExplainer<'_> {
    pub(super) fn chain_of_deletion(&self, saved: &SavedInstance) -> Chain {
        let only = |clause: String, kind| (vec![Reason { clause, location: self.nearest_block(saved) }], kind);
        let removed = |address: &str| only(format!("`{address}` was removed from the configuration"), CauseKind::Edit);
        let block = saved.address.without_keys().to_string();
        if saved.is_deposed {
            return only(
                format!("an earlier replacement of `{block}` left its old object behind"),
                CauseKind::Operation,
            );
        }
        if saved.action == SavedAction::Forget {
            return only(format!("a `removed` block or `destroy = false` applies to `{block}`"), CauseKind::Edit);
        }
        // Only a plan that destroys everything gives no reason, apart from those of old versions.
        if saved.reason.is_empty() && self.destroys_everything {
            let clause = "the plan was made with `-destroy`".into();
            return (vec![Reason { clause, location: None }], CauseKind::Operation);
        }
        if saved.reason == "delete_because_no_move_target" {
            return only(format!("a `moved` block leads to `{block}`, which is not declared"), CauseKind::Edit);
        }
        let mut module: &Instance = &self.plan.instance;
        for (name, key) in &saved.address.calls {
            let index = module.node.module.calls.get_index_of(name);
            let Some(call) = module.calls().find(|call| Some(call.index) == index) else {
                let outer = Some(&module.node.address).filter(|it| !it.is_empty()).map(|it| format!("{it}."));
                return removed(&format!("{}module.{name}", outer.unwrap_or_default()));
            };
            module = match call.instances.iter().find(|it| it.each.key == *key).map(|it| &it.module) {
                Some(Some(child)) => child,
                Some(None) => {
                    return only(
                        format!("`{}` no longer has this resource instance", call.address),
                        CauseKind::Unknown,
                    );
                }
                None => {
                    return self.lost_key(
                        &call.address,
                        &module.node.module.calls[call.index],
                        call.repetition.as_ref(),
                    );
                }
            };
        }
        let resources = &module.node.module.resources;
        let index = saved.address.resource.as_ref().and_then(|(name, _)| resources.get_index_of(name));
        match index.and_then(|index| module.resource(index)) {
            Some(plan) => self.lost_key(&plan.address, &resources[plan.index], plan.repetition.as_ref()),
            None => removed(&block),
        }
    }

    fn lost_key(&self, address: &str, declaration: &Declaration, repetition: Option<&Repetition>) -> Chain {
        let Some(Repetition { by, site, value, .. }) = repetition else {
            let clause = format!("`{address}` no longer has `count` or `for_each`");
            return (vec![self.reason(clause, declaration.block().site())], CauseKind::Edit);
        };
        let own = self.reason(format!("`{}` of `{address}` no longer makes this instance", by.keyword()), *site);
        let upstream = value.trail.each_route(Marks::PLANNED).next().and_then(|route| self.chain(address, &route));
        let (reasons, kind) = upstream
            .or_else(|| self.source_of_keys(value.deep_trail().routes(Marks::SOURCE)))
            .unwrap_or((Vec::new(), CauseKind::Edit));
        ([vec![own], reasons].concat(), kind)
    }

    /// The one variable or data source that the keys are made from, or else the first local value.
    fn source_of_keys(&self, routes: Vec<Route>) -> Option<Chain> {
        let named = routes.iter().map(Route::origin).filter_map(|step| match &step.event {
            Event::Change(Change::Variable(name)) => Some((format!("var.{name}"), CauseKind::Edit, step.site)),
            Event::ReadLate { address, .. } => Some((address.to_string(), CauseKind::DataSource, step.site)),
            _ => None,
        });
        let local = || {
            routes.iter().map(Route::origin).find_map(|step| match &step.event {
                Event::Local { name } => Some((format!("local.{name}"), CauseKind::Edit, step.site)),
                _ => None,
            })
        };
        let (name, kind, site) = match &Vec::from_iter(named)[..] {
            [] => local()?,
            [only] => only.clone(),
            _ => return None,
        };
        Some((vec![self.reason(format!("the instances that are made from `{name}` have changed"), site)], kind))
    }
}
