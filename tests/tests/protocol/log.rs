use std::fs::{self, File};

use foreplan_tests::client::{Client, uri};
use foreplan_tests::project::Project;
use serde_json::{Value, json};

/// The log of a server that finds a repository which git refuses.
fn log_with(options: Value) -> String {
    let project = Project::new(&[("main.tf", ""), (".git", "gitdir: nowhere\n")]).with_cache();
    let log = project.home().join("log");
    let initialize = json!({ "capabilities": {}, "rootUri": uri(&project, ""), "initializationOptions": options });
    let mut client =
        Client::start_command(&project, initialize, project.command(&["server"]).stderr(File::create(&log).unwrap()));
    client.open("terraform.tfvars", "password = \"hunter2\"\n");
    client.diagnostics_when("terraform.tfvars", |_| true);
    client.wait_until(|client| client.received.iter().any(|message| message["method"] == "window/showMessage"));
    fs::read_to_string(log).unwrap()
}

#[test]
fn the_log_says_why_git_failed_and_holds_as_much_as_its_level_asks_for() {
    let [least, usual, most] =
        [json!("error"), Value::Null, json!("trace")].map(|it| log_with(json!({ "logLevel": it })));
    assert_eq!(least, "");
    assert!(usual.contains("not a git repository") && !usual.contains("DEBUG"), "{usual}");
    assert!(most.contains("git rev-parse --git-dir") && !most.contains("hunter2"), "{most}");
}
