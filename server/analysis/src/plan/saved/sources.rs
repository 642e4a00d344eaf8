//! Finds the variable, local value or data source that a changed value comes from.
//!
//! A plan has the old value of an argument, but not the old values of what it is made from. So the texts are compared.

use std::borrow::Cow;
use std::cell::RefCell;

use foreplan_value::{CauseId, Kind, Marks, Step, Trail, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{CHANGED, origin};
use crate::plan::evaluator::Evaluator;

/// The members of a larger value are not searched.
const MAX_SEARCHED_SIZE: usize = 2000;

#[derive(Default)]
pub(in crate::plan) struct Sources {
    /// The latest value of each. The instances of a module are evaluated one after another.
    values: RefCell<FxHashMap<Step, Value>>,
    /// The sources that may have changed, because an argument that is made from them has.
    pub suspects: RefCell<FxHashSet<CauseId>>,
}

impl Evaluator<'_> {
    /// In a saved plan, marks a value as a possible source of changes.
    pub(in crate::plan) fn as_source(&self, value: Value, step: impl FnOnce() -> Step) -> Value {
        if self.saved_plan().is_none() {
            return value;
        }
        let step = step();
        self.context.sources.values.borrow_mut().insert(step.clone(), value.clone());
        value.with(&origin(Marks::SOURCE, step))
    }
}

impl Sources {
    /// The start of a trail, if exactly one source has supplied text that the old value lacks.
    pub fn of_change(&self, value: &Value, old: &str) -> Option<Trail> {
        let (trail, values, new) = (value.deep_trail(), self.values.borrow(), texts_in(value).join("\n"));
        let mut supplying: Vec<(CauseId, &Step, &Value)> = Vec::new();
        for route in trail.each_route(Marks::SOURCE) {
            let Some((step, source)) = values.get_key_value(route.origin()) else { continue };
            let texts = texts_in(source);
            if texts.is_empty() || texts.iter().any(|text| !old.contains(&**text)) {
                self.suspects.borrow_mut().insert(route.cause);
            }
            if texts.iter().any(|text| new.contains(&**text) && !old.contains(&**text)) {
                supplying.push((route.cause, step, source));
            }
        }
        // A local value that only passes on another source is not the cause.
        let passes_on = |source: &Value| {
            let inner = source.deep_trail().causes(Marks::SOURCE);
            supplying.iter().any(|(cause, ..)| inner.contains(cause))
        };
        let mut first = supplying.iter().filter(|(.., source)| !passes_on(source));
        let (_, step, _) = first.next().filter(|_| first.next().is_none())?;
        Some(origin(CHANGED, (*step).clone()))
    }
}

fn texts_in(value: &Value) -> Vec<Cow<'_, str>> {
    match &value.kind {
        _ if value.size() > MAX_SEARCHED_SIZE => Vec::new(),
        Kind::String(text) => Vec::from_iter((!text.is_empty()).then(|| text.as_str().into())),
        Kind::Bool(_) | Kind::Number(_) => vec![Value::from(value.kind.clone()).to_string().into()],
        Kind::Sequence(sequence) => sequence.items().iter().flat_map(texts_in).collect(),
        Kind::Mapping(mapping) => mapping.entries().iter().flat_map(|(_, member)| texts_in(member)).collect(),
        Kind::Unknown(_) => Vec::from_iter(value.text_shape().map(|_| value.text_with_holes().into())),
        Kind::Null(_) | Kind::Opaque(_) => Vec::new(),
    }
}
