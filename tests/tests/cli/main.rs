//! The `foreplan` command, run as a user runs it.

mod bad_input;
mod baseline;
mod check;
mod eval;
mod fix;
mod formats;
mod limits;
mod reference;
mod saved_files;
mod schemas;
mod settings;
mod support;
mod trust;

use foreplan_tests::project::Project;
use serde_json::Value;

fn findings(project: &Project, arguments: &[&str]) -> Vec<Value> {
    let run = project.run(&[&["check", "--output-format", "json"], arguments].concat());
    let mut report: Value = serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{run:?}"));
    assert_eq!(report["version"], 1);
    serde_json::from_value(report["findings"].take()).unwrap()
}

fn paths(project: &Project, arguments: &[&str]) -> Vec<Value> {
    findings(project, arguments).iter().map(|finding| finding["location"]["path"].clone()).collect()
}
