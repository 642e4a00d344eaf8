//! The ways in which editors write a Windows path as a URI.

use foreplan_tests::client::{Client, file_uri};
use foreplan_tests::project::Project;
use foreplan_tests::samples::{CAUSE_LINE, FAULTY, ROOT};
use serde_json::json;

/// Opens `main.tf` under another URI than the workspace has. The buffer must replace the file, and be answered.
#[track_caller]
fn assert_same_file(project: &Project, main: &str) {
    let mut client = Client::start(project, json!({}));
    client.diagnostics("child/main.tf", 1);
    client.open_uri(main, &ROOT.replace("depends_on", "# depends_on"));
    client.diagnostics("child/main.tf", 0);

    let position = json!({ "line": CAUSE_LINE - 1, "character": 18 });
    let params = json!({ "textDocument": { "uri": main }, "position": position });
    let definition = client.request("textDocument/definition", params)["result"].to_string();
    assert!(definition.contains(&format!("\"{}\"", client.uri("child/main.tf"))), "{main}: {definition}");
}

#[test]
fn the_case_of_the_drive_and_of_names_does_not_matter() {
    let project = Project::new(FAULTY);
    let uri = file_uri(&project.path("main.tf"));
    let (drive, rest) = uri.split_once("%3A").unwrap();
    for main in [
        format!("{}%3A{rest}", drive.to_lowercase()),
        format!("{}%3a{rest}", drive.to_lowercase()),
        format!("{drive}:{rest}"),
        format!("{drive}:{}", rest.replace('/', "\\")),
        uri.replace("file://", "file://localhost"),
        uri.replace("/ws", "/WS"),
        uri.replace("main.tf", "Main.tf"),
    ] {
        assert_same_file(&project, &main);
    }
}

#[test]
fn a_workspace_with_a_lowercase_drive_is_checked() {
    let project = Project::new(FAULTY);
    let root = file_uri(project.root());
    let (drive, rest) = root.split_once("%3A").unwrap();
    let root = format!("{}%3A{rest}", drive.to_lowercase());
    Client::start_with(&project, json!({ "capabilities": {}, "rootUri": root })).diagnostics("child/main.tf", 1);
}

#[test]
#[ignore = "needs the shares that `scripts/wine` sets up"]
fn a_workspace_on_a_share_or_in_wsl_is_answered() {
    for project in Project::on_each_share(FAULTY) {
        let uri = file_uri(&project.path("main.tf"));
        let (server, rest) = uri["file://".len()..].split_once('/').unwrap();
        for server in [server.into(), server.replace("%24", "$"), server.to_uppercase(), format!("//{server}")] {
            assert_same_file(&project, &format!("file://{server}/{rest}"));
        }
    }
}
