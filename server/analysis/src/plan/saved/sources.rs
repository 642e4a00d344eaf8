//! Finds the variable, local value or data source that a changed value comes from.
//!
//! A plan has the old value of an argument, but not the old values of what it is made from. So the texts are compared.

use std::borrow::Cow;
use std::cell::RefCell;

use foreplan_value::{CauseId, Kind, Marks, Step, Trail, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{CHANGED, origin};
use crate::Plan;
use crate::plan::evaluator::Evaluator;

/// The members of a larger value are not searched.
const MAX_SEARCHED_SIZE: usize = 2000;

#[derive(Default)]
pub(in crate::plan) struct Sources {
    /// The latest value of each. The instances of a module are evaluated one after another.
    values: RefCell<FxHashMap<Step, Value>>,
    pub changed: RefCell<ChangedSources>,
}

/// What the changed arguments of a whole plan show about their sources.
#[derive(Debug, Default)]
pub(in crate::plan) struct ChangedSources {
    /// They may have changed, because an argument that is made from them has.
    pub suspects: FxHashSet<CauseId>,
    /// Their new text appears in an argument.
    proven: FxHashSet<Step>,
    /// The suspects behind each changed argument or source whose own text does not show them, as with a hash. The innermost is first.
    undecided: FxHashMap<Step, Vec<Step>>,
}

impl Plan {
    /// For the start of a route: a source behind it that another argument shows to have changed. If there
    /// is none, the sources that may have.
    pub fn source_behind(&self, argument: &Step) -> Result<&Step, &[Step]> {
        let ChangedSources { proven, undecided, .. } = &self.changed_sources;
        let suspects = undecided.get(argument).map_or(&[][..], Vec::as_slice);
        suspects.iter().find(|source| proven.contains(source)).ok_or(suspects)
    }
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
    /// Starts a trail at each source that has supplied text which the old value lacks, or else at the argument.
    pub fn of_change(&self, value: &Value, old: &str, argument: Step) -> Trail {
        let (changed, mut suspects) = (&mut *self.changed.borrow_mut(), Vec::new());
        let (trail, values, new) = (value.deep_trail(), self.values.borrow(), texts_in(value).join("\n"));
        let mut supplying: Vec<(CauseId, &Step, &Value)> = Vec::new();
        for route in trail.each_route(Marks::SOURCE) {
            let Some((step, source)) = values.get_key_value(route.origin()) else { continue };
            let texts = texts_in(source);
            if texts.is_empty() || texts.iter().any(|text| !old.contains(&**text)) {
                changed.suspects.insert(route.cause);
                suspects.push((route.cause, step));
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
        let first: Vec<_> = supplying.iter().filter(|(.., source)| !passes_on(source)).collect();
        let mut start = |step: &Step, value: &Value| {
            let inner = value.deep_trail().causes(Marks::SOURCE);
            let behind = suspects.iter().filter(|(cause, _)| inner.contains(cause)).map(|(_, it)| (*it).clone());
            changed.undecided.insert(step.clone(), behind.collect());
            origin(CHANGED, step.clone())
        };
        let trail = match first.is_empty() {
            true => start(&argument, value),
            false => first.iter().map(|(_, step, source)| start(step, source)).collect(),
        };
        changed.proven.extend(first.iter().map(|(_, step, _)| (*step).clone()));
        trail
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
