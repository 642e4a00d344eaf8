//! Generated configurations of several modules, planned by the real Terraform and compared with both plans.
//!
//! `FOREPLAN_CONFIGURATIONS` is how many, and `FOREPLAN_SEED` picks them.

mod generator;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use foreplan_analysis::{Instance, MemoryFiles, Phase, Plan, Root, Settings, Store};
use foreplan_rules::{Checker, Outcome, Severity};
use foreplan_tests::project::Project;
use foreplan_value::{Change, Event, Marks, Trail};
use serde_json::Value as Json;

use crate::setting;
use crate::terraform::{Terraform, errors, replaced, unexpanded_block};
use generator::{Configuration, VARIABLE, generate};

const ROOT: &str = "/root";

#[test]
fn configurations() {
    let terraform = Terraform::with(&[("local", "2.9.0"), ("random", "3.9.0")]);
    let first = setting("FOREPLAN_SEED", 1) as u64 * 10_000;
    let mut tally: BTreeMap<&str, usize> = BTreeMap::new();
    let mut faults = Vec::new();
    for seed in (first..).take(setting("FOREPLAN_CONFIGURATIONS", 15)) {
        let configuration = generate(seed);
        match compare(&terraform, &configuration) {
            Ok(verdict) => *tally.entry(verdict).or_default() += 1,
            Err(fault) => {
                let files = configuration
                    .files
                    .iter()
                    .map(|(path, text)| format!("--- {path}\n{}", foreplan_syntax::format(text)));
                println!("=== seed {seed}: {fault}\n{}", files.collect::<String>());
                faults.push(seed);
            }
        }
    }
    println!("{tally:#?}");
    assert!(faults.is_empty(), "disagreements for the seeds {faults:?}");
}

fn compare(terraform: &Terraform, configuration: &Configuration) -> Result<&'static str, String> {
    let (project, files) = (Project::new(&[]), Arc::new(MemoryFiles::default()));
    for (path, text) in &configuration.files {
        project.write(path, text);
        files.write(Path::new(ROOT).join(path), text);
    }
    let mut checker = Checker::new(files.clone(), Settings::default());
    let findings = checker.check(&[ROOT.into()]).findings;
    let failing = |least: Severity| -> BTreeSet<String> {
        let predicted = findings.iter().filter(|it| it.outcome == Some(Outcome::PlanError) && it.severity >= least);
        predicted.flat_map(|it| it.affected()).map(|address| last_name(address)).collect()
    };

    terraform.run(&project, &["get"]);
    let log = terraform.run(&project, &["plan", "-json", "-out=plan"]);
    let failed: Option<BTreeSet<String>> = errors(&log).into_iter().map(unexpanded_block).collect();
    let failed = failed.ok_or_else(|| format!("the generator made an invalid configuration: {:?}", errors(&log)))?;
    // Terraform does not report the blocks that depend on a failed one, so Foreplan may report more.
    if failed.is_empty() != failing(Severity::Error).is_empty() || !failed.is_subset(&failing(Severity::Hint)) {
        return Err(format!("Terraform cannot expand {failed:?}, and we say {:?}", failing(Severity::Error)));
    } else if !failed.is_empty() {
        return Ok("the plan fails as we say");
    }

    let shown = terraform.run(&project, &["show", "-json", "plan"]).pop().ok_or("the plan cannot be shown")?;
    for (index, ours) in checker.evaluate(Path::new(ROOT), &configuration.probes).into_iter().enumerate() {
        let value = ours?.value;
        if value.holds_unseen() || value.marks().contains(Marks::ASSUMED) {
            continue;
        }
        let (ours, theirs) = (value.to_plan_json(), &shown["output_changes"][format!("o{index}")]);
        if !agrees([&ours.after, &ours.after_unknown, &ours.opaque], &theirs["after"], &theirs["after_unknown"]) {
            return Err(format!(
                "output o{index} is planned as {theirs}, and we say {} unknown: {}",
                ours.after, ours.after_unknown
            ));
        }
    }

    if !errors(&terraform.run(&project, &["apply", "-json", "plan"])).is_empty() {
        let is_foreseen = findings.iter().any(|it| it.outcome == Some(Outcome::InconsistentPlan));
        return if is_foreseen { Ok("the apply fails as we say") } else { Err("the apply fails".into()) };
    }
    let log = terraform.run(&project, &["plan", "-json", &format!("-var={VARIABLE}=second")]);
    if !errors(&log).is_empty() {
        return Ok("the first plan agrees, and the second fails");
    }
    let (theirs, (ours, needless)) = (replaced(&log), replacements(files));
    match (theirs.is_subset(&ours) && needless.is_subset(&theirs), needless.is_empty()) {
        (false, _) => {
            Err(format!("the second plan replaces {theirs:?}; we say at most {ours:?}, and {needless:?} needlessly"))
        }
        (true, true) => Ok("both plans agree"),
        (true, false) => Ok("both plans agree, with a needless replacement"),
    }
}

fn last_name(address: &str) -> String {
    address.rsplit('.').next().unwrap_or_default().to_owned()
}

fn agrees([after, unknown, opaque]: [&Json; 3], planned: &Json, planned_unknown: &Json) -> bool {
    match (after, planned) {
        _ if *opaque == true => *planned_unknown != true,
        _ if *unknown == true || *planned_unknown == true => unknown == planned_unknown,
        (Json::Array(items), Json::Array(others)) => {
            let agrees_at =
                |at: usize| agrees([&after[at], &unknown[at], &opaque[at]], &planned[at], &planned_unknown[at]);
            items.len() == others.len() && (0..items.len()).all(agrees_at)
        }
        _ => after == planned,
    }
}

/// The resources that the update plan has replaced when the variable changes, and those of them for no real change.
fn replacements(files: Arc<MemoryFiles>) -> (BTreeSet<String>, BTreeSet<String>) {
    let store = Store::new(files);
    let reader = store.reader();
    let plan =
        Plan::new(&reader, &Arc::new(Root::load(&reader, Path::new(ROOT), &Settings::default())), Phase::Update, None);
    let is_the_change = |trail: &Trail| {
        trail.steps(Marks::CHANGES).iter().any(|it| it.event == Event::Change(Change::Variable(VARIABLE.into())))
    };
    let (mut all, mut needless) = (BTreeSet::new(), BTreeSet::new());
    let mut feeds_a_lookup = false;
    let mut pending: Vec<&Instance> = vec![&plan.instance];
    while let Some(module) = pending.pop() {
        pending.extend(module.children().map(|child| &**child));
        for resource in module.resources() {
            let is_fed = resource.instances.iter().any(|instance| is_the_change(&instance.config.trail()));
            feeds_a_lookup |= is_fed && resource.mode == foreplan_schemas::Mode::Data;
            for instance in resource.instances.iter().filter(|instance| is_the_change(&instance.changes.replaced)) {
                all.insert(last_name(&resource.address));
                if !is_the_change(&instance.changes.maybe_replaced) && !instance.each.premise.has(Marks::ASSUMED) {
                    needless.insert(last_name(&resource.address));
                }
            }
        }
    }
    // A lookup is taken to change with its arguments, but the generated ones always read the same file.
    (all, if feeds_a_lookup { BTreeSet::new() } else { needless })
}
