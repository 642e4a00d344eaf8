//! `foreplan fetch`, against registries, archives and git repositories on this machine.

mod archives;
mod cache;
mod git;
mod registry;
mod server;

use foreplan_tests::project::Project;
use foreplan_tests::samples::gate_call;

/// The finding that [`project`] has once its module is downloaded.
const GATED: &str = "main.tf unknown-count module.gate.terraform_data.gate";

fn project(source: &str, more: &str) -> Project {
    Project::new(&[("main.tf", &gate_call(source, more))]).with_cache()
}

fn found(project: &Project) -> Vec<String> {
    let findings = project.findings(&[]).into_iter();
    findings.map(|it| format!("{} {} {}", it["location"]["path"], it["rule"], it["address"]).replace('"', "")).collect()
}

#[track_caller]
fn fetch(project: &Project, flags: &[&str]) -> String {
    let run = project.run(&[&["fetch"], flags].concat());
    assert_eq!((run.status, run.stdout.as_str()), (0, ""), "{}", run.stderr);
    run.stderr
}

/// Expects the download to fail, and returns the reason.
#[track_caller]
fn refused(project: &Project, flags: &[&str]) -> String {
    let run = project.run(&[&["fetch"], flags].concat());
    assert_eq!(run.status, 1, "{}", run.stderr);
    run.stderr
}
