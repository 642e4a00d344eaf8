//! What a data source waits for, and whether any of that has a change pending.

use std::cell::RefCell;

use foreplan_schemas::{Mode, conventions};
use foreplan_syntax::Name;
use foreplan_value::{Change, Event, Marks, PlannedEvent, Site, Step, Trail, Wait};
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::format_smolstr;

use super::evaluator::Evaluator;
use super::parts::assumed;
use super::{CallPlan, Changes, Instance};
use crate::{Reference, Target, references_in, references_in_declaration};

/// The changes that some resources have pending.
#[derive(Debug, Clone, Default, Hash)]
pub(super) struct Pending {
    /// In the create plan: one is created, on these premises. In a saved plan: there is any change.
    pub creation: Option<Trail>,
    /// In the update plan, as trails that have [`Marks::CHANGES`].
    pub updates: Trail,
    pub replacements: Trail,
    pub growth: Trail,
}

/// What is pending upstream of an object or of one output of a call, and the variables that lie upstream of it. In a
/// chain of calls, each would otherwise go through all those before it.
pub(super) type Upstreams = RefCell<FxHashMap<(Target, Option<Name>), (Pending, Vec<Name>)>>;

impl Pending {
    pub fn creation(premise: Trail) -> Pending {
        Pending { creation: Some(premise), ..Pending::default() }
    }

    pub fn of_changes(changes: &Changes) -> Pending {
        Pending { updates: changes.updated.clone(), replacements: changes.replaced.clone(), ..Pending::default() }
    }

    fn and(self, other: &Pending) -> Pending {
        let assumption = |premise: &Trail| (premise.has(Marks::ASSUMED), premise.has(Marks::BY_DEFAULT));
        Pending {
            creation: self.creation.into_iter().chain(other.creation.clone()).min_by_key(assumption),
            updates: self.updates.join(&other.updates),
            replacements: self.replacements.join(&other.replacements),
            growth: self.growth.join(&other.growth),
        }
    }

    /// What waiting for these does to the results of a data source. A source that is meant to read what it waits for
    /// is taken to really change under `meant`.
    fn deferral(&self, step: Step, meant: &Trail) -> Trail {
        let unknown =
            |premise: &Trail| Trail::origin(Marks::UNKNOWN, step.site, step.event.clone()).join(&premise.hop(&step));
        let all: Trail = [&self.updates, &self.growth, &self.replacements].into_iter().collect();
        let later = all.recast(Marks::CHANGES, Marks::TURNS_UNKNOWN | Marks::NEEDLESSLY_UNKNOWN).hop(&step).join(meant);
        self.creation.as_ref().map(unknown).unwrap_or_default().join(&later)
    }
}

impl<T: std::borrow::Borrow<Pending>> FromIterator<T> for Pending {
    fn from_iter<I: IntoIterator<Item = T>>(all: I) -> Pending {
        all.into_iter().fold(Pending::default(), |so_far, next| so_far.and(next.borrow()))
    }
}

