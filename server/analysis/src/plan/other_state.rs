//! Gives a data source that reads a state the outputs of the root that writes it.

use std::sync::Arc;

use foreplan_syntax::Name;
use foreplan_value::{AtPlan, Event, Marks, Opaque, Trail, Type, Value, ValueAssumption};

use super::context::Context;
use super::data::Read;
use super::evaluator::Evaluator;
use super::instance::Inputs;
use super::{Config, Instance, Phase, ResourceInstance};
use crate::remote_state::{NONSENSITIVE_VALUES, stored_outputs};
use crate::{Match, Module, ModuleNode, Producer, Reader, Root, StateAddress, StateRead, Table};

/// The marks that say how sure a value is.
const CERTAINTY: Marks = Marks::ASSUMED.union(Marks::DEFAULT).union(Marks::BY_DEFAULT).union(Marks::OTHER_STATE);

#[derive(Debug)]
pub(super) struct FollowedState {
    read: StateRead,
    /// The value of each attribute that holds the outputs. Empty without a producer.
    attributes: Table<Name, Value>,
}

/// A data source that reads a state, in one instance of its module.
#[derive(Debug, Clone)]
pub struct StateReader {
    pub module: Arc<Module>,
    /// In the module's table of resources.
    pub index: usize,
    pub read: StateRead,
}

impl Evaluator<'_> {
    /// None for any other block. A comparison does not follow states, because it assumes that no other root changes.
    pub(super) fn follow_state(&self, index: usize, config: &Config) -> Option<Arc<FollowedState>> {
        let (context, module) = (self.context, self.module());
        let is_followed = context.state.is_none() && !context.is_validation && !context.is_called;
        let is_followed = is_followed && self.saved_plan().is_none();
        let states = context.root.other_states.as_ref().filter(|_| is_followed)?;
        let (name, _) = module.resources.get_index(index).filter(|(name, _)| name.reads_state())?;
        let argument = |name: &str| config.argument(name).map(|argument| argument.value.clone());
        let (address, trail) = StateAddress::read_by(module, index, Some(context.root), argument);
        let read = states.read(&self.reader, address);
        // The result depends on the files of another root.
        if read.producer.is_some() || read.address.local_folder().is_some() {
            self.recorder.rule_out_reuse();
        }
        let mut attributes = Table::default();
        if let Some((producer, strength)) = read.producer.as_ref().filter(|_| !config.damaged) {
            let stored = stored_outputs(&self.reader, &producer.folder, states);
            let trail = trail.only(CERTAINTY).join(&self.assumption_about(index, producer, *strength));
            for attribute in name.state_output_attributes() {
                let listed = stored
                    .listed
                    .iter()
                    .filter(|(_, (_, is_sensitive))| !is_sensitive || *attribute != NONSENSITIVE_VALUES);
                let listed = listed.map(|(name, (value, _))| (name.clone(), value.clone())).collect();
                let outputs = with_defaults(listed, stored.is_complete, argument("defaults"));
                attributes.insert(Name::new_static(attribute), outputs.with(&trail));
            }
        }
        Some(Arc::new(FollowedState { read, attributes }))
    }

    fn assumption_about(&self, index: usize, producer: &Producer, strength: Match) -> Trail {
        let (name, declaration) = self.module().resources.get_index(index).expect("the index is of this module");
        let folder = match self.context.root.name_of(&producer.folder).as_str() {
            "." => "the root module in the current folder".to_owned(),
            folder => format!("the root module `{folder}`"),
        };
        let clause = match strength {
            Match::Exact => format!("the state of {folder} matches its current configuration"),
            _ => format!("`{name}` reads the state of {folder}, which matches its current configuration"),
        };
        let event = Event::Assumed(ValueAssumption::Stated(clause.into()));
        Trail::origin(Marks::OTHER_STATE, declaration.block().site(), event)
    }

    /// Evaluates only the data sources that read a state, and the calls that lead to one.
    fn plan_state_readers(&self) {
        let has_readers = |node: &&ModuleNode| node.module.state_readers().next().is_some();
        self.module().state_readers().for_each(|index| _ = self.resource(index));
        for (index, child) in self.instance.node.children.iter().enumerate() {
            if child.as_ref().is_ok_and(|child| child.all().iter().any(has_readers)) {
                self.call(index);
            }
        }
    }
}

