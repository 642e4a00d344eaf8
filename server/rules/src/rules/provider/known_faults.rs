//! Reports the provider faults that automated testing has found. The symptom decides which of four rules reports one.

use foreplan_analysis::{
    Argument, Config, GuardResult, ResourcePlan, SavedAction, SavedInstance, unknowns, verdict_on_fault,
};
use foreplan_schemas::faults::{Fault, Form, Occasion, Symptom};
use foreplan_schemas::quirks::Mechanism;
use foreplan_syntax::Name;
use foreplan_value::{Event, Marks, Route, Site, Trail, Type, Value};

use crate::context::{Context, DowngradeReason, Exposed, PlanIndex, Prediction, Subject, counts_in, switches_in};
use crate::finding::{Fix, Outcome, Severity};
use crate::fix::deferral::fixes_at_source;
use crate::rules::provider::derived_from_unknown::wrong_derived_value;
use crate::rules::replacement::needless_replacement::needless_change;
use crate::rules::replacement::replacement_decided_on_unknown::{
    LATE_REPLACEMENT, late_replacement, trigger_replacement, unplanned_change,
};
use crate::wording::{Forecast, INCONSISTENT_PLAN, USE_KNOWN_VALUE, remedy, unknown_route};

/// Whether a fault belongs to the rule that is running.
pub type Belongs = fn(&Fault) -> bool;

pub fn check(context: &Context, belongs: Belongs) {
    for subject in context
        .create
        .subjects_with(Marks::UNKNOWN)
        .filter(|it| it.saved().map_or(!it.plan.is_imported, SavedInstance::creates))
    {
        faults_of(subject.plan, belongs).for_each(|fault| on_create(context, subject, fault));
    }
    for subject in context.update.subjects_with(Marks::TURNS_UNKNOWN) {
        faults_of(subject.plan, belongs).for_each(|fault| on_update(context, subject, fault));
    }
    on_gain(context, belongs);
}

/// Whether a fault is known for a set block, together with the conditions under which it occurs.
pub fn knows_set_block(plan: &ResourcePlan, block: &str) -> bool {
    faults_of(plan, is_in_set_block).any(|fault| fault.argument.split('.').next() == Some(block))
}

/// Whether an unknown value in a set block makes the provider plan the block's other fields wrongly.
pub fn is_in_set_block(fault: &Fault) -> bool {
    let is_around =
        |block: &Name| fault.argument.strip_prefix(block.as_str()).is_some_and(|rest| rest.starts_with('.'));
    fault.attribute.as_ref().is_some_and(is_around) && fault.on.iter().all(|(occasion, ..)| *occasion == Occasion::Same)
}

/// Whether a known fault describes what happens when this argument becomes unknown and changes.
pub fn covers_change_of(plan: &ResourcePlan, argument: &str) -> bool {
    let on_change = |fault: &Fault| fault.on.iter().any(|(occasion, ..)| *occasion == Occasion::Change);
    faults_of(plan, |_| true).any(|fault| fault.argument == argument && on_change(fault))
}

/// The faults of the version in use. A quirk about the same argument takes precedence, because it has more guards.
fn faults_of(plan: &ResourcePlan, belongs: Belongs) -> impl Iterator<Item = &'static Fault> {
    let has_quirk = |fault: &Fault| {
        let top = fault.argument.split('.').next().unwrap_or_default();
        plan.kind.iter().flat_map(|kind| &kind.quirks).any(|quirk| match &quirk.mechanism {
            Mechanism::LateReplacement { argument } => *argument == fault.argument,
            Mechanism::DroppedChange { argument, .. } => argument == top,
            Mechanism::UnknownInSetBlock { block } | Mechanism::SoundSetBlock { block } => {
                block == top && is_in_set_block(fault)
            }
            _ => false,
        })
    };
    plan.faults().iter().copied().filter(move |fault| belongs(fault) && !has_quirk(fault))
}

/// One argument that is unknown in a way that a fault needs.
struct Hazard<'a> {
    subject: Subject<'a>,
    fault: &'static Fault,
    occasion: Occasion,
    form: Form,
    site: Site,
    premise: Trail,
}

