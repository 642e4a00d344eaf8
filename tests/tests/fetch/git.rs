use foreplan_tests::project::Project;
use foreplan_tests::remote::Repository;
use foreplan_tests::samples::{GATE, gate_call};

use crate::{GATED, fetch, found, project, refused};

const HARMLESS: &str = "variable \"id\" {}\n";

#[test]
fn a_ref_is_a_tag_a_branch_or_a_commit() {
    let repository = Repository::new();
    let commit = repository.commit(&[("sub/main.tf", GATE)], "v1");
    repository.commit(&[("sub/main.tf", HARMLESS)], "v2");
    for (reference, is_gated) in [("v1", true), (&commit, true), (&commit[..8], true), ("main", false), ("", false)] {
        let project = project(&format!("git::{}//sub?ref={reference}", repository.url()), "");
        fetch(&project, &[]);
        assert_eq!(found(&project) == [GATED], is_gated, "{reference}");
    }
    assert!(
        refused(&project(&format!("git::{}?ref=v3", repository.url()), ""), &[])
            .contains("has no branch, tag or commit named `v3`")
    );
}

#[test]
fn a_branch_moves_only_with_upgrade() {
    let repository = Repository::new();
    repository.commit(&[("main.tf", GATE)], "v1");
    let project = project(&format!("git::{}", repository.url()), "");
    fetch(&project, &[]);
    repository.commit(&[("main.tf", HARMLESS)], "v2");
    assert!(fetch(&project, &[]).contains("Already in the cache: 1."));
    assert_eq!(found(&project), [GATED]);
    fetch(&project, &["--upgrade"]);
    assert!(found(&project).is_empty());
}

#[test]
fn the_shorthands_go_through_the_user_s_git_configuration() {
    let repository = Repository::new();
    repository.commit(&[("sub/main.tf", GATE)], "v1");
    let rewrites = format!(
        "[url \"{}\"]\ninsteadOf = https://github.com/acme/gate.git\ninsteadOf = ssh://git@github.com/acme/gate.git\n\
         [protocol]\nallow = never\n[protocol \"file\"]\nallow = always\n",
        repository.url()
    );
    for source in ["github.com/acme/gate//sub?ref=v1", "github.com/acme/gate/sub", "git@github.com:acme/gate.git//sub"]
    {
        let project = project(source, "");
        std::fs::write(project.home().join(".gitconfig"), &rewrites).unwrap();
        fetch(&project, &[]);
        assert_eq!(found(&project), [GATED], "{source}");
    }
}

#[test]
fn what_a_fetched_module_calls_is_fetched_too_and_one_failure_stops_nothing() {
    let (outer, inner) = (Repository::new(), Repository::new());
    inner.commit(&[("main.tf", GATE)], "v1");
    outer.commit(&[("main.tf", &gate_call(&format!("git::{}", inner.url()), ""))], "v1");
    let calls = format!(
        "module \"bucket\" {{\n  source = \"s3::https://example.test/a.zip\"\n}}\nmodule \"outer\" {{\n  source = \"git::{}\"\n}}\n",
        outer.url()
    );
    let project = Project::new(&[("main.tf", &calls)]).with_cache();
    let reported = refused(&project, &[]);
    assert!(
        reported.contains("Could not download s3::https://example.test/a.zip")
            && reported.contains("Downloaded 2 packages"),
        "{reported}"
    );
    assert_eq!(found(&project), ["main.tf unknown-count module.outer.module.gate.terraform_data.gate"]);
}

#[cfg(unix)]
#[test]
fn a_link_out_of_the_package_is_dropped() {
    let (repository, private) = (Repository::new(), Project::new(&[("main.tf", GATE)]));
    std::os::unix::fs::symlink(private.path("main.tf"), repository.path().join("linked.tf")).unwrap();
    repository.commit(&[("main.tf", HARMLESS)], "v1");
    let project = project(&format!("git::{}", repository.url()), "");
    fetch(&project, &[]);
    assert!(found(&project).is_empty());
}

#[test]
fn a_unit_s_source_is_fetched() {
    let repository = Repository::new();
    repository.commit(&[("root/main.tf", &gate_call("../gate", "")), ("gate/main.tf", GATE)], "v1");
    let unit = format!("terraform {{\n  source = \"git::{}//root?ref=v1\"\n}}\n", repository.url());
    let project = Project::new(&[("live/terragrunt.hcl", &unit)]).with_cache();
    assert!(project.run(&["check"]).stderr.contains("foreplan fetch"));
    assert_eq!(project.run(&["check", "--fetch"]).status, 1);
    assert_eq!(found(&project), ["live/terragrunt.hcl unknown-count module.gate.terraform_data.gate"]);
}
