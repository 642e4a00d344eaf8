//! Plans a module with a mark on each input, to find the places where each input is used.

use std::sync::Arc;

use foreplan_schemas::{Mode, conventions};
use foreplan_syntax::Name;
use foreplan_value::{AtPlan, Event, Marks, Site, Step, Trail, Type, Value, Wait};
use rustc_hash::{FxHashMap, FxHashSet};

use super::sample::{Filling, Layout, Leaf};
use super::usage::Usage;
use super::{Clause, Contract, Input, InputVerdict};
use crate::plan::{Call, Called, Sink};
use crate::{Instance, Module, ModuleNode, Plan, Reader, Root, Target, resource_kind};

/// A module, planned far enough to answer for any of its inputs.
pub struct ContractAnalysis<'a> {
    pub(super) called: Called<'a>,
    pub(super) module: &'a Module,
    /// One for each variable.
    pub(super) layouts: Vec<Layout>,
    /// One for each variable, and then one for `depends_on`.
    pub(super) reaches: Vec<Reach>,
    /// The index of each variable, by its block.
    indices: FxHashMap<Site, usize>,
    /// With a sample for every input, and with every input opaque.
    plans: Vec<Plan>,
}

/// Where a value may be needed.
#[derive(Default, Clone)]
pub(super) struct Reach {
    pub blocks: Vec<Target>,
    /// The other variables that have a say there.
    pub guards: Vec<usize>,
}

/// What is known only after apply.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Subject {
    Variable(usize),
    DependsOn,
}

impl<'a> ContractAnalysis<'a> {
    /// `node` is any module under the root, which gives the versions.
    pub fn of(reader: &'a Reader<'a>, root: &'a Arc<Root>, node: &'a Arc<ModuleNode>) -> ContractAnalysis<'a> {
        let (module, usages) = (&*node.module, Usage::of(node));
        let layout = |(index, name): (usize, &Name)| {
            let default = module.variable(index).and_then(|variable| variable.default.as_ref());
            Layout::of(name, &module.variable_type(name), &usages[index], default)
        };
        let mut analysis = ContractAnalysis {
            called: Called::new(reader, root, node),
            module,
            layouts: module.variables.keys().enumerate().map(layout).collect(),
            reaches: vec![Reach::default(); module.variables.len() + 1],
            indices: module.variables.values().map(|variable| variable.block().site()).zip(0..).collect(),
            plans: Vec::new(),
        };
        analysis.mark(|analysis, index| analysis.usual(index));
        let opaque = analysis
            .mark(|_, index| Value::opaque(module.variable_type(&module.variables.keys()[index]), AtPlan::Known));
        let sampled = analysis.mark(|analysis, index| {
            let mark = |leaf: &Leaf| analysis.origin(index, &leaf.path, Marks::TURNS_UNKNOWN);
            analysis.layouts[index].filled(&|leaf, number| leaf.sample(Filling::ON, number).with(&mark(leaf)))
        });
        analysis.plans = vec![sampled, opaque];
        for Reach { blocks, guards } in &mut analysis.reaches {
            blocks.sort();
            blocks.dedup();
            guards.sort();
            guards.dedup();
        }
        analysis
    }

    pub fn contract(&self) -> Contract {
        Contract { inputs: (0..self.layouts.len()).map(|it| self.input(it)).collect(), depends_on: self.depends_on() }
    }

    /// By the index of the variable.
    pub fn input(&self, index: usize) -> Input {
        let whole = self.judge(Subject::Variable(index), self.unknown_whole(index));
        let leaves = match &self.layouts[index] {
            // What works with all unknown works with less.
            _ if whole.verdict == InputVerdict::Works => whole.clone(),
            Layout::Leaf(_) => whole.clone(),
            _ => self.judge(Subject::Variable(index), self.unknown_leaves(index, |_| true)),
        };
        Input { name: self.module.variables.keys()[index].clone(), whole, leaves }
    }

    pub fn depends_on(&self) -> Clause {
        self.judge(Subject::DependsOn, Value::unseen())
    }

    /// For each variable that callers would fill from a resource, wholly or in part: its index, and the verdict when
    /// just those parts are unknown.
    pub fn identifiers(&self) -> Vec<(usize, Clause)> {
        let mut passed_on = FxHashMap::default();
        identifiers_in(&self.sampled_plan().instance, &mut passed_on);
        // A bare `id` inside an object is as likely a label that the caller makes up.
        let is_named_so = |leaf: &Leaf| leaf.name != "id" && conventions::comes_from_resource(&leaf.name);
        let is_late = |leaf: &Leaf| {
            leaf.ty == Type::String
                && !conventions::is_known_early(&leaf.name)
                && passed_on.get(&leaf.path).copied().unwrap_or_else(|| is_named_so(leaf))
        };
        let late = (0..self.layouts.len()).filter(|index| self.layouts[*index].leaves().into_iter().any(is_late));
        late.map(|index| (index, self.judge(Subject::Variable(index), self.unknown_leaves(index, is_late)))).collect()
    }

    /// The plan with a sample for every input. If the `depends_on` of a call would make a value in it unknown, the
    /// value has [`Marks::TURNS_UNKNOWN`] from an [`Event::Waits`].
    pub fn sampled_plan(&self) -> &Plan {
        &self.plans[0]
    }

    /// The plan with every input opaque, which has an instance of each block that any input could give one.
    pub fn opaque_plan(&self) -> &Plan {
        &self.plans[1]
    }

    /// The default, or a sample for a variable that has none.
    pub(super) fn usual(&self, index: usize) -> Value {
        self.default(index).cloned().unwrap_or_else(|| self.layouts[index].sample(Filling::ON))
    }

    pub(super) fn default(&self, index: usize) -> Option<&Value> {
        self.module.variable(index)?.default.as_ref()
    }

    pub(super) fn unknown_whole(&self, index: usize) -> Value {
        let path = format!("var.{}", self.module.variables.keys()[index]);
        Value::unknown(Type::Dynamic).with(&self.origin(index, &path, Marks::UNKNOWN))
    }

    pub(super) fn unknown_leaves(&self, index: usize, is_unknown: impl Fn(&Leaf) -> bool) -> Value {
        self.layouts[index].filled(&|leaf, number| match is_unknown(leaf) {
            true => Value::unknown(leaf.ty.clone()).with(&self.origin(index, &leaf.path, Marks::UNKNOWN)),
            false => leaf.sample(Filling::ON, number),
        })
    }

    pub(super) fn origin(&self, index: usize, path: &str, marks: Marks) -> Trail {
        let event = Event::Computed { address: path.into(), attribute: Name::default() };
        Trail::origin(marks, self.module.variables[index].block().site(), event)
    }

    /// It is in no file, so that a trail starts at the data source.
    pub(super) fn waits(&self, marks: Marks) -> Trail {
        let file = self.module.sources.first().map_or(foreplan_value::FileId(0), |source| source.id);
        let event = Event::Waits { reason: Wait::ModuleDependsOn, holder: Name::default(), target: Name::default() };
        Trail::origin(marks, Site { file, node: Default::default() }, event)
    }

    pub(super) fn subject_of(&self, origin: &Step) -> Option<Subject> {
        match &origin.event {
            Event::Computed { .. } => self.indices.get(&origin.site).copied().map(Subject::Variable),
            Event::Waits { holder, .. } if holder.is_empty() => Some(Subject::DependsOn),
            _ => None,
        }
    }

    /// The inputs whose marks are on a trail.
    pub(super) fn subjects_in(&self, trail: &Trail) -> impl Iterator<Item = Subject> {
        trail.steps(Marks::TURNS_UNKNOWN).into_iter().filter_map(|step| self.subject_of(step))
    }

    pub(super) fn slot_of(&self, subject: Subject) -> usize {
        if let Subject::Variable(index) = subject { index } else { self.layouts.len() }
    }

    pub(super) fn marked(&self, index: usize, value: Value) -> Value {
        let path = format!("var.{}", self.module.variables.keys()[index]);
        value.with(&self.origin(index, &path, Marks::TURNS_UNKNOWN))
    }

    fn mark(&mut self, value: impl Fn(&Self, usize) -> Value) -> Plan {
        let values = (0..self.layouts.len()).map(|index| Some(self.marked(index, value(self, index)))).collect();
        let (plan, sinks) = self.called.plan(&Call { values, waits: self.waits(Marks::TURNS_UNKNOWN) });
        let mut seen = FxHashSet::default();
        for Sink { top, trail, calls, by, .. } in sinks {
            let around: Trail = calls.iter().map(|(_, trail)| trail).collect();
            if !seen.insert((top, trail.clone(), around.clone())) {
                continue;
            }
            let slots = |trail: &Trail| self.subjects_in(trail).map(|it| self.slot_of(it)).collect::<FxHashSet<_>>();
            let (reaching, around) = (slots(&trail), slots(&around));
            let guards = around.iter().chain(reaching.iter().filter(|_| by.is_some()));
            let guards: Vec<usize> = guards.copied().filter(|slot| *slot < self.layouts.len()).collect();
            for slot in reaching {
                self.reaches[slot].blocks.push(top);
                self.reaches[slot].guards.extend(guards.iter().filter(|guard| **guard != slot));
            }
        }
        plan
    }
}

