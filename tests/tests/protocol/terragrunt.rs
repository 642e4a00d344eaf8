use foreplan_tests::project::Project;
use serde_json::json;

use crate::support::{Editor, assert_has, project};

const UNIT: &str = "live/app/terragrunt.hcl";

fn repository() -> Project {
    let unit = r#"include "root" {
  path = find_in_parent_folders("root.hcl")
}
terraform {
  source = "../../modules/app"
}
dependency "network" {
  config_path = "../network"
}
locals {
  count = 1 + 2
}
inputs = {
  ☺ size = local.count
  vpc_id = dependency.network.outputs.vpc_id
}
"#;
    let module = r#"variable "size" {
  type        = number
  description = "How many there are."
}
variable "vpc_id" {}
variable "zone" {
  default = "a"
}
output "all" {
  value = [var.size, var.vpc_id, var.zone]
}
"#;
    project(&[
        (UNIT, unit),
        ("live/root.hcl", "inputs = {\n  team = \"platform\"\n}\n"),
        ("live/network/terragrunt.hcl", ""),
        ("live/network/main.tf", "output \"vpc_id\" {\n  value = \"vpc-1\"\n}\n"),
        ("modules/app/main.tf", module),
    ])
}

#[test]
fn an_input_shows_its_variable_and_its_value() {
    let project = repository();
    let mut editor = Editor::start(&project);
    assert_has(&editor.hover(UNIT, "si‸ze ="), &["How many there are", "size = 3", "number"]);
    assert_has(&editor.hover(UNIT, "local.co‸unt"), &["local.count = 3"]);
    assert_has(&editor.hover("modules/app/main.tf", "var.vp‸c_id"), &["vpc-1"]);
}

#[test]
fn each_name_leads_to_its_declaration() {
    let project = repository();
    let mut editor = Editor::start(&project);
    for (place, target) in [
        ("si‸ze =", "modules/app/main.tf:1:size"),
        ("local.co‸unt", "live/app/terragrunt.hcl:11:count"),
        ("outputs.vp‸c_id", "live/network/main.tf:1:vpc_id"),
        ("../../mod‸ules", "modules/app/main.tf:1:"),
        ("\"../net‸work", "live/network/terragrunt.hcl:1:"),
        ("root.h‸cl", "live/root.hcl:1:"),
    ] {
        let found = editor.result("definition", UNIT, place);
        assert_eq!(editor.show(found.get(0).unwrap_or(&found)), target, "{place}");
    }
}

#[test]
fn unset_inputs_and_outputs_are_completed_in_a_half_typed_file() {
    let project = repository();
    let mut editor = Editor::start(&project);
    let start =
        "terraform {\n  source = \"../../modules/app\"\n}\ndependency \"net\" {\n  config_path = \"../network\"\n}\n";
    for (rest, expected) in [
        ("inputs = {\n  size = 1\n  ‸\n}\n", &["vpc_id", "zone"][..]),
        ("inputs = merge({}, {\n  size = 1\n  z‸\n})\n", &["vpc_id", "zone"]),
        ("inputs = {\n  size = dependency.‸\n}\n", &["net"]),
        ("inputs = {\n  size = dependency.net.outputs.‸\n}\n", &["vpc_id"]),
    ] {
        let list = editor.typed("completion", UNIT, &format!("{start}{rest}"));
        let items = list.get("items").unwrap_or(&list).as_array().unwrap_or_else(|| panic!("{rest}"));
        assert_eq!(items.iter().map(|item| item["label"].as_str().unwrap()).collect::<Vec<_>>(), expected, "{rest}");
    }
}

#[test]
fn an_edit_of_an_included_file_reaches_its_units_and_other_hcl_is_left_alone() {
    let project = repository();
    let mut editor = Editor::start(&project);
    editor.set("image.pkr.hcl", "broken = \n");
    editor.set("live/root.hcl", "inputs = {\n  team = local.absent\n}\n");
    assert_eq!(editor.client.diagnostics("live/root.hcl", 1)[0]["code"], "invalid-unit");
    editor.set("live/root.hcl", "");
    editor.client.diagnostics("live/root.hcl", 0);
    let other = json!(editor.client.uri("image.pkr.hcl"));
    let marks_other = |it: &serde_json::Value| it["params"]["uri"] == other && it["params"]["diagnostics"] != json!([]);
    assert!(!editor.client.received.iter().any(marks_other));
}

#[test]
fn renaming_a_variable_renames_its_input() {
    let project = repository();
    let mut editor = Editor::start(&project);
    let response = editor.at("rename", "modules/app/main.tf", "\"si‸ze\"", json!({ "newName": "width" }));
    assert_eq!(editor.apply(&response["result"]), [UNIT, "modules/app/main.tf"], "{response}");
    assert_has(&editor.text(UNIT), &["width", "local.count"]);
}