fn form_of(value: &Value) -> Form {
    if value.is_unknown() { Form::Whole } else { Form::Element }
}

fn on_create(context: &Context, subject: Subject, fault: &'static Fault) {
    for (argument, premise) in subject.config().arguments_at(&fault.argument) {
        let Some(trail) = unknowns(&argument.value, argument.site) else { continue };
        let Some(route) = unknown_route(&trail) else { continue };
        let (form, site, premise) = (form_of(&argument.value), argument.site, premise.join(&trail));
        let fixes = || fixes_at_source(context, &context.create, &trail, Marks::UNKNOWN, &route.steps);
        Hazard { subject, fault, occasion: Occasion::Create, form, site, premise }.report(
            context,
            "when it is first created",
            &route,
            None,
            fixes,
        );
    }
}

fn on_update(context: &Context, subject: Subject, fault: &'static Fault) {
    let (config, top) = (subject.config(), fault.argument.split('.').next().unwrap_or_default());
    let turns_unknown = |it: &Argument| it.name == top && it.value.marks().contains(Marks::TURNS_UNKNOWN);
    if !config.arguments.iter().any(turns_unknown) && config.blocks_of(top).next().is_none() {
        return;
    }
    subject.config().for_each_leaf(subject.plan.shape(), &mut |leaf| {
        let is_it = leaf.path.iter().map(|name| name.as_str()).eq(fault.argument.split('.'));
        if !is_it || leaf.is_collection || !leaf.marks().contains(Marks::TURNS_UNKNOWN) {
            return;
        }
        // One change may make all of a list unknown, and another only an element.
        let value = &leaf.argument.value;
        let elements = if value.trail.has(Marks::TURNS_UNKNOWN) { Trail::EMPTY } else { leaf.trail() };
        let addition = subject.saved().and_then(|saved| real_addition(saved, fault, value));
        let whole = value.trail.join(&leaf.trail().only(Marks::CHANGES));
        for (form, trail) in [(Form::Whole, &whole), (Form::Element, &elements)] {
            let hazard = |occasion| Hazard {
                subject,
                fault,
                occasion,
                form,
                site: leaf.argument.site,
                premise: trail.join(leaf.premise),
            };
            if let Some(occasion) = addition {
                if let Some(route) = trail.each_route(Marks::TURNS_UNKNOWN).next() {
                    hazard(occasion).report(
                        context,
                        &context.wording().when_changed(route.origin()),
                        &route,
                        None,
                        Vec::new,
                    );
                }
                continue;
            }
            if hazard(Occasion::Same).is_sure().is_some()
                && let Some(route) = needless_change(context, subject, trail)
            {
                let fixes =
                    || fixes_at_source(context, &context.update, trail, Marks::NEEDLESSLY_UNKNOWN, &route.steps);
                hazard(Occasion::Same).report(
                    context,
                    &context.wording().when_changed(route.origin()),
                    &route,
                    None,
                    fixes,
                );
            }
            if hazard(Occasion::Change).is_sure().is_some()
                && let Some((route, downgrade)) = unplanned_change(context, subject, leaf, trail)
            {
                let replaces = fault.symptom == Symptom::LateReplacement;
                let fixes = || {
                    replaces
                        .then(|| trigger_replacement(context, subject, leaf.argument))
                        .flatten()
                        .into_iter()
                        .collect()
                };
                // A lookup of what is replaced may well find the same again.
                let is_looked_up = route.events().any(|event| matches!(event, Event::ReadLate { .. }));
                let same = || {
                    DowngradeReason::Unconfirmed(
                        "This happens only if the data source then returns a different value.".into(),
                    )
                };
                let downgrade = is_looked_up.then(same).or(downgrade);
                hazard(Occasion::Change).report(
                    context,
                    &context.wording().when_changed(route.origin()),
                    &route,
                    downgrade,
                    fixes,
                );
            }
        }
    });
}