/// The paths of the leaves that are passed on as they are to an argument which is named like an id. With each comes
/// whether that is another resource's. If it is the resource's own, as `topic_id` is a topic's, the caller chooses it.
fn identifiers_in(instance: &Instance, paths: &mut FxHashMap<Name, bool>) {
    for (plan, first) in instance.resources().filter_map(|plan| Some((plan, plan.instances.first()?))) {
        first.config.for_each_leaf(None, &mut |leaf| {
            let (name, value) = (&leaf.argument.name, &leaf.argument.value);
            let is_identifier = name != "id" && conventions::comes_from_resource(name);
            if !leaf.is_collection && is_identifier && !conventions::is_known_early(name) {
                let is_own = |noun| plan.mode == Mode::Managed && resource_kind(&plan.address).ends_with(noun);
                let is_another = !name.strip_suffix("_id").is_some_and(is_own);
                for path in value.items().unwrap_or_else(|| vec![value.clone()]).iter().filter_map(sampled_at) {
                    *paths.entry(path).or_insert(true) &= is_another;
                }
            }
        });
    }
    instance.children().for_each(|child| identifiers_in(child, paths));
}

/// The path of the leaf whose sample a value is.
fn sampled_at(value: &Value) -> Option<Name> {
    let text = value.as_str()?;
    value.trail.steps(Marks::TURNS_UNKNOWN).into_iter().find_map(|step| match &step.event {
        Event::Computed { address, .. } => Some(address.clone()).filter(|path| super::sample::is_sample_of(path, text)),
        _ => None,
    })
}
