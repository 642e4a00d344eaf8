//! `foreplan contract`, and the hints on a library.

use std::path::Path;
use std::process::Command;

use foreplan_tests::project::{Project, Run, binary};
use serde_json::Value;

use crate::support::{findings, summary};

const LIBRARY: &str = r#"variable "subnet_ids" {
  type = list(string)
}
variable "kms_key_id" {
  type    = string
  default = null
}
variable "mode" {
  default = "plain"
}
variable "name" {}

resource "terraform_data" "target" {
  count = length(var.subnet_ids)
  input = [var.name, var.kms_key_id]
}
resource "terraform_data" "grant" {
  count = var.mode == "a|<b>" && var.kms_key_id != null ? 1 : 0
  input = var.kms_key_id
}
"#;

fn contract(project: &Project) -> Value {
    serde_json::from_str(&project.run(&["contract", "--output-format", "json"]).stdout).unwrap()
}

/// The verdicts in each contract.toml were recorded from plans of the real Terraform.
#[test]
fn the_verdicts_match_terraform() {
    let cases = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("contracts")).unwrap();
    for case in cases.map(|entry| entry.unwrap().path()) {
        let recorded: toml::Table = std::fs::read_to_string(case.join("contract.toml")).unwrap().parse().unwrap();
        let expected = |verdict: &toml::Value, keys: [&str; 2]| {
            let mut turning = recorded.get("may_fail").and_then(toml::Value::as_array).into_iter().flatten();
            let turns = turning.any(|key| keys.contains(&key.as_str().unwrap()));
            Value::from(if turns && verdict.as_str() == Some("works") { "may-fail" } else { verdict.as_str().unwrap() })
        };
        let run = Run::of(Command::new(binary()).args(["contract", "--output-format", "json"]).arg(&case));
        let (reported, verdicts): (Value, _) = (serde_json::from_str(&run.stdout).unwrap(), &recorded["verdicts"]);
        assert_eq!(reported["depends_on"]["verdict"], expected(&verdicts["depends_on"], ["depends_on"; 2]), "{case:?}");
        assert_eq!(reported["inputs"].as_array().unwrap().len() + 1, verdicts.as_table().unwrap().len());
        for (input, kind) in
            reported["inputs"].as_array().unwrap().iter().flat_map(|it| [(it, "whole"), (it, "leaves")])
        {
            let name = input["name"].as_str().unwrap();
            assert_eq!(
                input[kind],
                expected(&verdicts[name][kind], [name, &format!("{name}.{kind}")]),
                "{case:?} {name}"
            );
        }
    }
}

#[test]
fn the_text_and_the_markdown_give_each_demand() {
    let project = Project::new(&[("main.tf", LIBRARY)]);
    insta::assert_snapshot!("contract_text", project.run(&["contract"]).stdout);
    insta::assert_snapshot!("contract_markdown", project.run(&["contract", "--output-format", "markdown"]).stdout);
}

#[test]
fn the_trail_names_the_other_inputs_and_ends_at_the_place() {
    let reported = contract(&Project::new(&[("main.tf", LIBRARY)]));
    let (key, name) = (&reported["inputs"][0], &reported["inputs"][2]);
    assert_eq!((&key["whole"], &key["location"]["line"]), (&"may-fail".into(), &18.into()));
    assert_eq!(key["trail"][0]["message"], "`var.mode` is \"a|<b>\"");
    assert_eq!(key["trail"].as_array().unwrap().last().unwrap()["location"], key["location"]);
    assert_eq!((&name["whole"], &name["location"]), (&"works".into(), &Value::Null));
}

#[test]
fn what_reaches_a_module_that_is_not_installed_is_unseen() {
    let text = "variable \"a\" {}\nvariable \"b\" {}\nmodule \"far\" {\n  source = \"acme/far/aws\"\n  a = var.a\n}\n";
    let reported = contract(&Project::new(&[("main.tf", text)]));
    let verdicts =
        [&reported["inputs"][0]["whole"], &reported["inputs"][1]["whole"], &reported["depends_on"]["verdict"]];
    assert_eq!(verdicts, ["unseen", "works", "unseen"]);
}

#[test]
fn a_variable_file_beside_the_module_does_not_affect_its_contract() {
    let project = Project::new(&[("main.tf", LIBRARY), ("terraform.tfvars", "mode = \"a|<b>\"\n")]);
    assert_eq!(contract(&project)["inputs"][0]["whole"], "may-fail");
}

