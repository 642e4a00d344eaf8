//! What a rule sees of a root, and how it reports.

mod confidence;
mod disruptive_changes;
mod failures;
mod follow_ons;
mod inputs;
mod library;
mod per_module;
mod plan_index;
mod prediction;
mod rejection;
mod saved;
mod switches;
mod templates;

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeMap;
use std::sync::Arc;

use foreplan_analysis::{
    Argument, Location, ModuleNode, Plan, Reader, Root, SavedAction, SecretText, Source, Store, Validation,
};
use foreplan_syntax::Name;
use foreplan_value::{FileId, Site};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::finding::{Finding, Fix, Message, Outcome, Severity};
use crate::wording::Wording;
pub use confidence::SchemaConfidence;
use disruptive_changes::DisruptiveChanges;
pub use failures::PlanFailure;
pub use inputs::{has_variable_files, scripts_mention};
pub use library::Library;
pub use per_module::{Callee, Harm, Mistake, PerModule};
pub use plan_index::{Caller, PlanIndex, ProviderBlock, Subject, Visit};
pub use prediction::{DowngradeReason, Exposed, Prediction};
pub use rejection::Rejection;
pub use switches::{counts_in, switches_in};
use templates::InTemplate;

/// The comments by which a user turns findings off.
pub trait Suppresses {
    /// Whether one covers any of the places of a rule's finding.
    fn suppresses(&self, rule: &str, places: &dyn Fn() -> Vec<Location>) -> bool;
}

/// The two plans of one root, and where a rule reports.
pub struct Context<'a> {
    pub reader: &'a Reader<'a>,
    pub root: &'a Root,
    pub create: PlanIndex<'a>,
    pub update: PlanIndex<'a>,
    /// With this, the root is a library, and both plans are its create plan with a sample for every input.
    pub library: Option<&'a Library<'a>>,
    /// The user named a folder above the root, and not the root itself.
    pub was_found_by_search: bool,
    /// For each template that a finding points into, and whether all its text is secret.
    template_secrets: RefCell<FxHashMap<(FileId, bool), SecretText>>,
    disruptive_changes: OnceCell<DisruptiveChanges>,
    validations: OnceCell<Vec<Validation>>,
    flipped: RefCell<FxHashMap<Name, std::rc::Rc<Plan>>>,
    modules: Vec<&'a ModuleNode>,
    /// The results of each search, which several rules may share.
    mistakes: RefCell<FxHashMap<*const PerModule, per_module::ModuleMistakes>>,
    trusts_defaults: OnceCell<bool>,
    /// The least severity of a finding that gets fixes.
    fixes_from: Option<Severity>,
    running: Cell<&'static str>,
    gives_only_hints: Cell<bool>,
    suppressions: &'a dyn Suppresses,
    found: RefCell<RuleFindings>,
    /// Each message about something that the checkout does not have yet, with the first place that needs it.
    unprepared: RefCell<BTreeMap<Message, Location>>,
}

/// The findings of the rule that is running.
#[derive(Default)]
struct RuleFindings {
    /// None marks a finding that a more severe one has replaced.
    findings: Vec<Option<Finding>>,
    /// For each cause and severity, the index of the finding and the resources that it affects.
    predictions: FxHashMap<(Site, Severity), (usize, FxHashSet<Name>)>,
    /// The index of the finding about each place and what is said of it, which many instances may repeat.
    rejections: FxHashMap<(Location, Option<Location>), usize>,
}

impl<'a> Context<'a> {
    pub fn new(
        reader: &'a Reader<'a>,
        create: &'a Plan,
        update: &'a Plan,
        suppressions: &'a dyn Suppresses,
        fixes_from: Option<Severity>,
    ) -> Self {
        let (mut modules, mut seen) = (create.root.tree.all(), FxHashSet::default());
        modules.retain(|node| node.is_owned() && !node.module.is_damaged() && seen.insert(&node.module.folder));
        Context {
            disruptive_changes: OnceCell::new(),
            validations: OnceCell::new(),
            flipped: RefCell::default(),
            modules,
            mistakes: RefCell::default(),
            trusts_defaults: OnceCell::new(),
            fixes_from,
            running: Cell::new(""),
            gives_only_hints: Cell::new(false),
            suppressions,
            reader,
            root: &create.root,
            create: PlanIndex::of(create).with_actions(&[
                SavedAction::Create,
                SavedAction::Replace,
                SavedAction::Update,
            ]),
            update: PlanIndex::of(update).with_actions(&[SavedAction::Update, SavedAction::None]),
            library: None,
            was_found_by_search: false,
            template_secrets: RefCell::default(),
            found: RefCell::default(),
            unprepared: RefCell::default(),
        }
    }

    pub fn run(&self, rule: &'static str, gives_only_hints: bool, check: fn(&Context)) -> Vec<Finding> {
        self.store().unwind_if_cancelled();
        self.running.set(rule);
        self.gives_only_hints.set(gives_only_hints);
        check(self);
        self.found.take().findings.into_iter().flatten().map(|finding| Finding { rule, ..finding }).collect()
    }

