//! What a rule sees of a root, and how it reports.

use std::cell::{Cell, OnceCell, RefCell};
use std::sync::Arc;

use foreplan_analysis::{Location, Plan, Reader, Root, Source, Store};
use foreplan_value::Site;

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
    running: Cell<&'static str>,
    /// Each with whether a finding has needed it.
    suppressions: Vec<(Suppression, Cell<bool>)>,
    /// Those of the rule that is running, each with its cause if it is a prediction.
    findings: RefCell<Vec<(Option<Site>, Finding)>>,
}

impl<'a> Context<'a> {
    pub fn new(reader: &'a Reader<'a>, create: &'a Plan, update: &'a Plan) -> Self {
        let nodes = create.root.tree.all();
        let mut seen = rustc_hash::FxHashSet::default();
        let sources = nodes
            .iter()
            .filter(|node| node.is_owned() && seen.insert(&node.module.folder))
            .flat_map(|node| &node.module.sources);
        Context {
            upheavals: OnceCell::new(),
            running: Cell::new(""),
            suppressions: sources
                .flat_map(suppressions_in)
                .map(|suppression| (suppression, Cell::new(false)))
                .collect(),
            reader,
            root: &create.root,
            create: Survey::of(create),
            update: Survey::of(update),
            findings: RefCell::default(),
        }
    }

    pub fn run(&self, rule: &Rule) -> Vec<Finding> {
        self.running.set(rule.id);
        (rule.check)(self);
        self.findings.take().into_iter().map(|(_, finding)| Finding { rule: rule.id, ..finding }).collect()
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
        self.findings.borrow_mut().push((None, finding));
    }

    /// A second victim of a cause joins the finding of the first. Hints are kept apart, so that no warning claims a
    /// victim that is only suspected, and so are warnings from errors.
    pub fn predict(&self, prediction: Prediction, fixes: impl FnOnce() -> Vec<Fix>) {
        if self.is_suppressed(|| prediction.places(self)) {
            return;
        }
        let (cause, severity) = (Some(prediction.cause()), prediction.severity());
        let address = prediction.address.to_string();
        let mut findings = self.findings.borrow_mut();
        let mut related = findings.iter().filter(|(other, _)| *other == cause).map(|(_, finding)| finding);
        if related.any(|finding| finding.severity >= severity && finding.victims().any(|victim| *victim == address)) {
            return;
        }
        findings.retain(|(other, finding)| *other != cause || !finding.victims().eq([&address]));
        if let Some((_, first)) =
            findings.iter_mut().find(|(other, finding)| *other == cause && finding.severity == severity)
        {
            first.also.push(address);
            first
                .ends
                .extend(prediction.location(self).filter(|end| *end != first.location && !first.ends.contains(end)));
            return;
        }
        findings.extend(prediction.into_finding(self, fixes()).map(|finding| (cause, finding)));
    }
}
