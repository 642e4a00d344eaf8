use foreplan_tests::client::Client;
use foreplan_tests::project::Project;
use foreplan_tests::samples::{FAULTY, ROOT, sound_root};
use serde_json::json;

#[test]
fn the_client_watches_when_it_offers_to() {
    let project = Project::new(FAULTY);
    let offer = json!({ "workspace": { "didChangeWatchedFiles": { "dynamicRegistration": true } } });
    let mut client = Client::start(&project, offer);
    client.diagnostics("child/main.tf", 1);
    project.write("main.tf", sound_root());
    let changes = json!([{ "uri": client.uri("main.tf"), "type": 2 }]);
    client.notify("workspace/didChangeWatchedFiles", json!({ "changes": changes }));
    client.diagnostics("child/main.tf", 0);
    assert!(client.received.iter().any(|message| message["method"] == "client/registerCapability"));
}

#[test]
fn otherwise_the_server_watches() {
    let project = Project::new(FAULTY);
    let mut client = Client::start(&project, json!({}));
    client.diagnostics("child/main.tf", 1);
    project.write("main.tf", sound_root());
    client.diagnostics("child/main.tf", 0);
    project.write("main.tf", ROOT);
    client.diagnostics("child/main.tf", 1);
}

#[test]
fn folders_may_come_and_go() {
    let project = Project::new(&[("main.tf", "locals {")]);
    let mut client = Client::start(&project, json!({}));
    client.diagnostics("main.tf", 1);
    for _ in 0..2 {
        project.write("new/deep/main.tf", "terraform {}\nlocals {");
        client.diagnostics("new/deep/main.tf", 1);
        project.write("new/deep/main.tf", "terraform {}\nlocals {\n  a =\n  b =\n}");
        client.diagnostics("new/deep/main.tf", 2);
        std::fs::remove_dir_all(project.path("new")).unwrap();
        client.diagnostics("new/deep/main.tf", 0);
    }
}

#[test]
fn a_module_outside_the_workspace_is_watched_too() {
    let root = ROOT.replace("./child", "../child");
    let project = Project::new(&[("root/main.tf", &root), FAULTY[1]]);
    let folder = Client::start(&project, json!({})).uri("root");
    let mut client = Client::start_with(&project, json!({ "capabilities": {}, "rootUri": folder }));
    client.diagnostics("root/main.tf", 1);
    project.write("child/main.tf", "");
    client.diagnostics("root/main.tf", 0);
}

#[test]
fn an_open_buffer_overrides_the_disk() {
    let project = Project::new(&[("main.tf", "")]);
    let mut client = Client::start(&project, json!({}));
    client.open("main.tf", "");
    client.diagnostics("main.tf", 0);
    project.write("main.tf", "locals {");
    project.write("other.tf", "locals {");
    client.diagnostics("other.tf", 1);
    client.code_actions("main.tf", &foreplan_tests::client::range((0, 0), (0, 0)));
    client.diagnostics("main.tf", 0);
}

#[test]
fn a_missing_file_elsewhere_in_the_repository_is_watched_for() {
    let root = "output \"a\" {\n  value = file(\"../shared/new/a.txt\")\n}\n";
    let project = Project::new(&[("root/main.tf", root), ("shared/other.txt", ""), (".git/HEAD", "")]);
    let folder = foreplan_tests::client::uri(&project, "root");
    let mut client = Client::start_with(&project, json!({ "capabilities": {}, "rootUri": folder }));
    client.open("root/main.tf", root);
    client.diagnostics("root/main.tf", 1);
    project.write("shared/new/a.txt", "");
    client.diagnostics("root/main.tf", 0);
}

#[test]
fn the_server_watches_for_helix_although_helix_offers_to() {
    let project = Project::new(FAULTY);
    let offer = json!({ "workspace": { "didChangeWatchedFiles": { "dynamicRegistration": true } } });
    let root = foreplan_tests::client::uri(&project, "");
    let params = json!({ "capabilities": offer, "rootUri": root, "clientInfo": { "name": "helix" } });
    let mut client = Client::start_with(&project, params);
    client.diagnostics("child/main.tf", 1);
    project.write("main.tf", sound_root());
    client.diagnostics("child/main.tf", 0);
}
