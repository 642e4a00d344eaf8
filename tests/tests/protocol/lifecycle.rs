use foreplan_tests::client::Client;
use foreplan_tests::project::Project;
use serde_json::{Value, json};

#[test]
fn it_pushes_diagnostics_and_does_not_also_offer_pull() {
    let project = Project::new(&[]);
    let client = Client::start(&project, json!({ "textDocument": { "diagnostic": {} } }));
    let capabilities = &client.initialized["capabilities"];
    assert_eq!(capabilities["diagnosticProvider"], Value::Null);
    assert_eq!(capabilities["textDocumentSync"]["change"], 2);
    assert_eq!(capabilities["positionEncoding"], "utf-16");
}

#[test]
fn it_exits_on_request() {
    let project = Project::new(&[]);
    let mut client = Client::start(&project, json!({}));
    assert_eq!(client.request("shutdown", Value::Null).get("result"), Some(&Value::Null));
    client.notify("exit", Value::Null);
    assert_eq!(client.exit_status(), Some(0));
}

#[test]
fn it_exits_when_the_client_vanishes() {
    let project = Project::new(&[("main.tf", "a =")]);
    let mut client = Client::start(&project, json!({}));
    client.hang_up();
    assert_eq!(client.exit_status(), Some(1));
}

#[test]
fn a_bad_request_fails_alone() {
    let project = Project::new(&[]);
    let mut client = Client::start(&project, json!({}));
    assert_eq!(client.request("textDocument/codeAction", json!({ "range": 1 }))["error"]["code"], -32602);
    client.open("main.tf", "locals {");
    client.diagnostics("main.tf", 1);
}

#[test]
fn workspace_folders_come_and_go() {
    let project = Project::new(&[("a/main.tf", "locals {")]);
    let mut client = Client::start_with(&project, json!({ "capabilities": {} }));
    let folders = json!([{ "uri": client.uri("a"), "name": "a" }]);
    client.notify("workspace/didChangeWorkspaceFolders", json!({ "event": { "added": folders, "removed": [] } }));
    client.diagnostics("a/main.tf", 1);
    client.notify("workspace/didChangeWorkspaceFolders", json!({ "event": { "added": [], "removed": folders } }));
    client.diagnostics("a/main.tf", 0);
}
