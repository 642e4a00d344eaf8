//! Makes one random mistake at a time in the modules under tests/working, and asks the real Terraform for a plan.
//!
//! `FOREPLAN_MISTAKES` is how many, and `FOREPLAN_SEED` picks them.

mod mutations;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_analysis::{FileKind, MemoryFiles, Settings};
use foreplan_rules::{Checker, Finding, Outcome, Severity};
use foreplan_tests::case::Case;
use foreplan_tests::project::Project;

use crate::setting;
use crate::terraform::{Terraform, errors};

const ROOT: &str = "/root";
/// Each as often as it is listed. The aws provider takes seconds to start.
const MODULES: [&str; 9] =
    ["platform", "inventory", "platform", "inventory", "network", "platform", "inventory", "platform", "inventory"];
const PROVIDERS: [(&str, &str); 5] =
    [("aws", "6.46.0"), ("cloudinit", "2.4.0"), ("local", "2.9.0"), ("random", "3.9.0"), ("tls", "4.3.0")];

type Files = BTreeMap<PathBuf, String>;

#[test]
fn mistakes() {
    let terraform = Terraform::with(&PROVIDERS);
    for name in MODULES.iter().collect::<std::collections::BTreeSet<_>>() {
        let files = files_of(name);
        assert_eq!(rejection(&terraform, &files), None, "{name} must work");
        assert_eq!(reported(&files).first().map(|it| &it.message), None, "{name} must be quiet");
    }

    let first = setting("FOREPLAN_SEED", 1) as u64 * 10_000;
    let (mut caught, mut missed, mut accepted, mut false_alarms) = (0, 0, 0, Vec::new());
    for seed in (first..).take(setting("FOREPLAN_MISTAKES", 45)) {
        let mut files = files_of(MODULES[seed as usize % MODULES.len()]);
        let mistake = mutations::make_one(&mut files, &mut fastrand::Rng::with_seed(seed));
        match (rejection(&terraform, &files), reported(&files).first()) {
            (Some(_), Some(_)) => caught += 1,
            (None, None) => accepted += 1,
            (Some(error), None) => {
                println!("missed {seed}: {mistake}\n    {error}");
                missed += 1;
            }
            (None, Some(finding)) => {
                println!("FALSE ALARM {seed}: {mistake}\n    {}", finding.message);
                false_alarms.push(seed);
            }
        }
    }
    println!(
        "reported {caught} of {} rejected, and {} of {} accepted",
        caught + missed,
        false_alarms.len(),
        accepted + false_alarms.len()
    );
    assert!(false_alarms.is_empty(), "false alarms for the seeds {false_alarms:?}");
    assert!(caught >= 9 * missed, "less than 90% of the rejected were reported");
}

fn files_of(name: &str) -> Files {
    let case = Case::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("working").join(name)).unwrap();
    case.files().into_iter().map(|(path, content)| (path, String::from_utf8(content).unwrap())).collect()
}

fn rejection(terraform: &Terraform, files: &Files) -> Option<String> {
    let project = Project::new(&[]);
    files.iter().for_each(|(path, text)| project.write(path.to_str().unwrap(), text));
    terraform.run(&project, &["get"]);
    let log = terraform.run(&project, &["plan", "-json"]);
    match errors(&log).first() {
        Some(error) => Some(format!("{}: {}", error["summary"], error["detail"]).chars().take(260).collect()),
        // Some errors come before the output is JSON.
        None => log.iter().all(|line| line["type"] != "change_summary").then(|| "no plan".into()),
    }
}

/// The warnings and errors that say the plan fails.
fn reported(files: &Files) -> Vec<Finding> {
    let memory = Arc::new(MemoryFiles::default());
    files.iter().for_each(|(path, text)| memory.write(Path::new(ROOT).join(path), text));
    let mut settings = Settings::default();
    settings.workspace.push(ROOT.into());
    let mut findings = Checker::new(memory, settings).check(&[ROOT.into()]).findings;
    findings
        .retain(|it| it.severity > Severity::Hint && it.outcome.is_none_or(|outcome| outcome == Outcome::PlanError));
    findings
}

fn is_code(path: &Path) -> bool {
    FileKind::of(path).is_plan_input()
}