/// How a saved plan makes an argument hold something new, if it does.
fn real_addition(saved: &SavedInstance, fault: &Fault, value: &Value) -> Option<Occasion> {
    let stored = saved.before().all_at(&fault.argument);
    match &stored[..] {
        [] => Some(Occasion::GainBlock),
        _ if stored.iter().all(|part| part.is_empty()) => Some(Occasion::Gain),
        [only] => {
            let length = only.items().map(|items| items.len()).or(only.keys().map(|keys| keys.len()))?;
            (value.iterate()?.len() > length).then_some(Occasion::Grow)
        }
        _ => None,
    }
}

/// How an argument would come to hold something new, and the trail of why it does not yet.
fn possible_addition(config: &Config, fault: &Fault) -> Option<(Occasion, Trail)> {
    let (first, rest) = fault.argument.split_once('.').unwrap_or((&fault.argument, ""));
    let written = |config: &'_ Config, name: &str| config.arguments.iter().find(|it| it.name == name).cloned();
    let argument: Argument = match config.blocks_of(first).flat_map(|block| &block.bodies).next() {
        _ if rest.is_empty() => written(config, first)?,
        Some((body, _)) => written(body, rest)?,
        None => {
            return Some((
                Occasion::GainBlock,
                config.blocks_of(first).next()?.repeated_over.as_ref()?.value.trail.clone(),
            ));
        }
    };
    let value = argument.value;
    match value.iterate().map(|members| members.len()) {
        _ if value.is_null() => Some((Occasion::Gain, value.trail)),
        Some(0) => Some((Occasion::Gain, value.trail)),
        Some(_) if value.trail.has(Marks::ALL_INSTANCES) => Some((Occasion::Grow, value.trail)),
        _ => None,
    }
}

