//! Plans a module on its own, with the arguments and the `depends_on` of a simulated caller.

use std::sync::Arc;

use foreplan_syntax::Name;
use foreplan_value::{Marks, Site, Trail, Type, Value};

use super::context::Context;
use super::evaluator::Evaluator;
use super::instance::Inputs;
use super::{Argument, CallPlan, Instance, Phase, Plan, Repeat, Repetition};
use crate::{ModuleNode, Reader, Root, Target};

pub(crate) struct Called<'a> {
    reader: &'a Reader<'a>,
    root: &'a Arc<Root>,
    node: &'a Arc<ModuleNode>,
    /// Shared by all plans, so that a module below is evaluated once for the same inputs.
    context: Context<'a>,
}

/// What the imagined caller writes.
#[derive(Clone, Default)]
pub(crate) struct Call {
    /// One for each variable. None leaves it to its default.
    pub values: Vec<Option<Value>>,
    /// What its `depends_on` does to a data source.
    pub waits: Trail,
}

/// A place that a value must not reach before it is known.
#[derive(Clone)]
pub(crate) struct Sink {
    /// The block of the module that it is, or lies below.
    pub top: Target,
    pub address: Name,
    /// None for the argument of a module that cannot be seen, which may need it or not.
    pub by: Option<Repeat>,
    pub site: Site,
    /// Of all in the value that matters there.
    pub trail: Trail,
    pub is_unknown: bool,
    pub has_instances: bool,
    /// The `module` blocks that lead to it, the outermost first, each with the trail of what gives it instances.
    pub calls: Vec<(Site, Trail)>,
}

impl<'a> Called<'a> {
    pub fn new(reader: &'a Reader<'a>, root: &'a Arc<Root>, node: &'a Arc<ModuleNode>) -> Self {
        let context = Context::new(reader.store, root, Phase::Create, None).for_a_called_module();
        Called { reader, root, node, context }
    }

    /// The whole plan, with all its sinks.
    pub fn plan(&self, call: &Call) -> (Plan, Vec<Sink>) {
        let instance = self.context.evaluate(self.instance(call), None);
        self.reader.depend_on(&instance.dependencies);
        let mut sinks = Vec::new();
        Collector { sinks: &mut sinks, waits: &call.waits, calls: Vec::new() }.module(&instance, None);
        (
            Plan {
                root: self.root.clone(),
                phase: Phase::Create,
                instance,
                changed_sources: Default::default(),
                flipped: None,
            },
            sinks,
        )
    }

    /// The sinks in and below some blocks, for which only what they need is evaluated. With them come the steps taken.
    pub fn sinks(&self, call: &Call, blocks: &[Target]) -> (Vec<Sink>, usize) {
        let (instance, mut sinks) = (self.instance(call), Vec::new());
        let evaluator = Evaluator::new(&self.context, &instance, None);
        let mut collector = Collector { sinks: &mut sinks, waits: &call.waits, calls: Vec::new() };
        for top in blocks.iter().copied() {
            match top {
                Target::Resource(index) => {
                    let module = &self.node.module;
                    let address = self.node.address_of(&module.resources.keys()[index]);
                    let (repetition, instances) = evaluator.repeat(&module.resources[index], &address);
                    collector.repetition(top, &address, repetition.as_ref(), instances.len());
                }
                Target::Call(index) => {
                    evaluator.call(index).into_iter().for_each(|it| collector.call(top, &instance, it))
                }
                Target::Variable(_) | Target::Local(_) => {}
            }
        }
        self.reader.depend_on(&evaluator.reader.dependencies());
        (sinks, self.context.steps.get())
    }

    fn instance(&self, call: &Call) -> Instance {
        self.context.start_over();
        let argument = |((name, variable), value): ((&Name, &crate::Declaration), &Option<Value>)| {
            let (name, site) = (name.clone(), variable.block().site());
            Some(Argument { name, site, value: value.clone()?, never_null: false, ignored: false })
        };
        let arguments = Arc::new(self.node.module.variables.iter().zip(&call.values).filter_map(argument).collect());
        Instance::new(self.node.clone(), Inputs { arguments, waits: call.waits.clone(), ..Inputs::default() }, 0)
    }
}

struct Collector<'a> {
    sinks: &'a mut Vec<Sink>,
    waits: &'a Trail,
    calls: Vec<(Site, Trail)>,
}

impl Collector<'_> {
    fn module(&mut self, instance: &Instance, top: Option<Target>) {
        for plan in instance.resources() {
            let top = top.unwrap_or(Target::Resource(plan.index));
            self.repetition(top, &plan.address, plan.repetition.as_ref(), plan.instances.len());
        }
        instance.calls().for_each(|call| self.call(top.unwrap_or(Target::Call(call.index)), instance, call));
    }

    fn call(&mut self, top: Target, caller: &Instance, call: &CallPlan) {
        self.repetition(top, &call.address, call.repetition.as_ref(), call.instances.len());
        let site = caller.node.module.calls[call.index].block().site();
        self.calls.push((site, call.repetition.iter().map(|it| &it.value.trail).collect()));
        let mut previous = None;
        for instance in &call.instances {
            match &instance.module {
                Some(child) if previous.replace(Arc::as_ptr(child)) == Some(Arc::as_ptr(child)) => {}
                Some(child) => self.module(child, Some(top)),
                None => {
                    let passed = instance.arguments.iter().map(|it| (it.site, it.value.deep_trail()));
                    for (site, trail) in passed.chain([(site, self.waits.clone())]) {
                        self.add(top, &call.address, None, site, trail);
                    }
                }
            }
        }
        self.calls.pop();
    }

    fn repetition(&mut self, top: Target, address: &Name, repetition: Option<&Repetition>, instances: usize) {
        let Some(Repetition { by, site, value, unknown, .. }) = repetition else { return };
        let trail = match (unknown, value.ty()) {
            (Some(unknown), _) => unknown.clone(),
            (None, Type::Set(_)) => value.deep_trail(),
            // What the plan is sure to know may still be made from an unknown, as the keys of a map are.
            (None, _) if !value.holds_unseen() => value.trail.without(Marks::UNKNOWN),
            (None, _) => value.trail.clone(),
        };
        if let Some(sink) = self.add(top, address, Some(*by), *site, trail) {
            (sink.is_unknown, sink.has_instances) = (unknown.is_some(), instances > 0);
        }
    }

    fn add(&mut self, top: Target, address: &Name, by: Option<Repeat>, site: Site, trail: Trail) -> Option<&mut Sink> {
        (by.is_some() || trail.has(Marks::UNKNOWN | Marks::TURNS_UNKNOWN)).then(|| {
            let (address, calls) = (address.clone(), self.calls.clone());
            self.sinks.push_mut(Sink { top, address, by, site, trail, is_unknown: false, has_instances: false, calls })
        })
    }
}
