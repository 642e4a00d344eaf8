//! Runs every rule on one root, in each of its environments.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_analysis::{
    Crash, Phase, Plan, Query, Reader, Root, RootLoader, SecretText, Settings, Source, UNIT_FILES, catch_crash,
    configuration_files, reads_tofu, slot_of,
};
use foreplan_workspace::purpose::{Fragment, fragment_of};
use foreplan_workspace::{Environment, Project, both, environments_of};

use super::environments::{EnvironmentFindings, combine};
use super::open_plans::PlanEnvironments;
use super::saved::EvaluateSavedPlan;
use super::tally::Tally;
use crate::context::Context;
use crate::finding::{Finding, Severity};
use crate::project::{Suppression, Suppressions, leveled};
use crate::rules::language::{not_analysed, unused_declaration};
use crate::rules::library::is_for_libraries;
use crate::rules::{RULES, reads_saved_plans};
use crate::unchecked::{self, Unchecked, UncheckedReason};

#[derive(Clone, PartialEq)]
pub(super) struct CheckRoot {
    pub folder: PathBuf,
    pub settings: Arc<Settings>,
    pub purpose: Purpose,
}

#[derive(Default)]
pub(super) struct RootCheck {
    pub folder: PathBuf,
    pub project: Arc<Project>,
    pub findings: Vec<Finding>,
    /// Each with whether a finding needed it.
    pub suppressions: BTreeMap<Suppression, bool>,
    pub unchecked: Vec<Unchecked>,
    /// Of all its environments.
    pub secrets: SecretText,
    pub fragment: Option<Fragment>,
    pub is_unit: bool,
    /// The create plan and the update plan of the first environment.
    pub plans: Option<[Arc<Plan>; 2]>,
    /// What each environment gave, so that the test of a fix need not run the rules on the unedited files again.
    pub tallies: Vec<(Environment, Tally)>,
}

/// A create plan and an update plan whose parts may be reused. They need not come from the same check.
pub(super) type EarlierPlans = [Option<Arc<Plan>>; 2];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// With fixes for the findings from this severity up.
    Report(Severity),
    /// The plans are kept too, for the next edit.
    Editing,
    /// Only to see what a fix does, so no further fixes are drafted.
    Trial,
}

impl Purpose {
    pub fn fixes_from(self) -> Option<Severity> {
        match self {
            Purpose::Report(least) => Some(least),
            Purpose::Editing => Some(Severity::Hint),
            Purpose::Trial => None,
        }
    }

    fn runs(self, rule: &str) -> bool {
        match self {
            Purpose::Report(_) | Purpose::Editing => true,
            // No trial is about an unused declaration.
            Purpose::Trial => rule != unused_declaration::RULE.id,
        }
    }
}

impl Query for CheckRoot {
    type Value = Arc<RootCheck>;

    fn slot(&self) -> u64 {
        slot_of(&self.folder)
    }

    fn compute(&self, reader: &Reader, earlier: Option<&Self::Value>) -> Self::Value {
        let mut check = RootCheck::new(reader, &self.folder);
        let (project, earlier) = (check.project.clone(), earlier.map(|it| it.reusable_plans()).unwrap_or_default());
        let mut loader = RootLoader::new(reader, &self.folder);
        // A crash in one root must not lose the findings of the others.
        let outcome = catch_crash(|| {
            let is_saved = self.settings.saved_plan.as_ref().is_some_and(|plan| plan.folder == self.folder);
            if let Some(plan) = is_saved.then(|| reader.query(EvaluateSavedPlan(self.settings.clone()))).flatten() {
                check.findings = check.run_rules(reader, &self.settings, [plan.clone(), plan], self.purpose);
                // A comment may be needed for a problem that this plan does not have.
                return check.suppressions.clear();
            }
            let base = project.settings(&self.folder, &self.settings);
            let environments = environments_of(reader, &self.folder, &self.settings);
            let (folder, settings) = (self.folder.clone(), self.settings.clone());
            let planned =
                reader.query(PlanEnvironments { folder, settings, is_open: self.purpose == Purpose::Editing });
            let mut run = |check: &mut RootCheck, settings: &Settings, create_plan: Option<&Arc<Plan>>| {
                let earlier = if check.plans.is_some() { check.reusable_plans() } else { earlier.clone() };
                let Some(create) = create_plan else { return check.run(&mut loader, settings, earlier, self.purpose) };
                let update = Plan::new(reader, &create.root, Phase::Update, earlier[1].as_deref());
                (create.clone(), check.run_rules(reader, settings, [create.clone(), update.into()], self.purpose))
            };
            let in_each = environments.iter().enumerate().map(|(index, environment)| {
                let create_plan = planned.get(index).map(|it| &it.plan);
                let (plan, findings) = run(&mut check, &environment.apply_to(&base), create_plan);
                let in_trials = findings.iter().filter(|finding| Purpose::Trial.runs(finding.rule));
                check.tallies.push((environment.clone(), Tally::of(in_trials)));
                EnvironmentFindings {
                    environment,
                    evidence: environment.source(|file| plan.root.name_of(file)),
                    findings,
                }
            });
            let results = in_each.collect();
            check.findings = combine(&self.folder, results, || run(&mut check, &base, None).1);
        });
        if let Err(crash) = outcome {
            check.record_crash(check.first_file(reader, &self.settings), &crash);
        }
        Arc::new(check.finished(self.purpose))
    }
}

