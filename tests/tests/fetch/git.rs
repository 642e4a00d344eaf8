use foreplan_tests::project::Project;
use foreplan_tests::remote::Repository;
use foreplan_tests::samples::{GATE, gate_call};

use crate::server::{Answer, Server};
use crate::{GATED, fetch, fetch_with, found, project, refused, unit, write_in_home};

const HARMLESS: &str = "variable \"id\" {}\n";
const ONLY_FILES: &str = "[protocol]\nallow = never\n[protocol \"file\"]\nallow = always\n";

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
    let rewrites =
        rewritten_to(&repository, &["https://github.com/acme/gate.git", "ssh://git@github.com/acme/gate.git"]);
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

/// Git configuration that rewrites some addresses to a repository, and allows no other protocol.
fn rewritten_to(repository: &Repository, addresses: &[&str]) -> String {
    let rewrites: String = addresses.iter().map(|address| format!("insteadOf = {address}\n")).collect();
    format!("[url \"{}\"]\n{rewrites}{ONLY_FILES}", repository.url())
}

#[test]
fn the_addresses_that_only_terragrunt_accepts_are_fetched() {
    let repository = Repository::new();
    repository.commit(&[("root/main.tf", &gate_call("./gate", "")), ("root/gate/main.tf", GATE)], "v1");
    let addresses =
        ["https://gitlab.com/acme/gate.git", "https://github.com/acme/gate.git", "ssh://git@example.test/gate.git"];
    for source in [
        "gitlab.com/acme/gate//root?ref=v1",
        "gitlab.com/acme/gate/root",
        "https://gitlab.com/acme/gate.git//root",
        "https://github.com/acme/gate//root?ref=v1",
        "ssh://git@example.test/gate.git//root?ref=v1",
    ] {
        let (project, proxy) = (unit(source), Server::plain());
        write_in_home(&project, ".gitconfig", &rewritten_to(&repository, &addresses));
        // The proxy keeps an address that is mistaken for a web page on this machine.
        assert_eq!(fetch_with(&project, &[("HTTPS_PROXY", &proxy.url(""))]).status, 0, "{source}");
        assert_eq!(found(&project), ["terragrunt.hcl unknown-count module.gate.terraform_data.gate"], "{source}");
    }
}

#[test]
fn the_hash_function_is_the_server_s_and_not_the_user_s_default() {
    for (of_server, default) in [("sha1", "sha256"), ("sha256", "sha1"), ("sha256", "sha256")] {
        let repository = Repository::with_hash(of_server);
        repository.commit(&[("main.tf", GATE)], "v1");
        let project = project(&format!("git::{}?ref=v1", repository.url()), "");
        write_in_home(&project, ".gitconfig", &format!("[init]\ndefaultObjectFormat = {default}\n"));
        assert_eq!(fetch_with(&project, &[("GIT_DEFAULT_HASH", default)]).status, 0, "{of_server} {default}");
        assert_eq!(found(&project), [GATED]);
    }
}

#[test]
fn the_git_configuration_for_the_folder_of_the_root_module_applies() {
    let repository = Repository::new();
    repository.commit(&[("main.tf", GATE)], "v1");
    for (folder, status) in [("team", 0), ("other", 1)] {
        let call = gate_call("git::https://example.test/gate.git", "");
        let project = Project::new(&[(&format!("{folder}/live/main.tf"), &call)]).with_cache();
        let include = "[includeIf \"gitdir:team/live/\"]\npath = team.inc\n";
        write_in_home(&project, ".gitconfig", &format!("{include}{ONLY_FILES}"));
        write_in_home(&project, "team.inc", &rewritten_to(&repository, &["https://example.test/gate.git"]));
        assert_eq!(fetch_with(&project, &[]).status, status, "{folder}");
    }
}

#[test]
fn submodules_are_checked_out() {
    let (outer, inner) = (Repository::new(), Repository::new());
    inner.commit(&[("main.tf", GATE)], "v1");
    outer.git(&["-c", "protocol.file.allow=always", "submodule", "add", &inner.url(), "sub"]);
    outer.commit(&[], "v1");
    let project = project(&format!("git::{}//sub", outer.url()), "");
    write_in_home(&project, ".gitconfig", ONLY_FILES);
    fetch(&project, &[]);
    assert_eq!(found(&project), [GATED]);
}

#[test]
fn a_password_for_git_is_not_written_to_the_cache() {
    let server = Server::plain();
    let challenge = Answer::with_header(401, "WWW-Authenticate", "Basic realm=\"git\"");
    server.answer("/a.git/info/refs", [challenge, Answer { stalls_at: Some(1), ..Answer::of("long") }]);
    let project = project(&format!("git::http://me:secret%40@{}/a.git", server.host), "");
    let mut running = project.command(&["fetch"]);
    // Git gives up on the stalled response by itself, and so does not outlive the test.
    running.envs([("GIT_HTTP_LOW_SPEED_LIMIT", "1000"), ("GIT_HTTP_LOW_SPEED_TIME", "2")]);
    let mut running = running.stderr(std::process::Stdio::null()).spawn().unwrap();
    while !server.asked().iter().any(|head| head.contains("Basic bWU6c2VjcmV0QA==")) {
        assert_eq!(running.try_wait().unwrap(), None);
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    running.kill().unwrap();
    running.wait().unwrap();
    let scratch = std::fs::read_dir(project.cache().join("modules/v1/scratch")).unwrap().next().unwrap().unwrap();
    let configuration = std::fs::read_to_string(scratch.path().join("files/.git/config")).unwrap();
    assert!(configuration.contains(&server.host) && !configuration.contains("secret"), "{configuration}");
}

#[cfg(unix)]
#[test]
fn ssh_is_told_not_to_prompt() {
    use std::os::unix::fs::PermissionsExt;

    for (configuration, expected) in
        [("", "force false -o BatchMode=yes"), ("[core]\nsshCommand = ssh -i key\n", "force false -i key")]
    {
        let project = project("git@127.0.0.1:gate.git", "");
        write_in_home(&project, ".gitconfig", configuration);
        write_in_home(&project, "bin/ssh", "#!/bin/sh\necho $SSH_ASKPASS_REQUIRE $SSH_ASKPASS \"$@\" >&2\nexit 255\n");
        let folder = project.home().join("bin");
        std::fs::set_permissions(folder.join("ssh"), std::fs::Permissions::from_mode(0o755)).unwrap();
        let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
        let run = fetch_with(&project, &[("PATH", &path)]);
        assert!(run.status == 1 && run.stderr.contains(expected), "{run:?}");
    }
}
