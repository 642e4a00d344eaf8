use std::fs;
use std::path::PathBuf;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use foreplan_tests::client::Client;
use foreplan_tests::project::Project;
use foreplan_tests::samples::GATE;
use serde_json::json;

use crate::archives::tar_gz;
use crate::server::{Answer, Server};
use crate::{GATED, fetch, found, project};

/// The gate comes last, so that a package which is half there has a finding of another kind.
fn large_archive() -> Vec<u8> {
    let names: Vec<String> = (0..300).map(|number| format!("file{number}.tf")).collect();
    let files: Vec<(&str, &str)> = names.iter().map(|name| (name.as_str(), "\n")).chain([("main.tf", GATE)]).collect();
    tar_gz(&files)
}

fn start(project: &Project) -> Child {
    project.command(&["fetch"]).stderr(Stdio::null()).spawn().unwrap()
}

fn packages(project: &Project) -> Vec<PathBuf> {
    fs::read_dir(project.cache().join("modules/v1/packages")).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn a_fetch_that_is_killed_at_any_point_leaves_a_cache_that_works() {
    let server = Server::plain();
    let source = server.answer("/a.tgz", [Answer::of(large_archive())]);
    let started = Instant::now();
    fetch(&project(&source, ""), &[]);
    let whole = started.elapsed();
    for step in 0..25 {
        let project = project(&source, "");
        let mut running = start(&project);
        std::thread::sleep(whole * step / 20);
        running.kill().unwrap();
        running.wait().unwrap();
        assert!(found(&project).iter().all(|finding| finding == GATED));
        fetch(&project, &[]);
        assert_eq!(found(&project), [GATED]);
    }
}

#[test]
fn a_run_that_hangs_does_not_block_another() {
    let server = Server::plain();
    let answers = [Answer { stalls_at: Some(100), ..Answer::of(large_archive()) }, Answer::of(large_archive())];
    let project = project(&server.answer("/a.tgz", answers), "");
    let mut hanging = start(&project);
    while server.asked().is_empty() {
        assert_eq!(hanging.try_wait().unwrap(), None);
        std::thread::sleep(Duration::from_millis(10));
    }
    let others: Vec<Child> = (0..4).map(|_| start(&project)).collect();
    assert!(others.into_iter().all(|mut run| run.wait().unwrap().success()));
    hanging.kill().unwrap();
    hanging.wait().unwrap();
    assert_eq!((found(&project), packages(&project).len()), (vec![GATED.into()], 1));
}

#[test]
fn no_fix_edits_the_cache_and_a_deleted_package_is_fetched_again() {
    let server = Server::plain();
    let faulty = "variable \"id\" {}\nresource \"terraform_data\" \"gate\" {\n  for_each = toset([var.id])\n}\n";
    let project = project(&server.answer("/a.tgz", [Answer::of(tar_gz(&[("main.tf", faulty)]))]), "");
    assert_eq!(project.run(&["check", "--fetch", "--fix", "--unsafe-fixes"]).status, 1);
    let package = packages(&project).remove(0);
    assert_eq!(fs::read_to_string(package.join("main.tf")).unwrap(), faulty);

    fs::remove_dir_all(package).unwrap();
    assert!(found(&project).is_empty());
    fetch(&project, &[]);
    assert_eq!(found(&project).len(), 1);
}

#[test]
fn the_editor_downloads_when_asked_and_notices_a_fetch() {
    for is_asked in [true, false] {
        let server = Server::plain();
        let project = project(&server.answer("/a.tgz", [Answer::of(tar_gz(&[("main.tf", GATE)]))]), "");
        let mut client = Client::start(&project, json!({}));
        client.open("main.tf", &project.read("main.tf"));
        let hint = client.diagnostics("main.tf", 1).remove(0);
        assert!(hint["code"] == "unseen-module" && server.asked().is_empty(), "{hint}");
        if is_asked {
            let action = client.code_actions("main.tf", &hint["range"]).remove(0);
            assert_eq!(action["title"], "Download modules");
            client.request("workspace/executeCommand", action["command"].clone());
        } else {
            fetch(&project, &[]);
        }
        client.diagnostics_when("main.tf", |all| !all.is_empty() && all.iter().all(|it| it["code"] == "unknown-count"));
    }
}
