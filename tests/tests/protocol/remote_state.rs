//! The outputs that one root module reads from the state of another.

use foreplan_tests::project::Project;
use serde_json::{Value, json};

use crate::support::{Editor, assert_has, awkward, project};

const NETWORK: &str = r#"terraform {
  backend "gcs" {
    bucket = "acme"
    prefix = "network"
  }
}
output "port" {
  value = 80
}
output "subnet" {
  value = { cidr = "10.0.0.0/24" }
}
"#;
const APP: &str = r#"data "terraform_remote_state" "it" {
  backend = "gcs"
  config  = { bucket = "acme", prefix = "network" }
}
locals {
  network = data.terraform_remote_state.it.outputs
}
resource "terraform_data" "server" {
  triggers_replace = [data.terraform_remote_state.it.outputs.port, local.network["port"]]
}
"#;

fn with_app(app: &str) -> Project {
    project(&[("network/main.tf", NETWORK), ("app/main.tf", app), (".git/HEAD", "")])
}

fn rename(editor: &mut Editor, name: &str, place: &str) -> Value {
    editor.at("rename", name, place, json!({ "newName": "number" }))
}

#[test]
fn outputs_and_their_attributes_are_completed() {
    let project = with_app(APP);
    let mut editor = Editor::start(&project);
    for (receiver, expected) in [
        ("data.terraform_remote_state.it.outputs", json!(["port", "subnet"])),
        ("local.network", json!(["port", "subnet"])),
        ("data.terraform_remote_state.it.outputs.subnet", json!(["cidr"])),
    ] {
        let result =
            editor.typed("completion", "app/more.tf", &format!("output \"a\" {{\n  value = {receiver}.‸\n}}\n"));
        assert_eq!(
            result["items"].as_array().unwrap().iter().map(|it| it["label"].clone()).collect::<Value>(),
            expected
        );
    }
}

#[test]
fn an_output_leads_to_its_declaration_and_back() {
    let project = with_app(APP);
    let mut editor = Editor::start(&project);
    for place in ["outputs.po‸rt", "[\"po‸rt\"]"] {
        let definition = editor.result("definition", "app/main.tf", place);
        assert_eq!(editor.show(&definition), "network/main.tf:7:port");
    }
    let references = editor.result("references", "network/main.tf", "po‸rt");
    let shown: Vec<String> = references.as_array().unwrap().iter().map(|it| editor.show(it)).collect();
    assert_eq!(shown, ["network/main.tf:7:port", "app/main.tf:9:port", "app/main.tf:9:port"]);
}

#[test]
fn an_output_is_renamed_in_both_roots_from_either() {
    for (name, place) in [("network/main.tf", "po‸rt"), ("app/main.tf", "outputs.po‸rt")] {
        let project = with_app(APP);
        let mut editor = Editor::start(&project);
        let response = rename(&mut editor, name, place);
        assert!(response["error"].is_null(), "{response}");
        editor.apply(&response["result"]);
        assert_eq!(editor.text("app/main.tf"), awkward(&APP.replace("port", "number")));
        assert_eq!(editor.text("network/main.tf"), awkward(&NETWORK.replace("port", "number")));
    }
}

#[test]
fn an_output_is_not_renamed_if_a_reader_could_miss_it_silently() {
    for app in [
        APP.replace("local.network[\"port\"]", "try(local.network.port, 0)"),
        APP.replace("local.network[\"port\"]", "lookup(local.network, \"port\", 0)"),
        APP.replace("[\"port\"]", "[lower(\"PORT\")]"),
        APP.replace("local.network[\"port\"]", "{ all = local.network }.all.port"),
        APP.replace("  backend", "  defaults = { port = 0 }\n  backend"),
    ] {
        let response = rename(&mut Editor::start(&with_app(&app)), "network/main.tf", "po‸rt");
        assert_has(response["error"]["message"].as_str().expect(&app), &["../app/main.tf:", "may read `port`"]);
    }
}

#[test]
fn a_rename_reaches_the_whole_repository_and_no_further() {
    for (folder, place) in [("network", "po‸rt"), ("app", "outputs.po‸rt")] {
        let project = with_app(APP);
        let mut editor = Editor::in_folder(&project, folder, json!({}));
        let response = rename(&mut editor, &format!("{folder}/main.tf"), place);
        assert_eq!(editor.apply(&response["result"]), ["app/main.tf", "network/main.tf"]);
    }
    let app = APP.replace("gcs", "local").replace("prefix = \"network\"", "path = \"../network/terraform.tfstate\"");
    let network = "output \"port\" {\n  value = 80\n}\n";
    let project = project(&[("network/main.tf", network), ("app/main.tf", &app), ("app/.git/HEAD", "")]);
    let response = rename(&mut Editor::in_folder(&project, "app", json!({})), "app/main.tf", "outputs.po‸rt");
    assert_has(response["error"]["message"].as_str().unwrap(), &["outside the workspace"]);
}

#[test]
fn the_diagnostics_of_a_reader_follow_the_changes_of_the_producer() {
    let app = APP.replace(", local.network[\"port\"]", ", local.network");
    let project = with_app(&app);
    let mut editor = Editor::start(&project);
    editor.set("app/main.tf", &app);
    let without_output = NETWORK.replace("port", "number");
    let mut expect = |name: &str, text: &str, count: usize| {
        editor.set(name, text);
        let is_missing = |it: &&Value| it["code"] == "unknown-attribute";
        editor.client.diagnostics_when("app/main.tf", |all| all.iter().filter(is_missing).count() == count);
    };
    expect("network/main.tf", &without_output, 1);
    expect("network/main.tf", NETWORK, 0);
    expect("network/main.tf", &without_output, 1);
    expect("network/main.tf", &without_output.replace("\"network\"", "\"moved\""), 0);
    expect("network/main.tf", &without_output, 1);
    // A second root with the same backend makes the producer ambiguous.
    expect("copy/main.tf", NETWORK, 0);
}