#[test]
fn check_fails_only_on_a_stricter_demand() {
    let project = Project::new(&[("main.tf", LIBRARY)]);
    project.write("contract.json", format!("\u{feff}{}\r\n", contract(&project)));
    let check = || project.run(&["contract", "--check", "contract.json"]);
    assert_eq!(check().status, 0);

    project.write("main.tf", LIBRARY.replace("length(var.subnet_ids)", "1") + "variable \"new\" { default = 1 }\n");
    assert_eq!(check().status, 0);

    project.write("main.tf", LIBRARY.replace("length(var.subnet_ids)", "length(toset(var.subnet_ids))"));
    let run = check();
    assert_eq!(run.status, 1);
    assert!(run.stdout.starts_with("subnet_ids has a stricter requirement (was `works`, now `fails`):\n"), "{run:?}");
}

#[test]
fn check_fails_on_a_change_that_breaks_callers() {
    let module = |ty: &str, rest: &str| format!("variable \"a\" {{\n  type = {ty}\n  default = null\n}}\n{rest}");
    let (ty, output) = ("list(object({ x = number, y = optional(string, \"\") }))", "output \"o\" { value = 1 }\n");
    let project = Project::new(&[("main.tf", &module(ty, output))]);
    project.write("contract.json", contract(&project).to_string());
    for (text, reported) in [
        (module("set(object({ x = string, y = optional(any), z = optional(bool) }))", output), "is compatible"),
        (module("any", output), "is compatible"),
        (module("list(object({ x = number, y = string }))", output), "`a` accepts fewer values"),
        (module("list(object({ x = bool }))", output), "`a` accepts fewer values"),
        (module("list(object({ x = number, z = bool }))", output), "`a` accepts fewer values"),
        (module(ty, ""), "The output `o` was removed."),
        (module(ty, output).replace("default = null", ""), "`a` no longer has a default."),
        (module(ty, output) + "variable \"b\" {}\n", "The new input `b` has no default."),
        (output.into(), "The input `a` was removed."),
    ] {
        project.write("main.tf", &text);
        let run = project.run(&["contract", "--check", "contract.json"]);
        assert!(run.stdout.contains(reported) && (run.status == 0) == (reported == "is compatible"), "{text}{run:?}");
    }
}

#[test]
fn a_contract_without_types_and_outputs_is_still_checked() {
    let recorded = r#"{"version":1,"inputs":[{"name":"a","whole":"works","leaves":"works","location":null,"trail":[]}],
        "depends_on":{"verdict":"works","location":null,"trail":[]}}"#;
    let project = Project::new(&[("main.tf", "variable \"a\" { type = bool }\n"), ("contract.json", recorded)]);
    assert_eq!(project.run(&["contract", "--check", "contract.json"]).status, 0);
    project.write("main.tf", "locals {}\n");
    assert_eq!(project.run(&["contract", "--check", "contract.json"]).status, 1);
}

#[test]
fn bad_input_stops_the_command() {
    let project = Project::new(&[("main.tf", LIBRARY), ("broken/main.tf", "variable \"a\" {\n"), ("empty/note", "")]);
    project.write("later.json", contract(&project).to_string().replace("\"version\":1", "\"version\":2"));
    for (arguments, reported) in [
        (&["broken"][..], "broken/main.tf:"),
        (&["empty"], "contains no Terraform files"),
        (&["main.tf"], "is not a folder"),
        (&["--check", "main.tf"], "is not a contract file"),
        (&["--check", "later.json"], "version 2"),
    ] {
        let run = project.run(&[&["contract"], arguments].concat());
        assert!(run.status == 2 && run.stderr.contains(reported), "{run:?}");
    }
}

#[test]
fn a_librarys_settings_raise_the_hint() {
    let project = Project::new(&[("main.tf", LIBRARY)]);
    assert_eq!(summary(&project, &[]), ["main.tf:18 hint input-must-be-known"]);
    assert_eq!(project.run(&["check"]).status, 0);
    project.write("foreplan.toml", "[rules]\ninput-must-be-known = \"error\"\n");
    assert_eq!(project.run(&["check"]).status, 1);
}

#[test]
fn the_object_wrapper_rewrites_the_uses_and_the_examples() {
    let example =
        "module \"it\" {\n  source     = \"../..\"\n  name       = \"a\"\n  subnet_ids = []\n  kms_key_id = \"k\"\n}\n";
    let project = Project::new(&[("main.tf", LIBRARY), ("examples/a/main.tf", example)]);
    let found = findings(&project, &[]);
    let edits = found[0]["fixes"][1]["edits"].as_array().unwrap();
    let texts: Vec<&str> = edits.iter().map(|edit| edit["text"].as_str().unwrap().trim()).collect();
    let expected = [
        "kms_key_id = { id = \"k\" }",
        "type    = object({ id = string })",
        "input = [var.name, one(var.kms_key_id[*].id)]",
        "input = var.kms_key_id.id",
    ];
    assert_eq!(texts, expected);
}