/// What a switch or a count would add to an existing resource, from a resource that it adds too.
fn on_gain(context: &Context, belongs: Belongs) {
    let mut open: Vec<(&Name, &'static Fault, Occasion, Trail)> = Vec::new();
    for (_, plan) in context.create.blocks().filter(|(_, plan)| plan.mode == foreplan_schemas::Mode::Managed) {
        let Some(instance) = plan.instances.first() else { continue };
        for fault in faults_of(plan, belongs) {
            let room = possible_addition(&instance.config, fault).filter(|(occasion, trail)| {
                fault.on.iter().any(|it| it.0 == *occasion) && trail.has(Marks::DEFAULT | Marks::BY_DEFAULT)
            });
            open.extend(room.map(|(occasion, trail)| (&plan.address, fault, occasion, trail)));
        }
    }
    let trail: Trail = open.iter().map(|(.., trail)| trail).collect();
    let counted: Trail = open.iter().map(|(.., trail)| trail).filter(|it| it.has(Marks::ALL_INSTANCES)).collect();
    let switches = switches_in(context, &trail).into_iter().map(|name| (name, true));
    for (variable, is_switch) in switches.chain(counts_in(context, &counted).into_iter().map(|name| (name, false))) {
        let plan = context.flipped(&variable);
        let flipped = PlanIndex::of(&plan);
        let instances =
            |plan: &PlanIndex, address: &str| plan.block(address).map_or(0, |(_, block)| block.instances.len());
        let is_new = |route: &Route| {
            matches!(&route.origin().event, Event::Computed { address, .. }
                if instances(&flipped, address) > instances(&context.create, address))
        };
        for (address, fault, occasion, _) in &open {
            let Some((visit, plan)) = flipped.block(address) else { continue };
            let subject = Subject { visit, plan, instance: &plan.instances[0] };
            for (argument, premise) in subject.config().arguments_at(&fault.argument) {
                let Some(trail) = unknowns(&argument.value, argument.site) else { continue };
                let Some(route) = trail.routes(Marks::UNKNOWN).into_iter().find(is_new) else { continue };
                let downgrade = is_switch.then(|| DowngradeReason::needs_switch(&variable));
                let verb = if is_switch { "changed" } else { "increased" };
                let hazard = Hazard {
                    subject,
                    fault,
                    occasion: *occasion,
                    form: form_of(&argument.value),
                    site: argument.site,
                    premise,
                };
                hazard.report(context, &format!("when `var.{variable}` is {verb} later"), &route, downgrade, Vec::new);
            }
        }
    }
}

impl Hazard<'_> {
    /// None if the fault needs another occasion. False if it showed with only some values.
    fn is_sure(&self) -> Option<bool> {
        let found = self.fault.on.iter().find(|(occasion, form, _)| (*occasion, *form) == (self.occasion, self.form));
        found.map(|(.., always)| *always && !self.fault.is_unexplained)
    }

    fn report(
        &self,
        context: &Context,
        when: &str,
        route: &Route,
        downgrade: Option<DowngradeReason>,
        fixes: impl FnOnce() -> Vec<Fix>,
    ) {
        let (Hazard { subject, fault, .. }, Some(is_sure)) = (self, self.is_sure()) else { return };
        let (Some(provider), verdict) = (subject.plan.provider.as_deref(), verdict_on_fault(fault, subject.config()))
        else {
            return;
        };
        if matches!(verdict, GuardResult::Fails) || fault.has_defaults && !has_defaults(*subject) {
            return;
        }
        let planned = if fault.symptom == Symptom::Dropped { Some(&fault.argument) } else { fault.attribute.as_ref() };
        if planned.is_some_and(|path| subject.is_left_unknown(path)) {
            return;
        }
        let exposed = Exposed {
            versions: &fault.versions,
            hint_because: None,
            is_unreproduced: false,
            provider,
            exposure: provider.exposure(&fault.versions),
            verdict,
        };
        let (address, argument, version) = (&subject.plan.address, &fault.argument, exposed.version());
        let is_collection = subject
            .plan
            .shape()
            .and_then(|shape| shape.field_at(argument))
            .is_some_and(|it| matches!(it.ty(), Type::List(_) | Type::Set(_) | Type::Map(_)));
        let help = match is_collection && fault.on.iter().all(|(_, form, _)| *form == Form::Whole) {
            true => {
                "Use only known values to decide how many elements the collection has. The elements may be unknown."
            }
            false => remedy(&route.steps, USE_KNOWN_VALUE),
        };
        let (outcome, forecast, caption) = match (fault.symptom, &fault.attribute) {
            (Symptom::Dropped, _) if subject.instance.saved_action() == Some(SavedAction::Update) => {
                let forecast = Forecast::apply_fails(address, when).explained(format!(
                    "While `{argument}` is unknown, {version} leaves its change out of the plan, which causes \
                     {INCONSISTENT_PLAN}."
                ));
                (
                    Outcome::InconsistentPlan,
                    forecast.with_help(help),
                    format!("the change of `{argument}` is left out of the plan"),
                )
            }
            (Symptom::Dropped, _) => {
                let forecast = Forecast::about(address, format!("need a second apply {when}"))
                    .explained(format!("While `{argument}` is unknown, {version} leaves its change out of the plan."))
                    .explained(format!(
                        "If the resource also changes in another way, the apply fails with {INCONSISTENT_PLAN}."
                    ));
                (
                    Outcome::NeverSettles,
                    forecast.with_help(help),
                    format!("the change of `{argument}` is left out of the plan"),
                )
            }
            (_, Some(attribute)) => {
                let forecast = wrong_derived_value(address, when, argument, attribute, &version).with_help(help);
                (Outcome::InconsistentPlan, forecast, format!("`{attribute}` is planned without this value"))
            }
            (_, None) => (
                Outcome::InconsistentPlan,
                late_replacement(address, when, argument, &version),
                LATE_REPLACEMENT.into(),
            ),
        };
        let unsure =
            || DowngradeReason::Unconfirmed("This is only a hint because it happens with some values only.".into());
        let prediction = Prediction {
            forecast: forecast.explained(context.wording().source(&route.steps)),
            caption,
            steps: route.steps.clone(),
            downgrade: (!is_sure).then(unsure).or(downgrade),
            quirk: Some(exposed),
            ..subject.prediction(outcome, Severity::Warning, self.site, &self.premise)
        };
        context.predict(prediction, fixes);
    }
}

fn has_defaults(subject: Subject) -> bool {
    let is_set = |config: &Config| {
        foreplan_schemas::changes::defaults().iter().any(|it| !config.arguments_at(&it.setting).is_empty())
    };
    subject.provider_block().is_some_and(|block| is_set(block.config))
}
