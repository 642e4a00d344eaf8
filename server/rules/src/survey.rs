//! Every module instance of a plan, with the way to it from the root.

use std::cell::OnceCell;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use foreplan_analysis::{
    CallInstance, CallPlan, Config, Declaration, Instance, Module, Plan, ProviderName, ResourceInstance, ResourcePlan,
};
use foreplan_schemas::Mode;
use foreplan_syntax::{ExprKind, Name};
use foreplan_value::{Marks, Trail};
use rustc_hash::{FxHashMap, FxHashSet};

pub struct Survey<'a> {
    pub plan: &'a Plan,
    pub visits: Vec<Rc<Visit<'a>>>,
    /// The first block of each address that has an instance, by the index of its visit and its own.
    by_address: OnceCell<FxHashMap<Name, (usize, usize)>>,
    /// How many visits each folder has.
    by_folder: OnceCell<FxHashMap<Arc<Path>, usize>>,
}

pub struct Visit<'a> {
    pub instance: &'a Instance,
    pub caller: Option<Caller<'a>>,
    /// The assumptions and defaults that its existence rests on.
    pub premise: Trail,
}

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

impl<'a> Survey<'a> {
    pub fn of(plan: &'a Plan) -> Survey<'a> {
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
        Survey { plan, visits, by_address: OnceCell::new(), by_folder: OnceCell::new() }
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
        managed.flat_map(|(visit, plan)| plan.instances.iter().map(move |instance| Subject { visit, plan, instance }))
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

    /// Follows `providers` and inheritance up to the block that configures a provider.
    pub fn provider_block(&self, name: &ProviderName) -> Option<ProviderBlock<'_>> {
        let module = self.module();
        if let Some((index, name, declaration)) =
            module.providers.get_full(name).filter(|(.., block)| is_configured(block))
        {
            return Some(ProviderBlock { visit: self, name, declaration, config: self.instance.provider(index)? });
        }
        let caller = self.caller.as_ref()?;
        caller.visit.provider_block(&provider_in_caller(caller.visit.module(), caller.declaration(), module, name)?)
    }
}

impl<'a> Caller<'a> {
    pub fn declaration(&self) -> &'a Declaration {
        &self.visit.module().calls[self.call.index]
    }
}

impl<'a> Subject<'a> {
    pub fn declaration(self) -> &'a Declaration {
        &self.visit.module().resources[self.plan.index]
    }

    pub fn config(self) -> &'a Config {
        &self.instance.config
    }

    pub fn provider_block(self) -> Option<ProviderBlock<'a>> {
        self.visit.provider_block(&self.visit.module().provider_of(self.plan.index))
    }
}

/// An empty provider block in a called module only says that the caller must pass one.
pub fn is_configured(provider: &Declaration) -> bool {
    provider.blocks().next().is_some()
        || provider.attributes().any(|it| !matches!(it.name.text.as_str(), "alias" | "version"))
}

/// What the caller names the provider configuration that the called module knows as `name`.
pub fn provider_in_caller(
    caller: &Module,
    call: &Declaration,
    callee: &Module,
    name: &ProviderName,
) -> Option<ProviderName> {
    if let Some(passed) = call.attribute("providers") {
        let ExprKind::Object(items) = &passed.value.kind else { return None };
        if let Some(item) = items.iter().find(|item| ProviderName::written_as(&item.key).as_ref() == Some(name)) {
            let mut passed = ProviderName::written_as(&item.value)?;
            passed.alias.take_if(|alias| alias == "*");
            return Some(passed);
        }
    }
    let source = callee.requirements.source_of(&name.local);
    let renamed = caller.requirements.providers.iter().find(|(_, (other, _))| *other == source).map(|(local, _)| local);
    name.alias.is_none().then(|| ProviderName { local: renamed.unwrap_or(&name.local).clone(), alias: None })
}
