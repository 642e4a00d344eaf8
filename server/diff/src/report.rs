//! Turns the planned actions of one root into changes, each with its location and its trail.

use foreplan_analysis::{AddressStep, EDITED, Location, relative_path};
use foreplan_rules::{Note, explain};
use foreplan_schemas::changes::holds_data;
use foreplan_value::{Event, Step, Trail};
use rustc_hash::FxHashSet;

use crate::address::{block_at, is_call, is_determined, type_of, without_keys, written};
use crate::arguments::Difference;
use crate::details::Describer;
use crate::predictor::{Observations, PlannedBlock, ResourceChange, UNAVAILABLE_MODULE, UNDETERMINED_KEYS};
use crate::removed_blocks::RemovedBlocks;
use crate::secrets::ChangedSecrets;
use crate::state::Object;
use crate::{ComparedPlan, Comparison, Diff, InstanceChange, PlanAction, repair};

struct ChangeBuilder<'a> {
    comparison: &'a Comparison<'a>,
    planned: &'a ComparedPlan<'a>,
    observed: &'a Observations,
    removed: RemovedBlocks,
    describer: Describer<'a>,
}

pub(crate) fn of(comparison: &Comparison, planned: &ComparedPlan) -> Diff {
    let (observed, root) = (&*planned.predictor.observed.borrow(), planned.plan.root.folder());
    let secrets = ChangedSecrets::among(observed.resources.iter().flat_map(|resource| &resource.differences));
    let describer = Describer { comparison, planned, secrets };
    let report = ChangeBuilder { comparison, planned, observed, removed: RemovedBlocks::default(), describer };
    let mut changes: Vec<InstanceChange> =
        orphans(planned, observed).filter_map(|object| report.of_orphan(object)).collect();
    changes.extend(observed.resources.iter().filter_map(|resource| report.of_resource(resource)));
    changes.sort_by(|left, right| (&left.address, left.action).cmp(&(&right.address, right.action)));
    // Several instances may share one address if their keys cannot be determined.
    changes.dedup_by(|later, first| (&later.address, later.action) == (&first.address, first.action));

    let with_renames = repair::may_help(planned, observed).then(|| root.to_owned()).into_iter().collect();
    Diff::merged(vec![Diff {
        changes,
        uncompared: crate::uncompared::of(comparison, planned, observed),
        plans: 1,
        with_renames,
        ..Diff::default()
    }])
}

/// The objects in the state that the head has no instance for.
pub(crate) fn orphans<'a>(planned: &'a ComparedPlan, observed: &'a Observations) -> impl Iterator<Item = &'a Object> {
    let kept: FxHashSet<usize> = observed.resources.iter().filter_map(|resource| resource.object).collect();
    let is_unlisted = |address: &[AddressStep]| {
        blocks_along(observed, address).any(|block| block.keys.is_none())
            || unavailable_call_around(planned, observed, address).is_some()
    };
    let objects = planned.predictor.state.objects.iter().enumerate();
    objects.filter(move |(index, it)| !kept.contains(index) && !is_unlisted(&it.address)).map(|(_, object)| object)
}

/// Returns the call instance that contains an address, if the head declares it and its module is not available.
pub(crate) fn unavailable_call_around<'a>(
    planned: &ComparedPlan,
    observed: &Observations,
    address: &'a [AddressStep],
) -> Option<&'a [AddressStep]> {
    let is_declared =
        |(block, (_, key)): &(&PlannedBlock, &AddressStep)| block.keys.as_ref().is_some_and(|it| it.contains(key));
    let depth = blocks_along(observed, address).zip(address).take_while(is_declared).count();
    let call = Some(&address[..depth]).filter(|call| depth < address.len() && call.last().is_some_and(is_call))?;
    crate::moves::module_at(&planned.plan.root.tree, call).is_none().then_some(call)
}

/// The blocks of the head that lead to an address, as far as it has them.
fn blocks_along<'a>(observed: &'a Observations, address: &[AddressStep]) -> impl Iterator<Item = &'a PlannedBlock> {
    (0..address.len()).map_while(move |depth| observed.blocks.get(&block_at(address, depth)))
}

