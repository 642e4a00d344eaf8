//! Finds out why a saved plan changes an instance, and marks the arguments that change.

use std::sync::Arc;

use foreplan_syntax::Name;
use foreplan_value::{Event, Kind, Marks, PlannedEvent, Site, Step, Trail, Type, Value};
use serde_json::Value as Json;

use super::{CHANGED, NOT_KNOWN, Overlay, SavedChange, origin, planned};
use crate::plan::evaluator::Evaluator;
use crate::plan::{Changes, Config, Each};
use crate::{Declaration, Key, SavedAction, SavedInstance, SavedPart, SavedPlan};

/// The marks under which an argument is planned differently from what is stored.
const DIFFERS: Marks = CHANGED.union(Marks::TURNS_UNKNOWN).union(Marks::IMPURE);

struct Marker<'a> {
    evaluator: &'a Evaluator<'a>,
    address: &'a Name,
    /// The top-level argument or block.
    field: &'a Name,
    /// The plan only undoes a change that was made outside Terraform.
    has_drifted: bool,
}

impl Evaluator<'_> {
    /// Completes the arguments of an instance from the plan.
    pub(in crate::plan) fn fill_from(
        &self,
        plan: &SavedPlan,
        saved: &SavedInstance,
        config: &mut Config,
        header: Step,
    ) {
        let unknown = |trail: Trail| match trail.has(Marks::UNKNOWN) {
            true => trail,
            false => trail.join(&origin(Marks::UNKNOWN | Marks::TURNS_UNKNOWN | Marks::PLANNED, header.clone())),
        };
        if config.holds_opaque() || saved.action != SavedAction::None {
            Overlay { plan, dialect: self.context.root.dialect, unknown: &unknown }.fill(config, saved.after());
        }
    }

    pub(in crate::plan) fn saved_change(
        &self,
        saved: &Arc<SavedInstance>,
        (declaration, address): (&Declaration, &Name),
        config: &mut Config,
        each: &Each,
    ) -> (SavedChange, Changes) {
        let header = declaration.block().site();
        let start = |event| origin(CHANGED, planned(header, address, event));
        if saved.action != SavedAction::Create
            && (saved.action != SavedAction::None || config.marks().intersects(DIFFERS | Marks::SOURCE))
        {
            self.mark_changes(saved, address, config);
        }
        let mut changes = Changes::default();
        let of_path = |path: &Vec<Json>| cause_of_path(saved, config, path, (address, header));
        let cause = match (saved.action, saved.replacement_request()) {
            (SavedAction::Create, _) if saved.before_drift().is_some() => start(PlannedEvent::DeletedOutside),
            (SavedAction::Create, _) if each.key != Key::None => start(PlannedEvent::GainsInstance),
            (SavedAction::Create, _) => start(PlannedEvent::Created),
            (SavedAction::Replace, Some(PlannedEvent::Triggered)) => {
                let triggers = self.triggers(declaration, each);
                let site = declaration.lifecycle("replace_triggered_by").map_or(header, |list| list.site());
                (changes.triggered, changes.trigger_reasons) = (triggers.fired.clone(), triggers.reasons);
                through(&triggers.fired, planned(site, address, PlannedEvent::Triggered))
            }
            (SavedAction::Replace, Some(request)) => start(request),
            (SavedAction::Replace, None) => saved.replace_paths.iter().map(of_path).collect(),
            (SavedAction::Update, _) => {
                updated_fields(saved, config).into_iter().map(|name| of_path(&vec![name.into()])).collect()
            }
            _ => return (SavedChange { instance: saved.clone(), cause: Trail::EMPTY }, changes),
        };
        let cause = if cause.is_empty() { start(PlannedEvent::Changed) } else { cause };
        match saved.action {
            SavedAction::Update => changes.updated = cause.clone(),
            _ => (changes.replaced, changes.maybe_replaced) = (cause.clone(), cause.clone()),
        }
        (SavedChange { instance: saved.clone(), cause }, changes)
    }

    fn mark_changes(&self, saved: &SavedInstance, address: &Name, config: &mut Config) {
        let parts = |name: &Name| {
            if saved.action == SavedAction::None {
                return (None, false);
            }
            let [before, after] = [saved.before(), saved.after()].map(|it| it.get(name.as_str()));
            let has_drifted = saved.before_drift().is_some_and(|it| it.get(name.as_str()).equals(after));
            ((!before.equals(after)).then_some(before), has_drifted)
        };
        for argument in &mut config.arguments {
            let (before, has_drifted) = parts(&argument.name);
            let marker = Marker { evaluator: self, address, field: &argument.name, has_drifted };
            argument.value = marker.value(&argument.value, argument.site, before.as_ref().map(std::slice::from_ref));
        }
        for block in &mut config.blocks {
            let (before, has_drifted) = parts(&block.name);
            let marker = Marker { evaluator: self, address, field: &block.name, has_drifted };
            let before = before.map(SavedPart::bodies);
            block.bodies.iter_mut().for_each(|(body, _)| marker.body(body, before.as_deref()));
        }
    }
}

