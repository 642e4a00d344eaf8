//! Where the binary of a provider comes from, and how it is verified.

mod cache;
mod local;
mod mirrors;
mod registry;
mod versions;

use std::path::PathBuf;
use std::process::Command;

use foreplan_tests::project::{Project, Run};
use foreplan_tests::providers::{ProviderPackage, ProviderRegistry, install_command as command};

const LOCK: &str = ".terraform.lock.hcl";
const DOWNLOADED: &str = "downloaded\n1.2.0 genuine\n";
const FOUND: &str = "1.2.0 genuine\n";

fn genuine() -> ProviderPackage {
    ProviderPackage::new("acme/thing", "1.2.0", "genuine")
}

fn tampered() -> ProviderPackage {
    ProviderPackage::new("acme/thing", "1.2.0", "tampered")
}

fn requiring(source: &str, constraint: &str) -> String {
    let entry = format!("thing = {{ source = {source:?}, version = {constraint:?} }}");
    format!("terraform {{\n  required_providers {{\n    {entry}\n  }}\n}}\n")
}

/// A root that uses `acme/thing`, and an empty registry that stands for the public ones.
fn setup(lock: Option<&str>) -> (Project, ProviderRegistry) {
    let project = Project::new(&[("main.tf", &requiring("acme/thing", "~> 1.0"))]).with_cache();
    lock.iter().for_each(|text| project.write(LOCK, text));
    let registry = ProviderRegistry::plain();
    registry.configure(&project);
    (project, registry)
}

/// Expects success without a warning, and returns the version and the content of the binary.
#[track_caller]
fn installed_by(command: &mut Command) -> String {
    let run = Run::of(command);
    assert_eq!((run.status, run.stderr.as_str()), (0, ""), "{run:?}");
    run.stdout
}

#[track_caller]
fn installed(project: &Project) -> String {
    installed_by(&mut command(project))
}

#[track_caller]
fn assert_warns(project: &Project, output: &str, warning: &str) {
    let run = Run::of(&mut command(project));
    assert!(run.status == 0 && run.stdout == output && run.stderr.contains(warning), "{run:?}");
}

#[track_caller]
fn assert_refused(project: &Project, reason: &str) {
    let run = Run::of(&mut command(project));
    assert!(run.status == 1 && run.stderr.contains(reason), "{run:?}");
}

fn files_in_cache(project: &Project, folder: &str) -> Vec<PathBuf> {
    std::fs::read_dir(project.cache().join("providers").join(folder)).unwrap().map(|it| it.unwrap().path()).collect()
}