    /// The settings may raise any warning, but only the hints of some rules.
    pub fn fixes_for(&self, severity: Severity, draft: impl FnOnce() -> Vec<Fix>) -> Vec<Fix> {
        let may_be_raised = || severity > Severity::Hint || self.gives_only_hints.get();
        if self.fixes_from.is_some_and(|least| severity >= least || may_be_raised()) { draft() } else { Vec::new() }
    }

    fn is_suppressed(&self, places: impl Fn() -> Vec<Location>) -> bool {
        self.suppressions.suppresses(self.running.get(), &places)
    }

    pub fn disruptive_changes(&self) -> &DisruptiveChanges {
        self.disruptive_changes.get_or_init(|| match self.is_saved() {
            true => DisruptiveChanges::default(),
            false => DisruptiveChanges::of(&self.create, &self.update),
        })
    }

    pub fn validations(&self) -> &[Validation] {
        self.validations
            .get_or_init(|| if self.is_saved() { Vec::new() } else { self.create.plan.validate(self.reader) })
    }

    /// Each of the user's own modules, once. One with a syntax error may lack anything, and is left out.
    pub fn modules(&self) -> &[&'a ModuleNode] {
        &self.modules
    }

    pub fn store(&self) -> &'a Store {
        self.reader.store
    }

    pub fn source(&self, site: Site) -> Option<Arc<Source>> {
        self.store().source(site.file)
    }

    /// The expression of an argument.
    pub fn value_of(&self, argument: &Argument) -> Option<Location> {
        let source = self.source(argument.site)?;
        let span = source.attribute_around(argument.site.node)?.1.value.span;
        Some(Location { source, span })
    }

    pub fn wording(&self) -> Wording<'a> {
        Wording { store: self.store(), root: self.root, is_saved: self.is_saved() }
    }

    /// Reports a finding that predicts no outcome.
    pub fn remark(&self, severity: Severity, location: Location, message: impl Into<Message>) {
        self.remark_with(severity, location, message, Vec::new);
    }

    pub fn remark_with(
        &self,
        severity: Severity,
        location: Location,
        message: impl Into<Message>,
        fixes: impl FnOnce() -> Vec<Fix>,
    ) {
        let finding = Finding::plain("", severity, self.root.folder().into(), location, message);
        self.add(Finding { fixes: self.fixes_for(severity, fixes), ..finding });
    }

    /// Lists a place as not checked, because it needs something that the checkout does not have yet.
    pub fn leave_unprepared(&self, location: &Location, message: Message) {
        let mut parts = self.unprepared.borrow_mut();
        let first = parts.entry(message).or_insert_with(|| location.clone());
        *first = location.min(first).clone();
    }

    pub fn unprepared_parts(&self) -> Vec<(Location, Message)> {
        self.unprepared.take().into_iter().map(|(message, location)| (location, message)).collect()
    }

    /// A comment at any of its ends turns it off.
    pub fn add(&self, finding: Finding) {
        if self.is_suppressed(|| finding.ends.iter().chain([&finding.location]).cloned().collect()) {
            return;
        }
        self.found.borrow_mut().findings.push(Some(finding));
    }

    /// Reports a prediction. Resources that are affected by the same cause share a finding, but only at the same
    /// severity, so that no warning lists a resource that is only suspected.
    pub fn predict(&self, mut prediction: Prediction, fixes: impl FnOnce() -> Vec<Fix>) {
        // An apply cannot contradict the plan of an instance that it leaves alone.
        let is_skipped =
            prediction.action == Some(SavedAction::None) && prediction.outcome == Outcome::InconsistentPlan;
        if is_skipped || self.is_suppressed(|| prediction.places(self)) {
            return;
        }
        if prediction.severity == Severity::Error && self.is_chosen_by_doubtful_default(&prediction.premise) {
            prediction.severity = Severity::Warning;
        }
        let (cause, severity, address) = (prediction.cause(), prediction.severity(), prediction.address.clone());
        let RuleFindings { findings, predictions, .. } = &mut *self.found.borrow_mut();
        for other in [Severity::Error, Severity::Warning, Severity::Hint] {
            match predictions.get(&(cause, other)).filter(|(_, affected)| affected.contains(&address)) {
                Some(_) if other >= severity => return,
                Some((index, affected)) if affected.len() == 1 => {
                    findings[*index] = None;
                    predictions.remove(&(cause, other));
                }
                _ => {}
            }
        }
        if let Some((index, affected)) = predictions.get_mut(&(cause, severity))
            && let Some(first) = &mut findings[*index]
        {
            first.also.push(address.to_string());
            affected.insert(address);
            let end = prediction.location(self);
            return first.ends.extend(end.filter(|end| *end != first.location && !first.ends.contains(end)));
        }
        let fixes = self.fixes_for(severity, fixes);
        if let Some(finding) = prediction.into_finding(self, fixes) {
            predictions.insert((cause, severity), (findings.len(), FxHashSet::from_iter([address])));
            findings.push(Some(finding));
        }
    }
}