impl Marker<'_> {
    /// `before` has each stored body that this one may be. It is None if the plan shows no difference.
    fn body(&self, config: &mut Config, before: Option<&[SavedPart]>) {
        let members = |name: &Name| before.map(|all| all.iter().map(|it| it.get(name.as_str())).collect::<Vec<_>>());
        for argument in &mut config.arguments {
            argument.value = self.value(&argument.value, argument.site, members(&argument.name).as_deref());
        }
        for block in &mut config.blocks {
            let before: Option<Vec<_>> =
                members(&block.name).map(|all| all.into_iter().flat_map(SavedPart::bodies).collect());
            block.bodies.iter_mut().for_each(|(body, _)| self.body(body, before.as_deref()));
        }
    }

    fn value(&self, value: &Value, site: Site, before: Option<&[SavedPart]>) -> Value {
        let differing = before.filter(|all| !value.is_null() && !all.iter().any(|it| it.may_equal(value)));
        let Some(before) = differing else { return unchanged(value) };
        // The members of a map that stay the same must not count as changed.
        if let (Some(entries), [only]) = (value.entries(), before)
            && only
                .keys()
                .is_some_and(|keys| keys.iter().all(|key| value.get(key).is_some() || only.get(key).is_null()))
        {
            let mark = |(key, member): (Name, Value)| {
                let member = self.value(&member, site, Some(&[only.get(key.as_str())]));
                (key, member)
            };
            let entries = entries.into_iter().map(mark).collect();
            return match value.ty() {
                Type::Map(element) => Value::map((*element).clone(), entries),
                _ => Value::object(entries),
            }
            .with(&value.trail.only(Marks::HIDDEN | Marks::OF_THE_WHOLE));
        }
        let step = |event| planned(site, self.address, event);
        if self.has_drifted {
            return unchanged(value).with(&origin(CHANGED, step(PlannedEvent::Drifted(self.field.clone()))));
        }
        if value.marks().contains(CHANGED) {
            return value.clone();
        }
        let old = Vec::from_iter(before.iter().map(|it| it.text())).join("\n");
        value.clone().with(&self.evaluator.context.sources.of_change(
            value,
            &old,
            step(PlannedEvent::Differs(self.field.clone())),
        ))
    }
}

/// Removes the marks of changes from the known parts of a value that the plan shows to be the same.
fn unchanged(value: &Value) -> Value {
    match value.kind {
        _ if !value.holds_unknown() => value.without_marks(CHANGED | Marks::SOURCE),
        Kind::Unknown(_) => value.clone(),
        _ => value.map_members(|_, member| unchanged(member)),
    }
}

/// The fields that an update sets. What the provider computes during the update is no reason for it.
fn updated_fields<'a>(saved: &'a SavedInstance, config: &Config) -> Vec<&'a str> {
    let (before, after) = (saved.before(), saved.after());
    let is_written = |name: &str| config.argument(name).is_some() || config.blocks_of(name).next().is_some();
    let mut names = after.keys().unwrap_or_default();
    names.retain(|name| match is_written(name) {
        true => !after.get(name).equals(before.get(name)),
        false => after.get(name).differs_from(before.get(name)),
    });
    if names.iter().any(|name| is_written(name)) {
        names.retain(|name| is_written(name));
    }
    names
}

fn cause_of_path(saved: &SavedInstance, config: &Config, path: &[Json], (address, header): (&Name, Site)) -> Trail {
    let [before, after] = [saved.before(), saved.after()].map(|it| it.at(path));
    let name = &Name::from(path.first().and_then(Json::as_str).unwrap_or_default());
    let (mut changed, mut unknown, mut first) = (Trail::EMPTY, Trail::EMPTY, None);
    config.for_each_leaf(None, &mut |leaf| {
        if !leaf.is_on(path) {
            return;
        }
        first.get_or_insert(leaf.argument.site);
        let (value, site) = (&leaf.argument.value, leaf.argument.site);
        if let Some(trail) = crate::unknowns(value, site).filter(|_| !leaf.is_collection || value.is_unknown()) {
            unknown = unknown.join(&through(&trail, planned(site, address, PlannedEvent::Unknown(name.clone()))));
        }
        let known = known_changes(value);
        if known.has(CHANGED) && !leaf.is_collection {
            changed = changed.join(&through(&known, planned(site, address, PlannedEvent::Differs(name.clone()))));
        }
    });
    if !changed.is_empty() || !unknown.is_empty() && !after.differs_from(before) {
        return changed.join(&unknown);
    }
    origin(CHANGED, planned(first.unwrap_or(header), address, saved.change_at(path))).join(&unknown)
}

/// The trails of the parts that are known.
fn known_changes(value: &Value) -> Trail {
    let mut trail = Trail::EMPTY;
    crate::for_each_part(value, CHANGED, &mut |_, part| {
        if !part.trail.has(NOT_KNOWN) {
            trail = trail.join(&part.trail);
        }
    });
    trail
}

/// Continues the causes in a trail with a step, or starts there if it has none.
fn through(trail: &Trail, step: Step) -> Trail {
    let is_own = |it: &&Step| matches!(it.event, Event::Change(_)) && it.site == step.site;
    match trail.recast(DIFFERS, CHANGED) {
        causes if causes.is_empty() => origin(CHANGED, step),
        causes if trail.each_route(DIFFERS).all(|route| route.steps.last().is_some_and(is_own)) => causes,
        causes => causes.hop(&step),
    }
}
