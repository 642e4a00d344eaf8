//! Reuses individual objects from an earlier evaluation of a module instance, or from another instance of its call.
//!
//! An object is reused if its text is unchanged and everything that it read has the same value. Those values are
//! requested in their original order, which is the order that a new evaluation would use. The effect of an edit
//! therefore stops at the first value that does not change.

use std::cell::{OnceCell, RefCell};
use std::sync::Arc;

use foreplan_syntax::Name;
use foreplan_value::{Trail, Value};
use rustc_hash::FxHashMap;

use super::context::Cost;
use super::evaluator::Evaluator;
use super::{Argument, CallInstance, CallPlan, Each, Instance, ResourcePlan};
use crate::{Declaration, ProviderName, Target};

/// An object that reads more is not worth the bookkeeping.
const MAX_READS: usize = 256;

/// All that a result depends on besides its own text.
#[derive(Debug, Clone)]
pub(super) struct RecordedReads {
    reads: Arc<[Read]>,
    /// Without that of the objects that it read.
    cost: Cost,
}

/// What the object that is being evaluated has read so far.
#[derive(Default)]
struct Draft {
    reads: Vec<Read>,
    /// Of the objects that it read.
    cost: Cost,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Read {
    Value(Target),
    /// The index of a resource, and that of the only field of it that was read.
    Field(usize, usize),
    /// What the data source at this index was found to wait for.
    Waits(usize, Trail),
    /// The digest of the settings of a provider configuration.
    Provider(Box<ProviderName>, u64),
    /// Some of the files and folders that its module instance has read.
    Files,
    Workspace(Option<Name>),
}

/// No reads are recorded for a result that depends on more: a limit, a cycle or a name that is not declared.
pub(super) type Recorded<T> = (T, Option<RecordedReads>);

#[derive(Default)]
pub(super) struct Recorder {
    draft: RefCell<Option<Draft>>,
    /// Whether each object has the index that it had, so that recorded reads need no renumbering.
    has_same_indexes: OnceCell<bool>,
    /// Whether all the files that the earlier instance read are unchanged.
    has_same_files: OnceCell<bool>,
    /// For each object that was compared, whether its value is the earlier one.
    unchanged: RefCell<FxHashMap<Target, bool>>,
    /// The same for each [`Read::Field`].
    unchanged_fields: RefCell<FxHashMap<(usize, usize), bool>>,
}

impl Recorder {
    pub fn note(&self, read: Read) {
        let mut slot = self.draft.borrow_mut();
        match &mut *slot {
            Some(draft) if draft.reads.len() == MAX_READS => *slot = None,
            Some(draft) if !draft.reads.contains(&read) => draft.reads.push(read),
            _ => {}
        }
    }

    pub fn rule_out_reuse(&self) {
        self.draft.take();
    }
}

impl Each {
    pub(super) fn binds_as(&self, other: &Each) -> bool {
        self.bindings.iter().zip(&other.bindings).all(|((_, own), (_, other))| own.is_identical(other))
    }
}

impl<'a> Evaluator<'a> {
    pub(super) fn recorded<T>(&self, compute: impl FnOnce() -> T) -> Recorded<T> {
        let before = self.context.cost();
        self.recorder.draft.replace(Some(Draft::default()));
        let (result, after) = (compute(), self.context.cost());
        let draft = self.recorder.draft.take().filter(|_| after.is_within_limits());
        (result, draft.map(|draft| RecordedReads { reads: draft.reads.into(), cost: after - before - draft.cost }))
    }

    /// Evaluates another object, whose reads and cost are not those of the one that is being recorded.
    pub(super) fn apart<T>(&self, compute: impl FnOnce() -> T) -> T {
        let (outer, before) = (self.recorder.draft.take(), self.context.cost());
        let result = compute();
        let cost = self.context.cost() - before;
        self.recorder.draft.replace(outer.map(|outer| Draft { cost: outer.cost + cost, ..outer }));
        result
    }

    /// A root's variables are given from outside, so they are always evaluated.
    pub(super) fn reused_variable(&self, index: usize) -> Option<Value> {
        let earlier =
            self.earlier.filter(|earlier| !earlier.node.address.is_empty() && earlier.failures.lock().is_empty())?;
        let (name, declaration) = self.module().variables.get_index(index)?;
        let (old_index, _, old) = earlier.node.module.variables.get_full(name)?;
        let value = earlier.variables[old_index].get().filter(|_| declaration.is_written_as(old))?;
        let (new_inputs, old_inputs) = (&self.instance.inputs, &earlier.inputs);
        let is_given_alike = || match (new_inputs.argument(name), old_inputs.argument(name)) {
            (Some(new), Some(old)) => new.site == old.site && new.value.is_identical(&old.value),
            (new, old) => new.is_none() && old.is_none(),
        };
        (Arc::ptr_eq(&new_inputs.arguments, &old_inputs.arguments) || is_given_alike()).then(|| value.clone())
    }

    pub(super) fn reused_local(&self, index: usize) -> Option<Recorded<Value>> {
        let (earlier, (name, local)) = (self.earlier?, self.module().locals.get_index(index)?);
        let (old_index, _, old) = earlier.node.module.locals.get_full(name)?;
        self.still_valid(earlier.locals[old_index].get().filter(|_| local.is_written_as(old))?)
    }

    pub(super) fn reused_output(&self, index: usize) -> Option<Recorded<Value>> {
        let (earlier, (name, output)) = (self.earlier?, self.module().outputs.get_index(index)?);
        let (old_index, _, old) = earlier.node.module.outputs.get_full(name)?;
        self.still_valid(earlier.each_output[old_index].get().filter(|_| output.is_written_as(old))?)
    }

