//! What a rule sees of a root, and how it reports.

use std::cell::RefCell;
use std::sync::Arc;

use foreplan_analysis::{Location, Plan, Reader, Root, Source, Store};
use foreplan_value::Site;

use crate::prediction::Prediction;
use crate::story::Narrator;
use crate::survey::Survey;
use crate::{Finding, Fix, Rule, Severity};

pub struct Context<'a> {
    pub reader: &'a Reader<'a>,
    pub root: &'a Root,
    pub create: Survey<'a>,
    pub update: Survey<'a>,
    /// Those of the rule that is running, each with its cause if it is a prediction.
    findings: RefCell<Vec<(Option<Site>, Finding)>>,
}

impl<'a> Context<'a> {
    pub fn new(reader: &'a Reader<'a>, create: &'a Plan, update: &'a Plan) -> Self {
        Context {
            reader,
            root: &create.root,
            create: Survey::of(create),
            update: Survey::of(update),
            findings: RefCell::default(),
        }
    }

    pub fn run(&self, rule: &Rule) -> Vec<Finding> {
        (rule.check)(self);
        self.findings.take().into_iter().map(|(_, finding)| Finding { rule: rule.id, ..finding }).collect()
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
        let finding = Finding::plain("", severity, self.root.folder().into(), location, message);
        self.findings.borrow_mut().push((None, finding));
    }

    /// A second victim of a cause joins the finding of the first. Hints are kept apart, so that no warning claims a
    /// victim that is only suspected, and so are warnings from errors.
    pub fn predict(&self, prediction: Prediction, fixes: impl FnOnce() -> Vec<Fix>) {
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
