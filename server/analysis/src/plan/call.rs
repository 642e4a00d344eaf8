//! Plans a `module` block.

use std::sync::Arc;

use foreplan_syntax::{Attribute, Name};
use foreplan_value::{Trail, Value};

use super::arguments::Arguments;
use super::evaluator::Evaluator;
use super::instance::Inputs;
use super::reuse::RecordedReads;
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
    /// Only in a plan against a state or a saved plan: for the instances that it loses, and those that cannot be seen.
    pub(super) pending: Option<Pending>,
}

#[derive(Debug)]
pub struct CallInstance {
    pub each: Each,
    pub arguments: Vec<Argument>,
    /// None if the module cannot be seen.
    pub module: Option<Arc<Instance>>,
    /// One for each of the arguments.
    pub(super) recorded_reads: Vec<Option<RecordedReads>>,
}

impl Evaluator<'_> {
    pub(super) fn plan_call(&self, index: usize) -> CallPlan {
        let declaration = &self.module().calls[index];
        let address = self.instance.node.call_address(index);
        let is_hidden = self.context.state.is_some_and(|state| state.hides(&address));
        let child = if is_hidden { &Err(Unseen::NotInstalled) } else { &self.instance.node.children[index] };
        if matches!(child, Err(Unseen::TooDeep)) {
            let (depth, calls) = (limits::MODULE_DEPTH, limits::MODULE_CALLS);
            let reason =
                format!("it calls itself, lies more than {depth} modules deep, or is past {calls} module calls");
            self.notice(declaration.block().site(), reason);
        }
        let (repetition, instances) =
            self.repeat_with_saved_keys(declaration, &address, || self.saved_keys_of_call(index));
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
        let name = self.context.state.map(|_| Name::from(self.module().name_of(crate::Target::Call(index))));
        let mut pending =
            name.as_ref().map(|name| vec![self.expanded((name, declaration), repetition.as_ref(), instances.iter())]);
        let providers = child
            .as_ref()
            .ok()
            .filter(|child| name.is_some() || child.reads_providers && !instances.is_empty())
            .map(|child| self.providers_for(index, child));
        let wanted_outputs = child.as_ref().ok().and_then(|child| self.wanted_outputs_of(index, &child.module));
        let (earlier_call, is_written_alike) = self.earlier_call(index).unzip();
        // Where there is no earlier plan, an instance takes what it can from the one before it.
        let mut previous: Option<Arc<Instance>> = None;
        let instance = |(position, each): (usize, Each)| {
            let earlier = earlier_call.and_then(|call| call.instances.get(position));
            let alike = earlier.filter(|it| is_written_alike == Some(true) && it.each.binds_as(&each));
            let argument = |(index, input)| {
                let reused = alike.and_then(|it| self.reused_argument(it, index));
                let is_reused = reused.is_some();
                (reused.unwrap_or_else(|| self.recorded(|| self.argument(input, &each.bindings))), is_reused)
            };
            let ((arguments, recorded_reads), reused): ((Vec<_>, _), Vec<_>) =
                self.in_instance(&each, || inputs().enumerate().map(argument).unzip());
            let module = child.as_ref().ok().map(|child| {
                let inputs = Inputs {
                    arguments: Arguments::of_call(&arguments, &reused, alike),
                    waits: waits.clone(),
                    upstream: upstream.clone(),
                    enclosing: enclosing.clone(),
                    address: name.iter().flat_map(|name| self.address_with(name, &each, repetition.as_ref())).collect(),
                    saved_module: self.saved_call(index, &each.key),
                    providers: providers.clone().unwrap_or_default(),
                    wanted_outputs: wanted_outputs.clone(),
                };
                let model = earlier.and_then(|it| it.module.as_deref()).or(previous.as_deref());
                let module = self.context.instantiate(child, inputs, model);
                previous = self.context.shares_objects().then(|| module.clone());
                self.reader.depend_on(&module.dependencies);
                module
            });
            CallInstance { each, arguments, module, recorded_reads }
        };
        let instances: Vec<CallInstance> = instances.into_iter().enumerate().map(instance).collect();

        let mut outputs_of = |it: &CallInstance| match (&it.module, self.context.state.zip(name.as_ref())) {
            (Some(module), _) => module.outputs.clone(),
            (None, None) => Value::unseen(),
            (None, Some((state, name))) => {
                let address = self.address_with(name, &it.each, repetition.as_ref());
                let planned = state.unseen_module(&address, declaration, &it.each, self.call_config(index, it));
                pending
                    .iter_mut()
                    .filter(|_| !planned.cause.is_empty())
                    .for_each(|all| all.push(Pending::creation(planned.cause.clone())));
                match planned.object {
                    Some(object) => self.made_from(Value::unseen(), object),
                    None => Value::unseen().with(&planned.cause),
                }
            }
        };
        let outputs = instances.iter().map(|it| (&it.each, outputs_of(it))).collect();
        let value = self.gathered(repetition.as_ref(), &address, outputs);
        let saved = child.is_err().then(|| self.saved_pending_of_call(index, &address)).flatten();
        CallPlan { index, address, repetition, instances, value, pending: pending.map(Pending::from_iter).or(saved) }
    }
}
