//! What a rule sees of a root, and how it reports.

use std::cell::{Cell, OnceCell, RefCell};
use std::sync::Arc;

use foreplan_analysis::{Location, Plan, Reader, Root, Source, Store};
use foreplan_syntax::Name;
use foreplan_value::Site;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::prediction::Prediction;
use crate::story::Narrator;
use crate::suppression::{Suppression, suppressions_in};
use crate::survey::Survey;
use crate::upheavals::Upheavals;
use crate::{Finding, Fix, Rule, Severity};

pub struct Context<'a> {
    pub reader: &'a Reader<'a>,
    pub root: &'a Root,
    pub create: Survey<'a>,
    pub update: Survey<'a>,
    upheavals: OnceCell<Upheavals>,
    wants_fixes: bool,
    running: Cell<&'static str>,
    /// Each with whether a finding has needed it.
    suppressions: Vec<(Suppression, Cell<bool>)>,
    found: RefCell<Found>,
}

/// The findings of the rule that is running.
#[derive(Default)]
struct Found {
    /// None stands for one that a graver one has replaced.
    findings: Vec<Option<Finding>>,
    /// For each cause and severity, the index of the finding and its victims.
    predictions: FxHashMap<(Site, Severity), (usize, FxHashSet<Name>)>,
}

impl<'a> Context<'a> {
    pub fn new(reader: &'a Reader<'a>, create: &'a Plan, update: &'a Plan, wants_fixes: bool) -> Self {
        let nodes = create.root.tree.all();
        let mut seen = FxHashSet::default();
        let sources = nodes
            .iter()
            .filter(|node| node.is_owned() && seen.insert(&node.module.folder))
            .flat_map(|node| &node.module.sources);
        Context {
            upheavals: OnceCell::new(),
            wants_fixes,
            running: Cell::new(""),
            suppressions: sources
                .flat_map(suppressions_in)
                .map(|suppression| (suppression, Cell::new(false)))
                .collect(),
            reader,
            root: &create.root,
            create: Survey::of(create),
            update: Survey::of(update),
            found: RefCell::default(),
        }
    }

    pub fn run(&self, rule: &Rule) -> Vec<Finding> {
        self.running.set(rule.id);
        (rule.check)(self);
        self.found.take().findings.into_iter().flatten().map(|finding| Finding { rule: rule.id, ..finding }).collect()
    }

    pub fn into_suppressions(self) -> impl Iterator<Item = (Suppression, bool)> + use<> {
        self.suppressions.into_iter().map(|(suppression, is_used)| (suppression, is_used.get()))
    }

    fn is_suppressed(&self, places: impl FnOnce() -> Vec<Location>) -> bool {
        let rule = self.running.get();
        if !self.suppressions.iter().any(|(it, _)| it.rule.as_deref() == Some(rule))
            || !crate::rules::can_be_suppressed(rule)
        {
            return false;
        }
        let places = places();
        let covering = self.suppressions.iter().filter(|(it, _)| places.iter().any(|place| it.covers(rule, place)));
        covering.map(|(_, is_used)| is_used.set(true)).count() > 0
    }

    pub fn upheavals(&self) -> &Upheavals {
        self.upheavals.get_or_init(|| Upheavals::of(&self.create, &self.update))
    }

    pub fn store(&self) -> &'a Store {
        self.reader.store
    }

    pub fn source(&self, site: Site) -> Option<Arc<Source>> {
        self.store().source(site.file)
    }

    pub fn narrator(&self) -> Narrator<'a> {
        Narrator { store: self.store(), root: self.root.folder() }
    }

    /// Reports a finding that predicts no outcome.
    pub fn remark(&self, severity: Severity, location: Location, message: String) {
        if self.is_suppressed(|| vec![location.clone()]) {
            return;
        }
        let finding = Finding::plain("", severity, self.root.folder().into(), location, message);
        self.found.borrow_mut().findings.push(Some(finding));
    }

    /// A second victim of a cause joins the finding of the first. Hints are kept apart, so that no warning claims a
    /// victim that is only suspected, and so are warnings from errors.
    pub fn predict(&self, prediction: Prediction, fixes: impl FnOnce() -> Vec<Fix>) {
        if self.is_suppressed(|| prediction.places(self)) {
            return;
        }
        let (cause, severity, address) = (prediction.cause(), prediction.severity(), prediction.address.clone());
        let Found { findings, predictions } = &mut *self.found.borrow_mut();
        for other in [Severity::Error, Severity::Warning, Severity::Hint] {
            match predictions.get(&(cause, other)).filter(|(_, victims)| victims.contains(&address)) {
                Some(_) if other >= severity => return,
                Some((index, victims)) if victims.len() == 1 => {
                    findings[*index] = None;
                    predictions.remove(&(cause, other));
                }
                _ => {}
            }
        }
        if let Some((index, victims)) = predictions.get_mut(&(cause, severity))
            && let Some(first) = &mut findings[*index]
        {
            first.also.push(address.to_string());
            victims.insert(address);
            let end = prediction.location(self);
            return first.ends.extend(end.filter(|end| *end != first.location && !first.ends.contains(end)));
        }
        let fixes = if self.wants_fixes { fixes() } else { Vec::new() };
        if let Some(finding) = prediction.into_finding(self, fixes) {
            predictions.insert((cause, severity), (findings.len(), FxHashSet::from_iter([address])));
            findings.push(Some(finding));
        }
    }
}
