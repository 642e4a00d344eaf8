//! Downloads of modules and providers, against registries, archives and git repositories on this machine.

mod archives;
mod cache;
mod credentials;
mod git;
mod installed;
#[cfg(target_os = "linux")]
mod learning;
mod providers;
mod registry;

use foreplan_tests::project::{Project, Run};
use foreplan_tests::samples::gate_call;
use foreplan_tests::server;

/// The finding that [`project`] has once its module is downloaded.
const GATED: &str = "main.tf unknown-count module.gate.terraform_data.gate";

fn project(source: &str, more: &str) -> Project {
    Project::new(&[("main.tf", &gate_call(source, more))]).with_cache()
}

/// A Terragrunt unit whose source is expected to call the gate.
fn unit(source: &str) -> Project {
    Project::new(&[("terragrunt.hcl", &format!("terraform {{\n  source = \"{source}\"\n}}\n"))]).with_cache()
}

fn write_in_home(project: &Project, name: &str, text: &str) {
    let path = project.home().join(name);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, text).unwrap();
}

/// Runs `fetch` with these environment variables.
fn fetch_with(project: &Project, variables: &[(&str, &str)]) -> Run {
    let run = Run::of(project.command(&["fetch"]).envs(variables.iter().copied()));
    assert!(!run.stderr.contains("secret"), "{run:?}");
    run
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
