//! The settings in which a plan evaluates an expression: each instance of its module and block, each turn of a loop.

use std::path::Path;
use std::sync::Arc;

use foreplan_analysis::{Each, Instance, Key, Plan, ResourceName, ResourcePlan, relative};
use foreplan_rules::{Binder, Surroundings};
use foreplan_syntax::{Block, Expr, Name};
use foreplan_value::{Error, Marks, Sight, Type, Value};
use rustc_hash::FxHashSet;

use crate::Document;

/// A hover is a sample past this many frames in one module instance.
pub const MAX_FRAMES: usize = 64;

type Bindings = Vec<(Name, Value)>;

/// The document's module as one caller evaluates it.
pub struct Use<'p> {
    pub plan: &'p Plan,
    pub instance: &'p Instance,
    /// The root's folder and the module's address.
    pub name: String,
}

#[derive(Clone)]
pub struct Frame {
    pub bindings: Bindings,
    /// Such as `["a"]`: the instance of the block.
    pub key: String,
    /// The block or the loop has no instance, so that this frame only stands for one that it could have.
    pub is_idle: bool,
}

impl<'a> Document<'a> {
    /// In the plans that were last checked.
    pub(crate) fn uses(&self) -> Vec<Use<'a>> {
        self.checker.open_plans().flat_map(|plan| self.uses_in(plan)).collect()
    }

    pub(crate) fn uses_in<'p>(&self, plan: &'p Plan) -> Vec<Use<'p>> {
        let root = plan.root.folder();
        let holds_all =
            |top: &&Path| self.folders.first().into_iter().chain(self.folders.last()).all(|it| it.starts_with(top));
        let top = root.ancestors().find(holds_all).unwrap_or(root);
        let folder = if top == root { Name::default() } else { relative(top, root) };
        let (mut uses, mut seen) = (Vec::new(), FxHashSet::default());
        let mut pending = vec![(&*plan.instance, String::new())];
        while let Some((instance, address)) = pending.pop() {
            let module = &instance.node.module;
            if module.folder == self.module.folder {
                let name = match (folder.as_str(), address.trim_start_matches('.')) {
                    ("", "") => "the root".into(),
                    ("", only) | (only, "") => only.into(),
                    (folder, address) => format!("{folder}: {address}"),
                };
                uses.push(Use { plan, instance, name });
                continue;
            }
            let first = pending.len();
            for call in instance.calls() {
                for (each, child) in call.instances.iter().filter_map(|it| Some((&it.each, it.module.as_ref()?))) {
                    if seen.insert(Arc::as_ptr(child)) {
                        let name = &module.calls.keys()[call.index];
                        pending.push((child, format!("{address}.module.{name}{}", key_of(each))));
                    }
                }
            }
            pending[first..].reverse();
        }
        uses
    }

    pub(crate) fn evaluate(&self, used: &Use, frame: &Frame, expr: &Expr) -> Result<Value, Error> {
        used.plan.evaluate(&self.checker.store().reader(), used.instance, expr, self.source.id, &frame.bindings)
    }

    /// Never empty.
    pub(crate) fn frames(&self, used: &Use, around: &Surroundings) -> Vec<Frame> {
        let mut frames = block_frames(used, around);
        for binder in &around.binders {
            let turns = frames.iter().flat_map(|frame| self.turns(used, frame, *binder));
            frames = turns.take(MAX_FRAMES).collect();
        }
        frames
    }

    fn turns(&self, used: &Use, frame: &Frame, binder: Binder) -> Vec<Frame> {
        let collection = binder.collection().and_then(|expr| self.evaluate(used, frame, expr).ok());
        let collection = collection.unwrap_or_else(Value::unseen);
        let turn = |(key, value): (Value, Value)| {
            let values = match binder {
                Binder::Dynamic(_) => vec![pair(key, value)],
                Binder::Loop(head, _) => head.key_name.iter().map(|_| key.clone()).chain([value]).collect(),
            };
            let mut frame = frame.clone();
            frame.bindings.extend(binder.names().map(|word| word.text).zip(values));
            frame
        };
        let passes = |frame: &Frame| match binder {
            Binder::Loop(_, Some(filter)) => {
                !self.evaluate(used, frame, filter).is_ok_and(|it| it.as_bool() == Some(false))
            }
            _ => true,
        };
        let turns: Vec<Frame> = members(&collection).into_iter().map(turn).filter(passes).take(MAX_FRAMES).collect();
        if turns.is_empty() { vec![Frame { is_idle: true, ..turn(stand_in(&collection)) }] } else { turns }
    }
}

