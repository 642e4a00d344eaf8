//! The diagnostic of a provider without data, and the action that adds it.

use foreplan_tests::client::Client;
use foreplan_tests::project::Project;
use foreplan_tests::providers::{ProviderPackage, ProviderRegistry};
use serde_json::{Value, json};

use crate::support::assert_has;

const REQUIREMENT: &str = "terraform {\n  required_providers {\n    thing = { source = \"acme/thing\" }\n  }\n}\n";
const PARTS: &str = r#"resource "thing_part" "a" {
  name = "one"
  nots = "misspelt"
}
resource "thing_part" "b" {
  name = "two"
}
"#;
const LOCK: &str = ".terraform.lock.hcl";

fn setup(files: &[(&str, &str)]) -> (Project, ProviderRegistry) {
    let (project, registry) = (Project::new(files).with_cache(), ProviderRegistry::plain());
    registry.configure(&project);
    (project, registry)
}

/// Publishes the fake provider, and returns its entry for a lock file.
fn publish(project: &Project, registry: &ProviderRegistry, version: &str) -> String {
    let program = std::env::var("CARGO_BIN_EXE_fake-provider").unwrap();
    let script = format!("#!/bin/sh\nexec {program:?} works {:?}\n", project.home().join("calls"));
    let package = ProviderPackage::new("acme/thing", version, script);
    registry.publish(&package);
    package.lock_entry()
}

fn start<'a>(project: &'a Project, file: &str) -> Client<'a> {
    let mut client = Client::start(project, json!({ "window": { "workDoneProgress": true } }));
    client.open(file, &project.read(file));
    client
}

fn is_not_checked(diagnostic: &Value) -> bool {
    diagnostic["code"] == "not-checked"
}

/// Expects one diagnostic about a provider, and returns its action.
#[track_caller]
fn offered(client: &mut Client, file: &str) -> Value {
    let mut diagnostics = client.diagnostics_when(file, |all| all.iter().any(is_not_checked));
    diagnostics.retain(is_not_checked);
    assert_eq!(diagnostics.len(), 1, "{diagnostics:?}");
    let mut actions = client.code_actions(file, &diagnostics[0]["range"]);
    actions.retain(|action| action["command"]["command"] == "foreplan.addProviders");
    assert_eq!(actions.len(), 1, "{actions:?}");
    // An editor may apply a preferred action without asking.
    assert!(actions[0]["diagnostics"] == json!(diagnostics) && actions[0]["isPreferred"].is_null());
    actions.remove(0)
}

/// Runs a command, and returns the message at its end.
fn execute(client: &mut Client, command: &Value) -> String {
    client.ask("workspace/executeCommand", command.clone());
    let shown = client.wait_for(|message| message["method"] == "window/showMessage");
    shown["params"]["message"].as_str().unwrap().into()
}

fn await_schema_error(client: &mut Client, file: &str) {
    let is_error = |it: &Value| it["code"] == "unknown-argument" && it["severity"] == 1;
    client.diagnostics_when(file, |all| all.iter().any(is_error) && !all.iter().any(is_not_checked));
}

#[test]
fn a_provider_is_downloaded_and_run_only_by_its_action() {
    let (project, registry) = setup(&[("versions.tf", REQUIREMENT), ("main.tf", PARTS)]);
    project.write(LOCK, publish(&project, &registry, "1.2.0"));
    let mut client = start(&project, "main.tf");
    let action = offered(&mut client, "main.tf");
    assert_eq!(action["title"], "Add the provider `acme/thing` (downloads and runs it)");
    assert!(registry.server.asked().is_empty() && !project.home().join("calls").exists());

    assert_has(&execute(&mut client, &action["command"]), &["Added 1 provider", "acme/thing 1.2.0"]);
    await_schema_error(&mut client, "main.tf");
    let has_shown =
        |client: &Client, text: &str| client.received.iter().any(|it| it["params"]["value"]["message"] == text);
    client.wait_until(|it| has_shown(it, "Downloading acme/thing 1.2.0") && has_shown(it, "Probing acme/thing 1.2.0"));
}

#[test]
fn a_locked_version_that_is_newer_than_the_data_is_offered() {
    let (project, registry) = setup(&[("versions.tf", REQUIREMENT), ("main.tf", PARTS)]);
    project.write(LOCK, publish(&project, &registry, "1.2.0"));
    assert_eq!(project.run(&["schema", "add"]).status, 0);
    project.write(LOCK, publish(&project, &registry, "1.3.0"));
    let mut client = start(&project, "main.tf");
    let action = offered(&mut client, "main.tf");
    assert_has(&execute(&mut client, &action["command"]), &["acme/thing 1.3.0"]);
    await_schema_error(&mut client, "main.tf");

    let lock = ProviderPackage::new("hashicorp/aws", "6.999.0", "").lock_entry();
    let (bundled, _registry) = setup(&[("main.tf", "resource \"aws_vpc\" \"a\" {}\n"), (LOCK, &lock)]);
    assert_has(&offered(&mut start(&bundled, "main.tf"), "main.tf")["title"].to_string(), &["`hashicorp/aws`"]);
}

#[test]
fn the_action_adds_only_its_provider_for_the_roots_that_call_the_module() {
    let call = "module \"a\" {\n  source = \"../shared\"\n}\nresource \"other_item\" \"a\" {}\n";
    let module = format!("{REQUIREMENT}{PARTS}");
    let (project, registry) =
        setup(&[("a/main.tf", call), ("b/main.tf", call), ("c/main.tf", &module), ("shared/main.tf", &module)]);
    for (root, version) in [("a", "1.1.0"), ("b", "2.0.0"), ("c", "3.0.0")] {
        project.write(&format!("{root}/{LOCK}"), publish(&project, &registry, version));
    }
    let mut client = start(&project, "shared/main.tf");
    let action = offered(&mut client, "shared/main.tf");
    let message = execute(&mut client, &action["command"]);
    assert!(message.starts_with("Added 2 providers") && !message.contains("Failed"), "{message}");
    await_schema_error(&mut client, "shared/main.tf");

    let message = execute(&mut client, &json!({ "command": "foreplan.addProviders" }));
    assert_has(&message, &["Added 1 provider", "Already up to date: 2", "Could not add hashicorp/other"]);
}

#[test]
fn a_tampered_download_is_reported_and_stays_on_offer() {
    let lock = ProviderPackage::new("acme/thing", "1.2.0", "genuine").lock_entry();
    let (project, registry) = setup(&[("versions.tf", REQUIREMENT), ("main.tf", PARTS), (LOCK, &lock)]);
    publish(&project, &registry, "1.2.0");
    let mut client = start(&project, "main.tf");
    let action = offered(&mut client, "main.tf");
    assert_has(&execute(&mut client, &action["command"]), &["Failed: 1", "may have been tampered with"]);
    assert!(!project.home().join("calls").exists());
    assert_eq!(offered(&mut client, "main.tf"), action);
}

#[test]
fn a_misspelt_argument_does_not_add_all_providers() {
    let (project, _registry) = setup(&[("versions.tf", REQUIREMENT), ("main.tf", PARTS)]);
    let command = json!({ "command": "foreplan.addProviders", "arguments": [{ "providers": "acme/other" }] });
    assert_eq!(start(&project, "main.tf").request("workspace/executeCommand", command)["error"]["code"], -32602);
}
