//! `foreplan schema add` with real providers that are not bundled, from a registry on loopback.

use foreplan_tests::project::Project;
use foreplan_tests::providers::{ProviderPackage, ProviderRegistry};
use serde_json::Value;

/// A committed root with a lock file, after `schema add`.
fn learnt(source: &str, version: &str, main: &str) -> Project {
    let (package, registry) = (ProviderPackage::of_build(source, version), ProviderRegistry::plain());
    let name = source.rsplit('/').next().unwrap();
    let versions = format!("terraform {{\n  required_providers {{\n    {name} = {{ source = {source:?} }}\n  }}\n}}\n");
    let files = [("main.tf", main), ("versions.tf", &versions), (".terraform.lock.hcl", &package.lock_entry())];
    let project = Project::committed(&files);
    registry.publish(&package);
    registry.configure(&project);
    let run = project.run(&["schema", "add"]);
    assert!(run.status == 0 && run.stderr.contains("and probed") && !run.stderr.contains("not"), "{run:?}");
    project
}

fn errors_after(project: &Project, from: &str, to: &str) -> Vec<Value> {
    let original = project.read("main.tf");
    project.write("main.tf", original.replace(from, to));
    let findings = project.findings(&[]);
    project.write("main.tf", original);
    findings.into_iter().filter(|it| it["severity"] == "error").map(|it| it["rule"].clone()).collect()
}

fn certainly_destroys(project: &Project, from: &str, to: &str) -> bool {
    let original = project.read("main.tf");
    project.write("main.tf", original.replace(from, to));
    let run = project.run(&["diff", "--fail-on", "certain-destroy"]);
    project.write("main.tf", original);
    assert!(run.status < 2, "{run:?}");
    run.status == 1
}

#[test]
fn a_provider_that_is_not_bundled_is_checked_and_compared() {
    let main = "resource \"github_team_membership\" \"a\" {\n  team_id = \"7\"\n  username = \"ada\"\n  role = \"member\"\n}\n\
                resource \"github_repository\" \"a\" {\n  name = \"site\"\n  visibility = \"private\"\n}\n";
    let project = learnt("integrations/github", "5.45.0", main);
    assert_eq!(errors_after(&project, "role", "rank"), ["unknown-argument"]);
    assert_eq!(errors_after(&project, "private", "secret"), ["invalid-value"]);
    assert!(certainly_destroys(&project, "ada", "grace"));
    assert!(!certainly_destroys(&project, "\"member\"", "\"maintainer\""));
}

#[test]
fn another_version_of_a_bundled_provider_gets_facts_of_its_own() {
    let main = "resource \"tls_private_key\" \"a\" {\n  algorithm = \"RSA\"\n}\n";
    let project = learnt("hashicorp/tls", "4.1.0", main);
    assert_eq!(errors_after(&project, "RSA", "DES"), ["invalid-value"]);
    assert!(certainly_destroys(&project, "RSA", "ECDSA"));
}