impl RootCheck {
    /// With nothing found yet.
    pub fn new(reader: &Reader, folder: &Path) -> RootCheck {
        RootCheck { folder: folder.into(), project: Project::of(reader, folder), ..RootCheck::default() }
    }

    /// The file at whose start a crash is reported.
    pub fn first_file(&self, reader: &Reader, settings: &Settings) -> Arc<Source> {
        let folder = self.folder.as_path();
        let unit_file = || UNIT_FILES.iter().find(|name| reader.has(folder, name)).map(|name| folder.join(name));
        let first = configuration_files(reader, folder, reads_tofu(settings)).into_iter().next().or_else(unit_file);
        reader.source(first.as_deref().unwrap_or(folder))
    }

    pub fn record_crash(&mut self, file: Arc<Source>, crash: &Crash) {
        let finding = not_analysed::after_panic(&self.folder, file, crash);
        self.unchecked.push(Unchecked {
            location: finding.location.clone(),
            root: self.folder.clone(),
            reason: UncheckedReason::Crash,
            message: finding.message.to_string(),
            has_finding: true,
            provider_to_add: None,
        });
        self.findings.push(finding);
    }

    /// With the findings at their levels, and their fixes fit to be shown.
    pub fn finished(mut self, purpose: Purpose) -> RootCheck {
        let project = self.project.clone();
        // One excluded file can be the reason why the other files of its folder were not checked.
        self.unchecked.retain(|it| !it.location.path().parent().is_some_and(|folder| project.excludes(folder)));
        let with_tidy_fixes = |mut finding: Finding| {
            let is_wanted = purpose.fixes_from().is_some_and(|least| finding.severity >= least);
            finding.fixes.retain_mut(|fix| is_wanted && fix.tidy());
            finding
        };
        let findings = self.findings.into_iter().filter_map(|finding| leveled(&project, finding));
        RootCheck {
            findings: findings.map(with_tidy_fixes).collect(),
            plans: self.plans.filter(|_| !matches!(purpose, Purpose::Report(_))),
            ..self
        }
    }

    pub fn reusable_plans(&self) -> EarlierPlans {
        self.plans.clone().map(|plans| plans.map(Some)).unwrap_or_default()
    }

    /// Checks one environment, and returns its create plan and its findings.
    pub fn run(
        &mut self,
        loader: &mut RootLoader,
        settings: &Settings,
        earlier: EarlierPlans,
        purpose: Purpose,
    ) -> (Arc<Plan>, Vec<Finding>) {
        let (reader, root) = (loader.reader, loader.load(settings));
        let store = reader.store;
        let evaluated = both([(0, Phase::Create), (1, Phase::Update)], |(index, phase)| {
            let reader = store.reader();
            (Plan::new(&reader, &root, phase, earlier[index].as_deref()), reader.dependencies())
        });
        let plans = evaluated.map(|(plan, read)| {
            reader.depend_on(&read);
            Arc::new(plan)
        });
        (plans[0].clone(), self.run_rules(reader, settings, plans, purpose))
    }

    /// `plans` are the create plan and the update plan, or twice the evaluation of a saved plan.
    fn run_rules(
        &mut self,
        reader: &Reader,
        settings: &Settings,
        plans: [Arc<Plan>; 2],
        purpose: Purpose,
    ) -> Vec<Finding> {
        let root = plans[0].root.clone();
        self.secrets.merge(&root.secrets.text);
        let fixes_from = purpose.fixes_from().filter(|_| !plans.iter().any(|plan| plan.is_cut_short()));
        let suppressions = Suppressions::under(reader, &root);
        let mut context = Context::new(reader, &plans[0], &plans[1], &suppressions, fixes_from);
        context.was_found_by_search = !(settings.workspace.is_empty() || settings.workspace.contains(&self.folder));
        let rules =
            RULES.iter().filter(|rule| purpose.runs(rule.id) && (!context.is_saved() || reads_saved_plans(rule.id)));
        // A saved plan has passed everything that would stop a plan.
        let found = rules.flat_map(|rule| rule.run(&context)).filter(|it| it.outcome.is_some() || !context.is_saved());
        let found = found.map(|finding| without_quoted_secrets(&root, finding));
        let findings = found.filter_map(|finding| super::units::for_the_user(&root, finding)).collect();
        context.add_template_secrets(&mut self.secrets);
        // Only the check of a library can determine whether a comment on its rules is needed.
        for (suppression, is_used) in
            suppressions.with_use().filter(|(it, _)| !it.rule.as_deref().is_some_and(is_for_libraries))
        {
            *self.suppressions.entry(suppression.clone()).or_default() |= is_used;
        }
        if matches!(purpose, Purpose::Report(_) | Purpose::Editing) {
            self.unchecked.extend(unchecked::of_root(&context));
        }
        self.is_unit = root.unit.is_some();
        self.fragment = fragment_of(reader, &root, &settings.workspace);
        self.plans.get_or_insert_with(|| plans.clone());
        findings
    }
}

/// A message can quote the text that it marks.
fn without_quoted_secrets(root: &Root, mut finding: Finding) -> Finding {
    let places = finding.ends.iter().chain([&finding.location]).chain(finding.trail.last().map(|note| &note.location));
    for place in places.filter(|place| root.secrets.text.may_overlap(place)) {
        finding.message.edit_texts(|text| root.secrets.text.masked_message(text, place));
    }
    finding
}
