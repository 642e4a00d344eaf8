//! Turns a prediction into a finding: decides its severity and its place, and lists its assumptions.

use foreplan_analysis::{
    At, Basis, Exposure, GuardResult, Location, ProviderChoice, SavedAction, Target, references_in,
};
use foreplan_schemas::quirks::{Quirk, VersionRange};
use foreplan_syntax::Name;
use foreplan_value::{Event, Marks, Site, Step, Trail, ValueAssumption, Wait};

use crate::context::Context;
use crate::context::{Subject, Visit};
use crate::finding::{Assumption, Finding, Fix, Message, Note, Outcome, Severity};
use crate::wording::{Forecast, explain, root_cause_clause};

const LONGEST_QUOTE: usize = 80;

/// What a rule predicts, before its assumptions lower the severity.
pub struct Prediction<'a> {
    pub visit: &'a Visit<'a>,
    pub address: Name,
    pub outcome: Outcome,
    /// The severity if the prediction needs no assumption.
    pub severity: Severity,
    /// The attribute or block where the value causes the problem.
    pub sink: Site,
    /// The caption of the trail's last step.
    pub caption: String,
    pub forecast: Forecast,
    pub steps: Vec<&'a Step>,
    /// Resources that are affected by the same cause share a finding. A `depends_on` in `steps` overrides this.
    pub cause: Site,
    pub premise: Trail,
    pub quirk: Option<Exposed<'a>>,
    /// Why it is only a hint.
    pub downgrade: Option<DowngradeReason>,
    /// What a saved plan does to the instance.
    pub action: Option<SavedAction>,
}

/// Why a prediction is only a hint. A text is a sentence for the message.
pub enum DowngradeReason {
    /// It may not happen at all.
    Unconfirmed(String),
    /// Only the provider's documentation says that it happens. The finding says so, but stays a warning.
    OnlyDocumented,
    /// It happens, but it is intended, or harmless, or needs an unusual change.
    Unusual(String),
}

impl DowngradeReason {
    /// For a fault that automated probing of the provider's plans suggests.
    pub fn only_planned() -> Self {
        let reason = "This is only a hint because the provider's plans suggest it, but no apply has confirmed it.";
        DowngradeReason::Unconfirmed(reason.into())
    }

    /// For a problem that needs a boolean variable to get its other value.
    pub fn needs_switch(switch: &Name) -> Self {
        DowngradeReason::Unusual(format!("Nothing goes wrong while `var.{switch}` keeps its current value."))
    }
}

/// A quirk or a fault that a version of the provider has, and whose guard does not rule it out.
#[derive(Clone)]
pub struct Exposed<'a> {
    pub versions: &'static VersionRange,
    /// A clause that says why it is only a hint, if it is.
    pub hint_because: Option<&'static str>,
    /// It is based on bug reports, and no apply has reproduced it.
    pub is_unreproduced: bool,
    pub provider: &'a ProviderChoice,
    pub exposure: Exposure,
    pub verdict: GuardResult,
}

impl<'a> Subject<'a> {
    /// The quirks that hold, or may hold, for this instance.
    pub fn quirks<T>(self, pick: impl Fn(&'static Quirk) -> Option<T>) -> impl Iterator<Item = (Exposed<'a>, T)> {
        let quirks = self.plan.kind.iter().flat_map(|kind| &kind.quirks);
        quirks.filter_map(move |quirk| {
            let picked = pick(quirk)?;
            let provider = self.plan.provider.as_deref()?;
            let (exposure, verdict) = (provider.exposure_to(quirk), foreplan_analysis::verdict(quirk, self.config()));
            let holds = exposure != Exposure::No && !matches!(verdict, GuardResult::Fails);
            holds.then_some((Exposed::to(quirk, provider, exposure, verdict), picked))
        })
    }

    /// `trail` is that of the value, for the assumptions in it.
    pub fn prediction(self, outcome: Outcome, severity: Severity, sink: Site, trail: &Trail) -> Prediction<'a> {
        let premise = self.instance.each.premise.join(trail);
        let prediction = Prediction::new(self.visit, &self.plan.address, outcome, severity, sink, &premise);
        Prediction { action: self.instance.saved_action(), ..prediction }
    }
}

impl<'a> Exposed<'a> {
    pub fn to(quirk: &'static Quirk, provider: &'a ProviderChoice, exposure: Exposure, verdict: GuardResult) -> Self {
        Exposed {
            versions: &quirk.versions,
            hint_because: quirk.hint_because.as_deref(),
            is_unreproduced: quirk.case.is_empty(),
            provider,
            exposure,
            verdict,
        }
    }

    /// The provider as the subject of a sentence, such as "the aws provider 3.52.0".
    pub fn version(&self) -> String {
        let name = self.provider.name();
        match (&self.provider.version, self.versions.end()) {
            (_, Some(end)) if self.exposure == Exposure::Permitted => format!("the {name} provider before {end}"),
            (Some(version), _) if self.provider.basis == Basis::Pinned => format!("the {name} provider {version}"),
            _ => format!("the {name} provider"),
        }
    }