impl Evaluator<'_> {
    /// Has [`Marks::UNKNOWN`] if the create plan defers the data source, or the update plan's marks.
    pub(super) fn waits_of(&self, index: usize, address: &Name) -> Trail {
        let module = self.module();
        let (name, declaration) = module.resources.get_index(index).expect("the index is of this module");
        let depends_on = declaration.attribute("depends_on");
        let mut trails = vec![self.instance.inputs.waits.clone()];
        let mut seen = FxHashSet::default();
        let references = references_in_declaration(module, declaration);
        for reference in &references {
            let listed = depends_on
                .filter(|list| list.source.id == reference.expr.source.id && list.span.contains(reference.expr.span));
            let (pending, is_same_kind) = match reference.target {
                Target::Resource(other) if other != index && seen.insert((other, listed.is_some())) => {
                    (self.pending_of_target(reference), module.resources.keys()[other].kind == name.kind)
                }
                Target::Resource(_) => continue,
                _ if listed.is_some() => (self.pending_of_target(reference), false),
                _ => continue,
            };
            let (reason, site) =
                listed.map_or((Wait::Reference, reference.expr.site()), |list| (Wait::DependsOn, list.site()));
            // A lookup of the very thing that is managed reads what is set on it.
            let edits = if is_same_kind { pending.updates.clone() } else { Trail::EMPTY };
            let meant = pending.replacements.join(&without_retagging(&edits));
            trails.push(pending.deferral(self.wait_step(reason, site, address, reference), &meant));
        }
        trails.extend(self.inherited_waits(&references, &mut FxHashSet::default()));
        if declaration.has_conditions() {
            let indirect: Vec<Reference> =
                references.into_iter().filter(|it| it.target != Target::Resource(index)).collect();
            let event = Event::Waits { reason: Wait::Condition, holder: address.clone(), target: Name::default() };
            let site = declaration.lifecycle_blocks().next().unwrap_or(declaration.block()).site();
            let pending = self.upstream(&indirect);
            trails.push(pending.deferral(Step { site, event }, &pending.replacements));
        }
        surest(trails)
    }

    /// What the `depends_on` of a module call, and of those around it, does to the data sources inside.
    pub(super) fn waits_of_call(&self, index: usize) -> Trail {
        let mut trails = vec![self.instance.inputs.waits.clone()];
        trails.extend(self.own_waits_of_call(index, &mut FxHashSet::from_iter([index])));
        surest(trails)
    }

    fn own_waits_of_call(&self, index: usize, seen: &mut FxHashSet<usize>) -> Vec<Trail> {
        let (declaration, address) = (&self.module().calls[index], self.instance.node.call_address(index));
        let mut trails = Vec::new();
        if let Some(list) = declaration.attribute("depends_on") {
            trails.extend(references_in(self.module(), list.expr()).iter().map(|reference| {
                let step = self.wait_step(Wait::ModuleDependsOn, list.site(), &address, reference);
                self.upstream(std::slice::from_ref(reference)).deferral(step, &Trail::EMPTY)
            }));
        }
        if let Some(repetition) = declaration.attribute("count").or(declaration.attribute("for_each")) {
            trails.extend(self.inherited_waits(&references_in(self.module(), repetition.expr()), seen));
        }
        trails
    }

    /// Whatever names a module call as a whole, and not one of its outputs, takes on that call's `depends_on`.
    fn inherited_waits(&self, references: &[Reference], seen: &mut FxHashSet<usize>) -> Vec<Trail> {
        let mut trails = Vec::new();
        for reference in references.iter().filter(|reference| reference.static_attribute().is_none()) {
            if let Target::Call(index) = reference.target
                && seen.insert(index)
            {
                trails.extend(self.own_waits_of_call(index, seen));
            }
        }
        trails
    }

    fn wait_step(&self, reason: Wait, site: Site, holder: &Name, reference: &Reference) -> Step {
        let target = self.module().name_of(reference.target).into();
        Step { site, event: Event::Waits { reason, holder: holder.clone(), target } }
    }

    /// For a data source itself, a resource counts alone. Anything else counts with all that is upstream of it.
    fn pending_of_target(&self, reference: &Reference) -> Pending {
        match reference.target {
            Target::Resource(index) => self.resource(index).map(|plan| plan.pending.clone()).unwrap_or_default(),
            _ => self.upstream(std::slice::from_ref(reference)),
        }
    }

    pub(super) fn upstream(&self, references: &[Reference]) -> Pending {
        let (own, variables) = self.upstream_within(references);
        let passed = self.instance.inputs.upstream.iter().filter(|(name, _)| variables.contains(name));
        passed.map(|(_, pending)| pending).chain([&own, &self.instance.inputs.enclosing]).collect()
    }

    /// What is pending upstream in this module and below it, and the variables where the search left it.
    fn upstream_within(&self, start: &[Reference]) -> (Pending, Vec<Name>) {
        let module = self.module();
        let (mut pending, mut variables) = (Pending::default(), Vec::new());
        let mut seen = FxHashSet::default();
        let mut queue = start.to_vec();
        let key_of = |reference: &Reference| {
            let output = reference.static_attribute().filter(|_| matches!(reference.target, Target::Call(_)));
            (reference.target, output.map(|word| word.text.clone()))
        };
        // False if something on the way is still being evaluated.
        let mut is_whole = true;
        while let Some(reference) = queue.pop() {
            let key = key_of(&reference);
            if !seen.insert(key.clone()) {
                continue;
            }
            if let Some((known, its_variables)) = self.upstreams.borrow().get(&key) {
                pending = pending.and(known);
                variables.extend(its_variables.iter().cloned());
                continue;
            }
            match reference.target {
                Target::Variable(index) => variables.push(module.variables.keys()[index].clone()),
                Target::Local(index) => queue.extend(references_in(module, module.locals[index].attribute().expr())),
                Target::Resource(index) => {
                    if module.resources.keys()[index].mode == Mode::Managed {
                        match self.resource(index) {
                            Some(plan) => pending = pending.and(&plan.pending),
                            None => is_whole = false,
                        }
                    }
                    queue.extend(references_in_declaration(module, &module.resources[index]));
                }
                Target::Call(index) => {
                    let Some(call) = self.call(index) else {
                        is_whole = false;
                        continue;
                    };
                    let (inside, inputs) = self.upstream_of_call(call, key.1.as_ref());
                    pending = pending.and(&inside);
                    let counts = |name: &Name| {
                        inputs.as_ref().is_none_or(|inputs| inputs.contains(name) || crate::is_meta_argument(name))
                    };
                    let declaration = &module.calls[index];
                    let settings = declaration.attributes().filter(|it| crate::is_call_setting(&it.name.text));
                    let attributes = settings.chain(declaration.inputs()).filter(|it| counts(&it.name.text));
                    queue.extend(attributes.flat_map(|attribute| references_in(module, attribute.expr())));
                }
            }
        }
        variables.sort();
        variables.dedup();
        if let ([only], true) = (start, is_whole) {
            self.upstreams.borrow_mut().insert(key_of(only), (pending.clone(), variables.clone()));
        }
        (pending, variables)
    }

    /// Of one output, with the inputs that it needs; or of the whole module, which needs them all.
    fn upstream_of_call(&self, call: &CallPlan, output: Option<&Name>) -> (Pending, Option<Vec<Name>>) {
        let Some(output) = output.filter(|_| self.instance.node.children[call.index].is_ok()) else {
            return (pending_in_call(self.instance, call, self.is_update()), None);
        };
        let (mut pending, mut inputs) = (Pending::default(), Vec::new());
        for child in call.instances.iter().filter_map(|each| each.module.as_ref()) {
            let module = &child.node.module;
            let references = module.outputs.get(output).map(|block| references_in_declaration(module, block));
            let (inside, variables) =
                Evaluator::new(self.context, child, None).upstream_within(&references.unwrap_or_default());
            pending = pending.and(&inside);
            inputs.extend(variables);
        }
        (pending, Some(inputs))
    }
}

