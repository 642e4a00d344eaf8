//! Editing the variable files of environments, which may be outside the root and shared by several roots.

use foreplan_tests::project::Project;
use serde_json::{Value, json};

use crate::support::{Editor, assert_has, project};

const API: &str = r#"variable "region" {}
variable "replicas" {
  description = "How many copies run."
  type        = number
}
variable "password" {
  sensitive = true
}
output "a" {
  value = [var.region, var.replicas]
}
"#;

const WEB: &str = r#"variable "region" {}
variable "site" {
  description = "The public site."
  type        = object({ domain = string, cached = optional(bool) })
}
variable "theme" {}
output "a" {
  value = [var.region, var.site, var.theme]
}
"#;

const COMMON: &str = "variables/prod/common.tfvars";
const API_PROD: &str = "variables/prod/api.tfvars";

fn repository() -> Project {
    project(&[
        ("deployments/api/main.tf", API),
        ("deployments/web/main.tf", WEB),
        ("variables/dev/common.tfvars", "region = \"us\"\nsite = { domain = \"dev\" }\n"),
        ("variables/dev/api.tfvars", "replicas = 1\npassword = \"hunter-dev\"\n"),
        ("variables/dev/web.tfvars", "theme = \"dark\"\n"),
        (COMMON, "region = \"eu\"\nsite = { domain = \"www\" }\n"),
        (API_PROD, "replicas = 3\npassword = \"hunter-prod\"\n"),
        ("variables/prod/web.tfvars", "theme = \"light\"\n"),
    ])
}

fn labels(editor: &mut Editor, name: &str, text: &str) -> Vec<String> {
    let list = editor.typed("completion", name, text);
    let labels = list["items"].as_array().unwrap().iter().map(|item| item["label"].as_str().unwrap().to_owned());
    let mut labels: Vec<String> = labels.filter(|label| !label.contains(' ')).collect();
    labels.sort();
    labels
}

fn shown(editor: &Editor, locations: &Value) -> Vec<String> {
    locations.as_array().unwrap().iter().map(|location| editor.show(location)).collect()
}

fn renamed(editor: &mut Editor, name: &str, place: &str) -> Vec<String> {
    let response = editor.at("rename", name, place, json!({ "newName": "renamed" }));
    assert_eq!(response["error"], Value::Null);
    editor.apply(&response["result"])
}

#[test]
fn a_file_outside_its_root_has_every_feature() {
    let project = repository();
    let mut editor = Editor::start(&project);
    let definition = editor.result("definition", API_PROD, "repl‸icas");
    assert_eq!(editor.show(&definition), "deployments/api/main.tf:2:replicas");
    assert_has(
        &editor.hover(API_PROD, "repl‸icas"),
        &["How many copies run.", "`dev`", "= 1", "`prod`", "= 3", "number"],
    );
    let secret = editor.hover(API_PROD, "pass‸word");
    assert!(secret.contains("(sensitive value)") && !secret.contains("hunter"), "{secret}");
    assert_eq!(labels(&mut editor, API_PROD, "replicas = 3\n‸\n"), ["password", "region"]);

    editor.set(API_PROD, "replicas = \"many\"\n");
    editor.client.diagnostics_when(API_PROD, |all| all.iter().any(|it| it["message"].to_string().contains("number")));
    editor.set(API_PROD, "replicas = 3\n");
    editor.client.diagnostics(API_PROD, 0);
    assert_eq!(
        renamed(&mut editor, API_PROD, "repl‸icas"),
        ["deployments/api/main.tf", "variables/dev/api.tfvars", API_PROD]
    );
}

#[test]
fn a_file_without_a_variable_yet_gets_completion() {
    let project = repository();
    let mut editor = Editor::start(&project);
    assert_eq!(labels(&mut editor, API_PROD, "re‸\n"), ["password", "region", "replicas"]);
    assert_eq!(labels(&mut editor, COMMON, "‸\n"), ["password", "region", "replicas", "site", "theme"]);
    assert_eq!(labels(&mut editor, "variables/qa/web.tfvars", "‸\n"), ["region", "site", "theme"]);
}

#[test]
fn a_shared_file_uses_the_roots_that_declare_each_variable() {
    let project = repository();
    let mut editor = Editor::start(&project);
    assert_has(&editor.hover(COMMON, "si‸te"), &["The public site.", "Declared in `../../deployments/web`."]);
    let definitions = editor.result("definition", COMMON, "reg‸ion");
    assert_eq!(shown(&editor, &definitions), ["deployments/api/main.tf:1:region", "deployments/web/main.tf:1:region"]);
    assert_eq!(editor.result("references", COMMON, "reg‸ion").as_array().unwrap().len(), 6);
    assert_eq!(labels(&mut editor, COMMON, "region = 1\nsite = {\n  domain = 1\n  ‸\n}\n"), ["cached"]);
    assert_eq!(labels(&mut editor, COMMON, "region = 1\n‸\n"), ["password", "replicas", "site", "theme"]);
}

#[test]
fn a_rename_in_a_shared_file_covers_all_its_roots() {
    let project = repository();
    let mut editor = Editor::start(&project);
    let refused = editor.at("rename", "deployments/api/main.tf", "var.reg‸ion", json!({ "newName": "renamed" }));
    assert_has(refused["error"]["message"].as_str().unwrap(), &["also sets `region`", "start the rename there"]);
    let taken = editor.at("rename", COMMON, "reg‸ion", json!({ "newName": "theme" }));
    assert_has(taken["error"]["message"].as_str().unwrap(), &["`theme` is already declared"]);
    assert_eq!(
        renamed(&mut editor, COMMON, "reg‸ion"),
        ["deployments/api/main.tf", "deployments/web/main.tf", "variables/dev/common.tfvars", COMMON]
    );
}
