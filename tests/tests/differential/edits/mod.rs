//! Random edits of generated configurations, planned by the real Terraform and compared with `foreplan diff`.
//!
//! `FOREPLAN_EDITS` is how many, and `FOREPLAN_SEED` picks them.

mod model;
mod mutations;

use std::collections::BTreeMap;

use foreplan_tests::project::Project;
use serde_json::Value as Json;

use crate::setting;
use crate::terraform::{Terraform, errors};
use model::Model;

/// Each is of the same applied configuration.
const EDITS_OF_ONE: usize = 10;

#[test]
fn edits() {
    let terraform = Terraform::with(&[("cloudinit", "2.4.0"), ("null", "3.3.0"), ("random", "3.9.0")]);
    let (mut tally, mut faults) = (BTreeMap::<&str, usize>::new(), Vec::new());
    for seed in setting("FOREPLAN_SEED", 1) as u64 * 10_000.. {
        if tally.get("edits").is_some_and(|done| *done >= setting("FOREPLAN_EDITS", 30)) {
            break;
        }
        let mut random = fastrand::Rng::with_seed(seed);
        let model = Model::generate(&mut random);
        let base = installed(&terraform, &model);
        let log = terraform.run(&base, &["apply", "-auto-approve", "-json"]);
        assert_eq!(errors(&log), [&Json::Null; 0], "seed {seed} does not apply:\n{}", shown(&model));
        for _ in 0..EDITS_OF_ONE {
            let mut edited = model.clone();
            (0..random.usize(1..=3)).for_each(|_| mutations::mutate(&mut edited, &mut random));
            for fault in compare(&terraform, &base, &edited, &mut tally) {
                println!("=== seed {seed}: {fault}\n{}=== edited\n{}", shown(&model), shown(&edited));
                faults.push(format!("seed {seed}: {fault}"));
            }
        }
    }
    println!("{tally:#?}");
    assert_eq!(faults, [""; 0]);
}

fn installed(terraform: &Terraform, model: &Model) -> Project {
    let project = Project::new(&[]);
    model.files().iter().for_each(|(path, text)| project.write(path, text));
    terraform.run(&project, &["get"]);
    project
}

fn shown(model: &Model) -> String {
    model.files().iter().map(|(path, text)| format!("--- {path}\n{}", foreplan_syntax::format(text))).collect()
}

fn compare(terraform: &Terraform, base: &Project, edited: &Model, tally: &mut BTreeMap<&str, usize>) -> Vec<String> {
    let mut count = |what, amount: usize| *tally.entry(what).or_default() += amount;
    let head = installed(terraform, edited);
    head.write("terraform.tfstate", base.read("terraform.tfstate"));

    let log = terraform.run(&head, &["plan", "-json", "-refresh=false"]);
    if !errors(&log).is_empty() {
        count("plans that Terraform rejects", 1);
        return Vec::new();
    }
    let planned = log.iter().filter(|message| message["type"] == "planned_change").map(|message| &message["change"]);
    let action = |change: &Json| change["action"].as_str().unwrap().replace("remove", "forget");
    let real: BTreeMap<&str, String> =
        planned.map(|it| (it["resource"]["addr"].as_str().unwrap(), action(it))).collect();

    let run = head.run(&["diff", "--output-format", "json", "--base", base.root().to_str().unwrap()]);
    let reported: Json = serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{run:?}"));
    // When nothing calls the child, it is a root of its own.
    let reported: Vec<&Json> =
        reported["changes"].as_array().unwrap().iter().filter(|change| change["root"] == ".").collect();
    let destroys = |action: &str| matches!(action, "delete" | "replace");
    let mut faults = Vec::new();
    for change in &reported {
        let (address, action) = (change["address"].as_str().unwrap(), change["action"].as_str().unwrap());
        let truth = real.get(address).map_or("no change", String::as_str);
        let is_certain = change["certain"] == true;
        faults.extend(
            (is_certain && truth != action).then(|| format!("certain of {action} on {address}, which is {truth}")),
        );
        count("certain predictions", usize::from(is_certain));
        let comes_true = real.iter().any(|(real, action)| destroys(action) && covers(address, real));
        count("destructions that were said to be possible and are none", usize::from(destroys(action) && !comes_true));
    }
    for (address, action) in real.iter().filter(|(_, action)| *action != "read") {
        let covering = reported.iter().filter(|change| covers(change["address"].as_str().unwrap(), address));
        let is_foreseen = covering.into_iter().any(|it| !destroys(action) || destroys(it["action"].as_str().unwrap()));
        faults.extend((!is_foreseen).then(|| format!("missed {action} on {address}")));
        count("real destructions", usize::from(destroys(action)));
    }
    count("predictions", reported.len());
    count("edits", 1);
    faults
}

/// Whether a predicted address covers a real one. A step without a key matches every key. No generated key contains a
/// dot.
fn covers(reported: &str, real: &str) -> bool {
    let fits = |(reported, real): (&str, &str)| reported == real || real.split('[').next() == Some(reported);
    reported.split('.').count() == real.split('.').count() && reported.split('.').zip(real.split('.')).all(fits)
}