fn pending_in_call(caller: &Instance, call: &CallPlan, is_update: bool) -> Pending {
    let of_instance = |each: &super::CallInstance| {
        let mut inside: Pending = match &each.module {
            Some(child) => {
                let below = child.calls().map(|call| pending_in_call(child, call, is_update));
                child.resources().map(|plan| plan.pending.clone()).chain(below).collect()
            }
            None if call.pending.is_some() => Pending::default(),
            None => unseen_module(caller.node.module.calls[call.index].block().site(), &call.address, is_update),
        };
        inside.creation = inside.creation.map(|premise| premise.join(&each.each.premise));
        inside
    };
    call.instances.iter().map(of_instance).chain(call.pending.clone()).collect()
}

/// A module that something waits for is all but sure to manage a resource.
fn unseen_module(site: Site, address: &Name, is_update: bool) -> Pending {
    if is_update {
        let updates = Trail::origin(Marks::CHANGES, site, Event::Change(Change::Within { address: address.clone() }));
        return Pending { updates, ..Pending::default() };
    }
    Pending::creation(assumed(site, format_smolstr!("{address}, which is not installed, creates a resource")))
}

fn without_retagging(changes: &Trail) -> Trail {
    let routes = changes.routes(Marks::CHANGES);
    let last_changes = routes.iter().filter_map(|route| {
        route
            .steps
            .iter()
            .rev()
            .find_map(|step| if let Event::Change(change) = &step.event { Some((step, change)) } else { None })
    });
    let edits = last_changes.filter(|(_, change)| !is_retagging(change));
    edits.map(|(step, _)| Trail::origin(Marks::CHANGES, step.site, step.event.clone())).collect()
}

pub(super) fn is_retagging(change: &Change) -> bool {
    match change {
        Change::Planned {
            event: PlannedEvent::Differs(name) | PlannedEvent::Unknown(name) | PlannedEvent::Drifted(name),
            ..
        } => conventions::names_for_tags().any(|tags| name.starts_with(tags)),
        _ => matches!(change, Change::Retag { .. }),
    }
}

/// One sure reason makes the assumptions of the others beside the point.
fn surest(trails: Vec<Trail>) -> Trail {
    let is_sure = trails.iter().any(|trail| trail.has(Marks::UNKNOWN) && !trail.has(Marks::ASSUMED));
    trails.into_iter().map(|trail| if is_sure { trail.without(Marks::ASSUMED) } else { trail }).collect()
}
