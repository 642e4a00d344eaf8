//! Every module instance of a plan, with the way to it from the root.

use std::cell::OnceCell;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use foreplan_analysis::{
    CallInstance, CallPlan, Config, Declaration, Instance, Key, Module, Phase, Plan, ProviderName, ResourceInstance,
    ResourcePlan, SavedAction,
};
use foreplan_schemas::Mode;
use foreplan_syntax::Name;
use foreplan_value::{Marks, Trail};
use rustc_hash::{FxHashMap, FxHashSet};

/// A plan's module instances and resources, laid out for rules to walk.
pub struct PlanIndex<'a> {
    pub plan: &'a Plan,
    pub visits: Vec<Rc<Visit<'a>>>,
    /// In a saved plan, only the instances with one of these actions are subjects.
    actions: Option<&'static [SavedAction]>,
    /// The first block of each address that has an instance, by the index of its visit and its own.
    by_address: OnceCell<FxHashMap<Name, (usize, usize)>>,
    /// How many visits each folder has.
    by_folder: OnceCell<FxHashMap<Arc<Path>, usize>>,
}

/// A module instance, with the call that leads to it.
pub struct Visit<'a> {
    pub instance: &'a Instance,
    pub caller: Option<Caller<'a>>,
    /// The assumptions and defaults that its existence depends on.
    pub premise: Trail,
}

/// The `module` block, and the instance of it, that a module instance comes from.
pub struct Caller<'a> {
    pub visit: Rc<Visit<'a>>,
    pub call: &'a CallPlan,
    pub instance: &'a CallInstance,
}

/// One instance of a managed resource.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub visit: &'a Visit<'a>,
    pub plan: &'a ResourcePlan,
    pub instance: &'a ResourceInstance,
}

/// A `provider` block, in the module that holds it.
pub struct ProviderBlock<'a> {
    pub visit: &'a Visit<'a>,
    pub name: &'a ProviderName,
    pub declaration: &'a Declaration,
    pub config: &'a Config,
}

impl<'a> PlanIndex<'a> {
    pub fn of(plan: &'a Plan) -> PlanIndex<'a> {
        let mut visits = vec![Rc::new(Visit { instance: &plan.instance, caller: None, premise: Trail::EMPTY })];
        // Instances of a call that got the same inputs are one and the same.
        let mut seen = FxHashSet::default();
        let mut next = 0;
        while let Some(visit) = visits.get(next).cloned() {
            next += 1;
            for call in visit.instance.calls() {
                for instance in &call.instances {
                    let Some(child) = instance.module.as_ref().filter(|child| seen.insert(Arc::as_ptr(child))) else {
                        continue;
                    };
                    let premise = visit.premise.join(&instance.each.premise);
                    let caller = Some(Caller { visit: visit.clone(), call, instance });
                    visits.push(Rc::new(Visit { instance: child, caller, premise }));
                }
            }
        }
        PlanIndex { plan, visits, actions: None, by_address: OnceCell::new(), by_folder: OnceCell::new() }
    }

    pub fn with_actions(self, actions: &'static [SavedAction]) -> Self {
        PlanIndex { actions: (self.plan.phase == Phase::Saved).then_some(actions), ..self }
    }

    /// Whether the plan has its module with no other inputs.
    pub fn is_only_instance(&self, instance: &Instance) -> bool {
        let by_folder = self.by_folder.get_or_init(|| {
            let mut counts = FxHashMap::default();
            self.visits.iter().for_each(|visit| *counts.entry(visit.module().folder.clone()).or_default() += 1);
            counts
        });
        by_folder.get(&*instance.node.module.folder) == Some(&1)
    }

    pub fn blocks(&self) -> impl Iterator<Item = (&Visit<'a>, &'a ResourcePlan)> {
        self.visits.iter().flat_map(|visit| visit.instance.resources().map(move |plan| (&**visit, plan)))
    }

    pub fn subjects(&self) -> impl Iterator<Item = Subject<'_>> {
        let managed = self.blocks().filter(|(_, plan)| plan.mode == Mode::Managed);
        let all = managed
            .flat_map(|(visit, plan)| plan.instances.iter().map(move |instance| Subject { visit, plan, instance }));
        all.filter(|it| self.actions.is_none_or(|all| it.instance.saved_action().is_some_and(|own| all.contains(&own))))
    }

    /// Those with one of these marks on some argument.
    pub fn subjects_with(&self, marks: Marks) -> impl Iterator<Item = Subject<'_>> {
        self.subjects().filter(move |subject| subject.instance.marks.intersects(marks))
    }

    pub fn block(&self, address: &str) -> Option<(&Visit<'a>, &'a ResourcePlan)> {
        let by_address = self.by_address.get_or_init(|| {
            let visits = self.visits.iter().enumerate().rev();
            let plans = visits.flat_map(|(index, visit)| visit.instance.resources().map(move |plan| (index, plan)));
            let planned = plans.filter(|(_, plan)| !plan.instances.is_empty());
            planned.map(|(visit, plan)| (plan.address.clone(), (visit, plan.index))).collect()
        });
        let (visit, index) = by_address.get(address)?;
        let visit = &*self.visits[*visit];
        Some((visit, visit.instance.resource(*index)?))
    }
}

impl<'a> Visit<'a> {
    pub fn module(&self) -> &'a Module {
        &self.instance.node.module
    }

    /// From this module's own call up to the root's.
    pub fn callers(&self) -> impl Iterator<Item = &Caller<'a>> {
        std::iter::successors(self.caller.as_ref(), |caller| caller.visit.caller.as_ref())
    }

    /// Whether this module, or one around it, may have several instances.
    pub fn is_repeated(&self) -> bool {
        !self.callers().all(|caller| matches!(&caller.call.instances[..], [only] if only.each.key != Key::Opaque))
    }

    /// Follows `providers` and inheritance up to the block that configures a provider.
    pub fn provider_block(&self, name: &ProviderName) -> Option<ProviderBlock<'_>> {
        let module = self.module();
        if let Some((index, name, declaration)) = module.providers.get_full(name).filter(|_| module.configures(name)) {
            return Some(ProviderBlock { visit: self, name, declaration, config: self.instance.provider(index)? });
        }
        let caller = self.caller.as_ref()?;
        caller.visit.provider_block(&caller.provider_for(module, name)?)
    }
}

impl<'a> Caller<'a> {
    pub fn declaration(&self) -> &'a Declaration {
        &self.visit.module().calls[self.call.index]
    }

    /// What the calling module names the provider configuration that the called one knows as `name`.
    pub fn provider_for(&self, callee: &Module, name: &ProviderName) -> Option<ProviderName> {
        self.visit.module().call_block(self.call.index).provider_in(self.visit.module(), callee, name)
    }
}

impl<'a> Subject<'a> {
    pub fn declaration(self) -> &'a Declaration {
        &self.visit.module().resources[self.plan.index]
    }

    /// Two instances of a module may share the evaluation of a resource.
    pub fn is(self, other: Subject) -> bool {
        std::ptr::eq(self.instance, other.instance) && std::ptr::eq(self.visit.instance, other.visit.instance)
    }

    pub fn config(self) -> &'a Config {
        &self.instance.config
    }

    pub fn provider_block(self) -> Option<ProviderBlock<'a>> {
        self.visit.provider_block(&self.visit.module().provider_of(self.plan.index))
    }
}