impl ChangeBuilder<'_> {
    fn change(
        &self,
        address: &[AddressStep],
        action: PlanAction,
        (location, trail): (Location, Vec<Note>),
    ) -> InstanceChange {
        let own = self.observed.blocks.get(&block_at(address, address.len() - 1));
        InstanceChange {
            root: self.planned.plan.root.folder().into(),
            environment: self.planned.environment.map(String::from),
            address: written(address),
            block: without_keys(address),
            action,
            uncertainty: None,
            from: None,
            arguments: Vec::new(),
            details: Vec::new(),
            location,
            trail,
            is_cascade: false,
            lacks_schema: false,
            creates_first: false,
            collision: None,
            is_protected: own.is_some_and(|block| block.is_protected),
            holds_data: holds_data(type_of(address)),
        }
    }

    fn of_resource(&self, resource: &ResourceChange) -> Option<InstanceChange> {
        let predictor = self.planned.predictor;
        let from = resource
            .object
            .map(|index| &predictor.state.objects[index].applied_at)
            .filter(|from| **from != resource.address);
        let action = resource.action.or(from.map(|_| PlanAction::Move))?;
        let header = self.comparison.head.store().locate(resource.header)?;
        let mover =
            resource.object.and_then(|index| predictor.movers.get(&index)).filter(|_| action == PlanAction::Move);
        let (location, mut trail) =
            self.cause_trail(&resource.cause).unwrap_or_else(|| (mover.unwrap_or(&header).clone(), Vec::new()));
        trail.pop_if(|_| matches!(action, PlanAction::Replace | PlanAction::Update) && resource.object.is_some());
        let site = resource.differences.first().and_then(|first| first.site).filter(|_| !resource.is_triggered);
        let sink = site.and_then(|site| self.comparison.head.store().locate(site)).unwrap_or(header);
        trail.push(Note { message: ending(resource, action), location: sink.first_line() });

        let decides = |it: &&Difference| {
            action != PlanAction::Replace || it.replaces && (it.uncertainty.is_none() || resource.uncertainty.is_some())
        };
        let mut arguments: Vec<String> =
            resource.differences.iter().filter(decides).map(|it| it.argument.to_string()).collect();
        arguments.sort();
        arguments.dedup();
        let is_other = |step: &&Step| {
            matches!(
                step.event,
                Event::Replaced { .. } | Event::Recomputed { .. } | Event::Computed { .. } | Event::Waits { .. }
            )
        };
        Some(InstanceChange {
            uncertainty: resource.uncertainty.clone(),
            from: from.map(|from| written(from)),
            arguments,
            details: resource.differences.iter().flat_map(|it| self.describer.describe(it)).collect(),
            is_cascade: resource.is_triggered
                || resource.cause.each_route(EDITED).next().is_some_and(|it| it.steps.iter().any(is_other)),
            lacks_schema: action == PlanAction::Replace
                && !resource.is_triggered
                && resource.differences.iter().any(|it| it.lacks_schema),
            creates_first: resource.creates_first && action == PlanAction::Replace,
            collision: resource.collision,
            ..self.change(&resource.address, action, (location, trail))
        })
    }

    fn of_orphan(&self, object: &Object) -> Option<InstanceChange> {
        let (predictor, address) = (self.planned.predictor, &object.address[..]);
        let blocks: Vec<&PlannedBlock> = blocks_along(self.observed, address).collect();
        let lacks = |(block, (_, key)): &(&&PlannedBlock, &AddressStep)| {
            block.keys.as_ref().is_some_and(|keys| !keys.contains(key))
        };
        let losing = blocks.iter().zip(address).find(lacks).map(|(block, _)| *block);
        let forgetter = predictor.refactorings.forgets(address).filter(|_| losing.is_none());
        let action = if forgetter.is_some() { PlanAction::Forget } else { PlanAction::Delete };
        let note = |location: Location, message: String| (location.clone(), vec![Note { message, location }]);
        let cause_trail = match (forgetter, losing.and_then(|block| self.cause_trail(&block.cause))) {
            (Some(header), _) => note(
                header.clone(),
                format!("this block removes {} from the state without destroying it", written(address)),
            ),
            (None, Some((location, mut trail))) => {
                let last = trail.pop_if(|_| true).map_or(location.clone(), |note| note.location);
                trail.push(Note {
                    message: format!("{} is no longer one of this block's instances", written(address)),
                    location: last,
                });
                (location, trail)
            }
            (None, None) => {
                let depth = if object.applied_at == address { blocks.len() } else { usize::MAX }
                    .min(object.applied_at.len() - 1);
                let header = predictor.state.blocks.get(&block_at(&object.applied_at, depth))?;
                let gone = without_keys(&object.applied_at[..=depth]);
                note(
                    self.removed.place_of(self.comparison.head, &header.header),
                    format!("{gone} is no longer declared"),
                )
            }
        };
        let may_stay = losing.and_then(|block| block.keys.as_ref()).is_some_and(|keys| !keys.iter().all(is_determined));
        let uncertainty = match address.last() {
            _ if may_stay || !address.iter().all(|(_, key)| is_determined(key)) => Some(UNDETERMINED_KEYS),
            Some(last) if is_call(last) => Some(UNAVAILABLE_MODULE),
            _ => None,
        };
        let from = (object.applied_at != address).then(|| written(&object.applied_at));
        Some(InstanceChange {
            uncertainty: uncertainty.map(String::from),
            from,
            ..self.change(address, action, cause_trail)
        })
    }

    /// Returns the edited line, and the notes that lead from it to the resource.
    fn cause_trail(&self, cause: &Trail) -> Option<(Location, Vec<Note>)> {
        let (store, root) = (self.comparison.head.store(), &self.planned.plan.root);
        let route = cause.each_route(EDITED).next()?;
        let origin = route.origin();
        let edited = self.comparison.edits.place_of(origin.site).cloned();
        let message = match &origin.event {
            Event::Change(foreplan_value::Change::File(path)) => {
                format!("{} changed", relative_path(root.folder(), path))
            }
            _ if edited.is_some() => "this line changed".into(),
            _ => "this value differs from the base revision".into(),
        };
        // A template has no places of its own.
        let location = edited
            .or_else(|| route.steps.iter().find_map(|step| store.locate(step.site)).map(|place| place.first_line()))?;
        let steps: Vec<&Step> = route.steps[1..]
            .iter()
            .copied()
            .filter(|it| !matches!(it.event, Event::Lost(_) | Event::Undecided))
            .collect();
        let notes =
            explain(store, &steps).into_iter().map(|note| Note { location: note.location.first_line(), ..note });
        let trail: Vec<Note> = [Note { message, location: location.clone() }].into_iter().chain(notes).collect();
        // A difference inside a downloaded module is caused by its version, or by an input that the call omits.
        let own = trail.iter().map(|note| &note.location).find(|place| root.owns(place.path()));
        Some((own.unwrap_or(&location).as_written(), trail))
    }
}

fn ending(resource: &ResourceChange, action: PlanAction) -> String {
    let (address, is_certain) = (written(&resource.address), resource.uncertainty.is_none());
    let verb = |verb: &str| if is_certain { format!("{verb}s") } else { format!("may {verb}") };
    match (action, resource.differences.first()) {
        (PlanAction::Replace, _) if resource.is_triggered => {
            format!("`replace_triggered_by` {} {address}", verb("replace"))
        }
        (PlanAction::Replace | PlanAction::Update, Some(first)) => {
            let state = if first.is_unknown { " is not known until apply, which" } else { "" };
            format!("`{}`{state} {} {address}", first.path, verb(action.name()))
        }
        (PlanAction::Move, _) => format!("{address} is the new address of the existing resource"),
        (PlanAction::Update, None) => format!("{address} is imported"),
        _ => format!("{address} is new"),
    }
}