    pub(super) fn reused_resource(&self, index: usize) -> Option<Recorded<Arc<ResourcePlan>>> {
        let (earlier, module) = (self.earlier?, self.module());
        let (old_module, (name, new)) = (&*earlier.node.module, module.resources.get_index(index)?);
        let is_alike = |(old_index, _, old): &(usize, _, &Declaration)| {
            new.is_written_as(old) && module.provider_sources()[index] == old_module.provider_sources()[*old_index]
        };
        let old_index = match std::ptr::eq(module, old_module) {
            true => index,
            false => old_module.resources.get_full(name).filter(is_alike)?.0,
        };
        let (plan, recorded) = self.still_valid(earlier.resources[old_index].get()?)?;
        // A block that comes or goes moves those after it in the table.
        Some((
            if index == old_index { plan } else { ResourcePlan { index, ..ResourcePlan::clone(&plan) }.into() },
            recorded,
        ))
    }

    /// The earlier plan of a call, and whether the call is written as it was.
    pub(super) fn earlier_call(&self, index: usize) -> Option<(&'a CallPlan, bool)> {
        let (earlier, (name, declaration)) = (self.earlier?, self.module().calls.get_index(index)?);
        let (old_index, _, old) = earlier.node.module.calls.get_full(name)?;
        Some((earlier.calls[old_index].get()?, declaration.is_written_as(old)))
    }

    /// `earlier` must be written as this call is, and bind `each` and `count` alike.
    pub(super) fn reused_argument(&self, earlier: &CallInstance, index: usize) -> Option<Recorded<Argument>> {
        let recorded = self.confirmed(earlier.recorded_reads[index].as_ref()?)?;
        Some((earlier.arguments[index].clone(), Some(recorded)))
    }

    fn still_valid<T: Clone>(&self, (result, recorded): &Recorded<T>) -> Option<Recorded<T>> {
        let recorded = self.confirmed(recorded.as_ref()?)?;
        Some((result.clone(), Some(recorded)))
    }

    /// Earlier reads, renumbered for this instance, if everything that was read is unchanged.
    fn confirmed(&self, recorded: &RecordedReads) -> Option<RecordedReads> {
        let earlier = self.earlier?;
        let (module, old_module) = (self.module(), &*earlier.node.module);
        let has_same_indexes = *self.recorder.has_same_indexes.get_or_init(|| module.has_objects_of(old_module));
        let confirm = |read: &Read| match read {
            Read::Value(old) => {
                let target = if has_same_indexes { *old } else { module.counterpart(old_module, *old)? };
                self.is_unchanged(target, earlier, *old)?.then_some(Read::Value(target))
            }
            Read::Field(old, field) => {
                let index = if has_same_indexes {
                    *old
                } else {
                    module.resources.get_index_of(&old_module.resources.keys()[*old])?
                };
                self.has_same_field(index, earlier.resource(*old)?, *field)?.then_some(Read::Field(index, *field))
            }
            Read::Waits(index, waits) => {
                let address = &earlier.resource(*index)?.address;
                let index = module.resources.get_index_of(&old_module.resources.keys()[*index])?;
                (self.waits_of(index, address) == *waits).then(|| Read::Waits(index, waits.clone()))
            }
            Read::Files => {
                let has_same_files = self.recorder.has_same_files.get_or_init(|| {
                    let is_current = self.context.store.is_current(&earlier.dependencies);
                    is_current.then(|| self.reader.depend_on(&earlier.dependencies)).is_some()
                });
                has_same_files.then_some(Read::Files)
            }
            Read::Workspace(old) => (old.as_ref() == self.context.workspace).then(|| read.clone()),
            Read::Provider(name, old) => {
                (super::provider_settings::digest(&self.provider_settings(name)) == *old).then(|| read.clone())
            }
        };
        let mut reads = recorded.reads.iter().map(confirm);
        let reads = match has_same_indexes {
            true => reads.all(|read| read.is_some()).then(|| recorded.reads.clone())?,
            false => reads.collect::<Option<_>>()?,
        };
        (self.context.cost() + recorded.cost).is_within_limits().then(|| {
            self.context.pay(recorded.cost);
            RecordedReads { reads, cost: recorded.cost }
        })
    }

    fn has_same_field(&self, index: usize, old: &ResourcePlan, field: usize) -> Option<bool> {
        let new = self.resource(index)?;
        if std::ptr::eq(new, old) {
            return Some(true);
        } else if let Some(known) = self.recorder.unchanged_fields.borrow().get(&(index, field)) {
            return Some(*known);
        }
        // The accesses that led to the field depend on how the block is repeated.
        let [repeats, repeated] = [new, old].map(|plan| plan.repetition.as_ref().map(|it| it.by));
        let is_unchanged = std::ptr::eq(new.shape()?, old.shape()?)
            && repeats == repeated
            && old.values.narrowed_to(field)?.is_identical(&self.narrowed_to(new, field));
        self.recorder.unchanged_fields.borrow_mut().insert((index, field), is_unchanged);
        Some(is_unchanged)
    }

    fn is_unchanged(&self, target: Target, earlier: &Instance, old: Target) -> Option<bool> {
        if let Some(known) = self.recorder.unchanged.borrow().get(&target) {
            return Some(*known);
        }
        let is_unchanged = self.planned_value(target)?.is_identical(earlier.value_of(old)?);
        self.recorder.unchanged.borrow_mut().insert(target, is_unchanged);
        Some(is_unchanged)
    }
}
