//! Plans a `module` block.

use std::sync::Arc;

use foreplan_syntax::{Attribute, Name};
use foreplan_value::{Trail, Value};

use super::evaluator::Evaluator;
use super::instance::Inputs;
use super::repetition::gather;
use super::reuse::Recipe;
use super::waits::Pending;
use super::{Argument, Each, Instance, Repetition};
use crate::{At, Unseen, limits, references_in};

/// A `module` block with its instances.
#[derive(Debug)]
pub struct CallPlan {
    /// In the module's table of calls.
    pub index: usize,
    pub address: Name,
    pub repetition: Option<Repetition>,
    pub instances: Vec<CallInstance>,
    pub(super) value: Value,
}

#[derive(Debug)]
pub struct CallInstance {
    pub each: Each,
    pub arguments: Vec<Argument>,
    /// None if the module cannot be seen.
    pub module: Option<Arc<Instance>>,
    /// Of the arguments.
    pub(super) recipe: Option<Recipe>,
}

impl Evaluator<'_> {
    pub(super) fn plan_call(&self, index: usize) -> CallPlan {
        let declaration = &self.module().calls[index];
        let address = self.instance.node.call_address(index);
        let child = &self.instance.node.children[index];
        if matches!(child, Err(Unseen::TooDeep)) {
            let (depth, calls) = (limits::MODULE_DEPTH, limits::MODULE_CALLS);
            let reason =
                format!("it calls itself, lies more than {depth} modules deep, or is past {calls} module calls");
            self.notice(declaration.block().site(), reason);
        }
        let (repetition, instances) = self.repeat(declaration, &address);
        let inputs = || declaration.inputs();

        let (mut waits, mut upstream, mut enclosing) = (Trail::EMPTY, Vec::new(), Pending::default());
        if let Some(child) = child.as_ref().ok().filter(|child| child.has_data_sources && !instances.is_empty()) {
            waits = self.waits_of_call(index);
            if child.waits_on_inputs {
                let upstream_of = |input: At<Attribute>| self.upstream(&references_in(self.module(), input.expr()));
                upstream = inputs().map(|input| (input.name.text.clone(), upstream_of(input))).collect();
                enclosing =
                    declaration.repeated_over().map_or_else(|| self.instance.inputs.enclosing.clone(), upstream_of);
            }
        }
        let (earlier_call, is_written_alike) = self.earlier_call(index).unzip();
        let instance = |(position, each): (usize, Each)| {
            let earlier = earlier_call.and_then(|call| call.instances.get(position));
            let reused =
                earlier.filter(|_| is_written_alike == Some(true)).and_then(|it| self.reused_arguments(&each, it));
            let evaluate =
                || self.in_instance(&each, || inputs().map(|input| self.argument(input, &each.bindings)).collect());
            let (arguments, recipe) = reused.unwrap_or_else(|| self.recorded(evaluate));
            let module = child.as_ref().ok().map(|child| {
                let inputs = Inputs {
                    arguments: arguments.clone(),
                    waits: waits.clone(),
                    upstream: upstream.clone(),
                    enclosing: enclosing.clone(),
                };
                let module = self.context.instantiate(child, inputs, earlier.and_then(|it| it.module.as_deref()));
                self.reader.depend_on(&module.dependencies);
                module
            });
            CallInstance { each, arguments, module, recipe }
        };
        let instances: Vec<CallInstance> = instances.into_iter().enumerate().map(instance).collect();
        let outputs = instances
            .iter()
            .map(|it| (&it.each, it.module.as_ref().map_or_else(Value::unseen, |it| it.outputs.clone())));
        let value = gather(repetition.as_ref(), &address, outputs.collect());
        CallPlan { index, address, repetition, instances, value }
    }
}