    /// The advice to upgrade, if a release has fixed the fault.
    fn upgrade(&self) -> Option<String> {
        let (name, fixed_in) =
            (self.provider.name(), self.versions.end().filter(|_| self.exposure != Exposure::Permitted)?);
        Some(format!("Version {fixed_in} of the {name} provider does not have this problem."))
    }

    fn assumptions(&self) -> impl Iterator<Item = Assumption> {
        let provider = self.provider.name().to_owned();
        let about_version = self.provider.version.as_ref().and_then(|version| match self.exposure {
            Exposure::Permitted => Some(Assumption::OlderVersion { provider, newest: version.to_string() }),
            Exposure::Assumed => Some(Assumption::NewestVersion {
                provider,
                version: Some(version.to_string()),
                fits_arguments: self.provider.basis == Basis::NewestThatFits,
            }),
            Exposure::No | Exposure::Certain => None,
        });
        about_version.into_iter().chain(self.is_unreproduced.then_some(Assumption::NotReproduced))
    }
}

impl<'a> Prediction<'a> {
    pub fn new(
        visit: &'a Visit<'a>,
        address: &Name,
        outcome: Outcome,
        severity: Severity,
        sink: Site,
        trail: &Trail,
    ) -> Self {
        Prediction {
            visit,
            address: address.clone(),
            outcome,
            severity,
            sink,
            caption: String::new(),
            forecast: Forecast::default(),
            steps: Vec::new(),
            cause: sink,
            premise: visit.premise.join(trail),
            quirk: None,
            downgrade: None,
            action: None,
        }
    }

    pub fn cause(&self) -> Site {
        self.depends_on().map_or(self.cause, |step| step.site)
    }