/// A default applies if the state lacks the output, and a state does not keep an output that is null.
fn with_defaults(mut outputs: Table<Name, Value>, mut is_complete: bool, defaults: Option<Value>) -> Value {
    let any_value = || Value::opaque(Type::Dynamic, AtPlan::Known);
    let entries = defaults.map_or(Some(Vec::new()), |defaults| defaults.entries());
    is_complete &= entries.is_some();
    for (name, default) in entries.unwrap_or_default() {
        match outputs.get(&name) {
            Some(value) if !value.is_opaque() => {}
            // The state may also be older than the configuration, and still have the output.
            _ => _ = outputs.insert(name, any_value().with(&default.deep_trail().only(Marks::HIDDEN))),
        }
    }
    let listed = Value::object(outputs.into_iter().collect());
    if is_complete { listed } else { with_unlisted(listed) }
}

fn with_unlisted(seen: Value) -> Value {
    Value::partly(Opaque { ty: Type::Dynamic, at_plan: AtPlan::Known, seen: Some(seen), typical: None, text: None })
}

impl ResourceInstance {
    /// Puts the outputs of the producer into the object of a data source that is read during the plan.
    pub(super) fn with_state_outputs(&self, object: Value) -> Value {
        let (Some(state), Some(Read::AtPlan(_))) = (&self.other_state, &self.read) else { return object };
        let partly = object.as_opaque();
        let listed = partly.map_or(Some(&object), |opaque| opaque.seen.as_ref()).and_then(Value::as_mapping);
        let Some(listed) = listed.filter(|_| !state.attributes.is_empty()) else { return object };
        let mut members: Table<Name, Value> = listed.entries().iter().cloned().collect();
        for (name, outputs) in &state.attributes {
            // Arguments that do not select the state, such as credentials, say nothing about the outputs.
            let trail = members.get(name).map(|old| old.trail.without(CERTAINTY)).unwrap_or_default();
            members.insert(name.clone(), outputs.clone().with(&trail));
        }
        let members = Value::object(members.into_iter().collect());
        if partly.is_some() { with_unlisted(members) } else { members }.with(&object.trail)
    }
}

impl Root {
    /// The object of the outputs when all resources exist. Only what the outputs need is evaluated.
    pub(crate) fn outputs_once_applied(&self, reader: &Reader) -> Value {
        self.evaluate_part(reader, Phase::Update, |evaluator| evaluator.outputs())
    }

    /// Each instance of a data source that reads a state.
    pub fn state_readers(&self, reader: &Reader) -> Vec<StateReader> {
        self.evaluate_part(reader, Phase::Create, |evaluator| {
            evaluator.plan_state_readers();
            let (mut found, mut pending) = (Vec::new(), vec![evaluator.instance]);
            let mut seen = rustc_hash::FxHashSet::default();
            while let Some(instance) = pending.pop() {
                pending.extend(instance.children().filter(|it| seen.insert(Arc::as_ptr(it))).map(|it| &**it));
                for plan in instance.resources() {
                    for state in plan.instances.iter().filter_map(|it| it.other_state.as_ref()) {
                        let (module, read) = (instance.node.module.clone(), state.read.clone());
                        found.push(StateReader { module, index: plan.index, read });
                    }
                }
            }
            found
        })
    }

    fn evaluate_part<T>(&self, reader: &Reader, phase: Phase, part: impl FnOnce(&Evaluator) -> T) -> T {
        let context = Context::new(reader.store, self, phase, None);
        let instance = Instance::new(self.tree.clone(), Inputs::default(), 0);
        let evaluator = Evaluator::new(&context, &instance, None);
        let result = part(&evaluator);
        reader.depend_on(&evaluator.reader.dependencies());
        result
    }
}
