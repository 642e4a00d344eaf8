//! The contexts in which a plan evaluates an expression: each instance of its block, and each iteration of an enclosing
//! loop.

use foreplan_syntax::{Block, Expr, Name};
use foreplan_value::{AtPlan, FileId, Marks, Type, Value};

use super::members::{count_binding, each_binding, key_and_value, listed_members, typical_member};
use super::{Each, Instance, Plan, Repetition, ResourcePlan};
use crate::{Binder, Key, ObjectName, Reader, Referent, ResourceName, Surroundings, Target};

/// Past this many in one module instance, the frames are a sample.
const MAX_FRAMES: usize = 64;

/// The values of `each`, `count` and the loop variables for one evaluation of an expression.
#[derive(Clone)]
pub struct Frame {
    pub bindings: Vec<(Name, Value)>,
    /// The instance of the block. A sensitive key is opaque.
    pub key: Key,
    /// The block or the loop has no instance, so that this frame only stands for one that it could have.
    pub is_hypothetical: bool,
}

impl Plan {
    /// The frames of an expression in one of this plan's module instances. Never empty.
    pub fn frames(&self, reader: &Reader, instance: &Instance, file: FileId, around: &Surroundings) -> Vec<Frame> {
        let evaluate = |frame: &Frame, expr: &Expr| self.evaluate(reader, instance, expr, file, &frame.bindings).ok();
        around.binders.iter().fold(instance.frames_of_block(around), |frames, binder| {
            frames.iter().flat_map(|frame| turns(frame, *binder, &evaluate)).take(MAX_FRAMES).collect()
        })
    }
}

impl Instance {
    /// The plan of a `resource`, `data` or `ephemeral` block of this module.
    pub fn resource_of(&self, block: &Block) -> Option<&ResourcePlan> {
        self.resource(self.node.module.resources.get_index_of(&ResourceName::of(block)?)?)
    }

    /// None for a block that a plan makes no instances of.
    fn instances_of(&self, block: &Block) -> Option<(Vec<&Each>, Option<&Repetition>)> {
        match self.node.module.target_of(&Referent::Object(ObjectName::of(block)?))? {
            Target::Resource(index) => self
                .resource(index)
                .map(|plan| (plan.instances.iter().map(|it| &it.each).collect(), plan.repetition.as_ref())),
            Target::Call(index) => self.calls[index]
                .get()
                .map(|plan| (plan.instances.iter().map(|it| &it.each).collect(), plan.repetition.as_ref())),
            Target::Variable(_) | Target::Local(_) => None,
        }
    }

    fn frames_of_block(&self, around: &Surroundings) -> Vec<Frame> {
        let plain = Frame { bindings: Vec::new(), key: Key::None, is_hypothetical: false };
        let decides = |name: &str| matches!((around.blocks.len(), name), (1, "count" | "for_each") | (2, "enabled"));
        let top = around.blocks.first().filter(|_| !around.attribute.is_some_and(|it| decides(&it.name.text)));
        let Some(top) = top else { return vec![plain] };
        let (instances, repetition) = self.instances_of(top).unzip();
        if let Some(instances) = instances.as_ref().filter(|instances| !instances.is_empty()) {
            let frame =
                |each: &&Each| Frame { bindings: each.bindings.clone(), key: each.shown_key(), is_hypothetical: false };
            return instances.iter().take(MAX_FRAMES).map(frame).collect();
        }
        let repetition = repetition.flatten();
        let (key, value) = stand_in(&repetition.map_or_else(Value::unseen, |it| it.value.clone()));
        let bindings = vec![each_binding(key, value), count_binding(Value::opaque(Type::Number, AtPlan::Known))];
        let is_hypothetical = instances.is_some() && repetition.is_none_or(|it| it.unknown.is_none());
        vec![Frame { bindings, is_hypothetical, ..plain }]
    }
}

impl Each {
    /// Its key, which is opaque if it is sensitive.
    pub fn shown_key(&self) -> Key {
        let mut keys = self.bindings.iter().filter_map(|(_, it)| it.get("key"));
        if keys.any(|key| key.marks().intersects(Marks::HIDDEN)) { Key::Opaque } else { self.key.clone() }
    }
}

fn turns(frame: &Frame, binder: Binder, evaluate: &dyn Fn(&Frame, &Expr) -> Option<Value>) -> Vec<Frame> {
    let collection = binder.collection().and_then(|expr| evaluate(frame, expr)).unwrap_or_else(Value::unseen);
    let turn = |(key, value): (Value, Value)| {
        let values = match binder {
            Binder::Dynamic(_) => vec![key_and_value(key, value)],
            Binder::Loop(head, _) => head.key_name.iter().map(|_| key.clone()).chain([value]).collect(),
        };
        let mut frame = frame.clone();
        frame.bindings.extend(binder.names().map(|word| word.text).zip(values));
        frame
    };
    let passes = |frame: &Frame| match binder {
        Binder::Loop(_, Some(filter)) => evaluate(frame, filter).and_then(|it| it.as_bool()) != Some(false),
        _ => true,
    };
    let unlisted = (collection.is_opaque() || collection.is_unknown()).then(|| stand_in(&collection));
    let members = listed_members(&collection).into_iter().flatten().chain(unlisted);
    let turns: Vec<Frame> = members.map(turn).filter(passes).take(MAX_FRAMES).collect();
    if turns.is_empty() { vec![Frame { is_hypothetical: true, ..turn(stand_in(&collection)) }] } else { turns }
}

/// A key and a value for the members that cannot be listed.
fn stand_in(collection: &Value) -> (Value, Value) {
    let key = match collection.as_opaque() {
        None if collection.is_unknown() => Value::unknown(Type::Dynamic),
        opaque => Value::opaque(Type::Dynamic, opaque.map_or(AtPlan::Known, |it| it.at_plan)),
    };
    (key.with(&collection.trail), typical_member(collection))
}