impl<'p> Use<'p> {
    pub fn resource(&self, block: &Block) -> Option<&'p ResourcePlan> {
        self.instance.resource(self.instance.node.module.resources.get_index_of(&ResourceName::of(block)?)?)
    }
}

fn block_frames(used: &Use, around: &Surroundings) -> Vec<Frame> {
    let plain = Frame { bindings: Vec::new(), key: String::new(), is_idle: false };
    let decides = |name: &str| matches!((around.blocks.len(), name), (1, "count" | "for_each") | (2, "enabled"));
    let top = around.blocks.first().filter(|_| !around.attribute.is_some_and(|it| decides(&it.name.text)));
    let Some(top) = top else { return vec![plain] };
    let calls = &used.instance.node.module.calls;
    let is_this = |call: &&foreplan_analysis::CallPlan| top.label(0) == Some(&calls.keys()[call.index]);
    let call = used.instance.calls().filter(|_| top.kind.text == "module").find(is_this);
    let (instances, repetition): (Option<Vec<&Each>>, _) = match (used.resource(top), call) {
        (Some(plan), _) => (Some(plan.instances.iter().map(|it| &it.each).collect()), plan.repetition.as_ref()),
        (_, Some(call)) => (Some(call.instances.iter().map(|it| &it.each).collect()), call.repetition.as_ref()),
        _ => (None, None),
    };
    if let Some(instances) = instances.as_ref().filter(|instances| !instances.is_empty()) {
        let frame = |each: &&Each| Frame { bindings: each.bindings.clone(), key: key_of(each), is_idle: false };
        return instances.iter().take(MAX_FRAMES).map(frame).collect();
    }
    let (key, value) = stand_in(&repetition.map_or_else(Value::unseen, |it| it.value.clone()));
    let count = Value::object(vec![("index".into(), Value::opaque(Type::Number, Sight::Known))]);
    let bindings = vec![("each".into(), pair(key, value)), ("count".into(), count)];
    let is_idle = instances.is_some() && repetition.is_none_or(|it| it.unknown.is_none());
    vec![Frame { bindings, is_idle, ..plain }]
}

fn pair(key: Value, value: Value) -> Value {
    Value::object(vec![("key".into(), key), ("value".into(), value)])
}

fn members(collection: &Value) -> Vec<(Value, Value)> {
    match collection.as_opaque() {
        Some(opaque) => {
            let seen = opaque.seen.clone().and_then(|seen| seen.with(&collection.trail).iterate());
            seen.into_iter().flatten().chain([stand_in(collection)]).collect()
        }
        None if collection.is_unknown() => vec![stand_in(collection)],
        None => collection.iterate().unwrap_or_default(),
    }
}

/// A key and a value for the members of a collection that cannot be listed.
fn stand_in(collection: &Value) -> (Value, Value) {
    let element = collection.ty().element().cloned().unwrap_or(Type::Dynamic);
    let (key, value) = if collection.is_unknown() {
        (Value::unknown(Type::Dynamic), Value::unknown(element))
    } else {
        let typical = collection.as_opaque().and_then(|opaque| opaque.typical.clone());
        let sight = collection.as_opaque().map_or(Sight::Known, |opaque| opaque.sight);
        (Value::opaque(Type::Dynamic, sight), typical.unwrap_or_else(|| Value::opaque(element, sight)))
    };
    (key.with(&collection.trail), value.with(&collection.trail))
}

fn key_of(each: &Each) -> String {
    let is_sensitive =
        || each.bindings.iter().filter_map(|(_, it)| it.get("key")).any(|key| key.marks().contains(Marks::SENSITIVE));
    match &each.key {
        Key::None => String::new(),
        Key::Index(index) => format!("[{index}]"),
        Key::Name(name) if !is_sensitive() => format!("[{name:?}]"),
        Key::Name(_) | Key::Opaque => "[*]".into(),
    }
}