    fn depends_on(&self) -> Option<&'a Step> {
        let is_it =
            |step: &&Step| matches!(step.event, Event::Waits { reason: Wait::ModuleDependsOn | Wait::DependsOn, .. });
        self.steps.iter().copied().rfind(is_it)
    }

    fn undecided(&self) -> Option<Site> {
        match self.quirk.as_ref().map(|exposed| &exposed.verdict) {
            Some(GuardResult::Undecided(argument)) => Some(argument.site),
            _ => self.steps.iter().find(|step| step.event == Event::Undecided).map(|step| step.site),
        }
    }

    fn depends_on_guess(&self) -> bool {
        let is_guess = |step: &&Step| matches!(step.event, Event::Assumed(ValueAssumption::Guessed(_)));
        self.premise.steps(Marks::ASSUMED).iter().any(is_guess)
    }

    pub fn severity(&self) -> Severity {
        let exposure = self.quirk.as_ref().map_or(Exposure::Certain, |exposed| exposed.exposure);
        let is_slight = self.quirk.as_ref().is_some_and(|exposed| exposed.hint_because.is_some());
        let is_unsure = self.undecided().is_some() || exposure == Exposure::Permitted || self.depends_on_guess();
        let is_downgraded = !matches!(self.downgrade, None | Some(DowngradeReason::OnlyDocumented));
        if is_downgraded || is_unsure || is_slight {
            Severity::Hint
        } else if self.premise.has(Marks::ASSUMED) || exposure == Exposure::Assumed {
            self.severity.min(Severity::Warning)
        } else {
            self.severity
        }
    }

    /// The sink, then the inputs, the `depends_on` and the calls and the unit that lead to it, if they are the user's.
    pub fn places(&self, context: &Context) -> Vec<Location> {
        let calls = self.visit.callers().map(|caller| caller.declaration().block().site());
        let inputs =
            self.steps.iter().rev().filter(|step| matches!(step.event, Event::Input { .. })).map(|step| step.site);
        let elsewhere = inputs.chain(self.depends_on().map(|step| step.site)).chain(calls);
        let sink = context.store().locate(self.sink).map(|sink| self.narrowed(sink));
        sink.into_iter()
            .chain(elsewhere.filter_map(|site| context.store().locate(site)))
            .filter(|it| context.root.owns(it.path()))
            .chain(context.root.anchor().cloned())
            .collect()
    }

    pub fn location(&self, context: &Context) -> Option<Location> {
        self.places(context).into_iter().next()
    }

    /// Within the sink's attribute, the reference that brings the value in.
    fn narrowed(&self, sink: Location) -> Location {
        let Some((_, attribute)) =
            sink.source.attribute_around(self.sink.node).filter(|(_, it)| it.id == self.sink.node)
        else {
            return sink;
        };
        let (module, node) = (self.visit.module(), &self.visit.instance.node);
        let brings = |target: Target, event: &Event| match (target, event) {
            (Target::Local(index), Event::Local { name }) => module.locals.keys()[index] == *name,
            (Target::Variable(index), Event::Input { name, .. }) => module.variables.keys()[index] == *name,
            (Target::Call(index), Event::Output { address, .. }) => node.call_address(index) == *address,
            (Target::Resource(index), _) => object_of(event) == Some(&node.address_of(&module.resources.keys()[index])),
            _ => false,
        };
        let references = references_in(module, At { source: &sink.source, node: &attribute.value });
        let last = self.steps.iter().rfind(|step| !matches!(step.event, Event::Lost(_) | Event::Undecided));
        let reference = last.and_then(|step| references.iter().find(|reference| brings(reference.target, &step.event)));
        let is_one_line = !sink.source.slice(attribute.value.span).contains('\n');
        let span =
            reference.map_or(if is_one_line { attribute.value.span } else { attribute.name.span }, |it| it.expr.span);
        Location { span, source: sink.source.clone() }
    }

    pub fn into_finding(self, context: &Context, fixes: Vec<Fix>) -> Option<Finding> {
        let location = self.location(context)?;
        let store = context.store();
        let mut trail = explain(store, &self.steps);
        // In a saved plan, the first step is a fact and not a supposition.
        let fact = self.steps.first().filter(|_| context.is_saved()).and_then(|origin| root_cause_clause(origin));
        trail.first_mut().zip(fact).into_iter().for_each(|(note, fact)| note.message = fact);
        let sink = store.locate(self.sink).map(|sink| self.narrowed(sink));
        trail.extend(sink.map(|location| Note { message: self.caption.clone(), location }));

        let first_input = self.steps.iter().copied().find(|step| match &step.event {
            Event::Input { address, .. } => self.visit.callers().any(|caller| caller.call.address == *address),
            _ => false,
        });
        let other_end = self.depends_on().or(first_input).and_then(|step| store.locate(step.site));
        Some(Finding {
            outcome: Some(self.outcome),
            address: Some(self.address.to_string()),
            trail,
            ends: other_end.filter(|end| context.root.owns(end.path()) && *end != location).into_iter().collect(),
            fixes,
            ..Finding::plain("", self.severity(), context.root.folder().into(), location, self.full_message(context))
        })
    }

    fn full_message(&self, context: &Context) -> Message {
        let is_proven = self.severity() > Severity::Hint
            || (matches!(self.downgrade, Some(DowngradeReason::Unusual(_))) && self.undecided().is_none());
        let undetermined = self.undecided().map(|site| {
            let (location, place) = (context.store().locate(site), context.wording().at(site));
            let text =
                location.as_ref().map(Location::text).filter(|it| it.len() <= LONGEST_QUOTE && !it.contains('\n'));
            let expression = text.map(|text| text.split_whitespace().collect::<Vec<_>>().join(" "));
            Assumption::Undetermined { expression, place }
        });
        let (reason, documented) = match &self.downgrade {
            Some(DowngradeReason::Unconfirmed(reason) | DowngradeReason::Unusual(reason)) => (reason.as_str(), None),
            Some(DowngradeReason::OnlyDocumented) => ("", Some(Assumption::OnlyDocumented)),
            None => ("", None),
        };
        let minor = self.quirk.as_ref().and_then(|exposed| exposed.hint_because);
        (self.forecast.message(is_proven))
            .explained(minor.map(|clause| format!("This is only a hint because {clause}.")).unwrap_or_default())
            .explained(reason)
            .with_help(self.quirk.as_ref().and_then(Exposed::upgrade).unwrap_or_default())
            .assuming(documented)
            // A value is unknown whatever the outputs of another state that it is combined with are.
            .assuming(context.assumptions_in(&self.premise.without(Marks::OTHER_STATE), Marks::BY_DEFAULT))
            .assuming(undetermined)
            .assuming(self.quirk.iter().flat_map(Exposed::assumptions))
    }
}

impl Context<'_> {
    /// What a trail assumes about values, and the defaults in it that have one of the marks in `defaults`.
    pub(super) fn assumptions_in(&self, trail: &Trail, defaults: Marks) -> impl Iterator<Item = Assumption> {
        let clauses = |marks: Marks| {
            let mut clauses = Vec::new();
            for step in trail.steps(marks) {
                let Event::Assumed(assumption) = &step.event else { continue };
                clauses
                    .extend(Some(assumption.clause(&self.wording().at(step.site))).filter(|it| !clauses.contains(it)));
            }
            Some(clauses).filter(|clauses| !clauses.is_empty())
        };
        let mut variables = Vec::new();
        for step in trail.steps(defaults) {
            let Event::Default { variable } = &step.event else { continue };
            variables.extend((!variables.contains(variable)).then(|| variable.clone()));
        }
        let values = clauses(Marks::ASSUMED).map(Assumption::Values);
        let states = clauses(Marks::OTHER_STATE).map(Assumption::OtherStates);
        values.into_iter().chain(states).chain((!variables.is_empty()).then_some(Assumption::Defaults(variables)))
    }
}

fn object_of(event: &Event) -> Option<&Name> {
    match event {
        Event::Computed { address, .. }
        | Event::ReadLate { address, .. }
        | Event::Replaced { address, .. }
        | Event::Recomputed { address, .. }
        | Event::Stale { address, .. }
        | Event::Argument { address, .. } => Some(address),
        _ => None,
    }
}
