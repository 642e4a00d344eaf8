//! Values in each environment, and the active environment.

use foreplan_tests::project::Project;
use serde_json::{Value, json};

use crate::support::{Editor, assert_has, project};

const MAIN: &str = r#"variable "size" {}
variable "region" {}
variable "tags" {}
variable "token" {
  sensitive = true
}
resource "terraform_data" "large" {
  count = var.size > 2 ? 1 : 0
  input = upper(var.region)
}
locals {
  size   = var.size
  region = var.region
  token  = var.token
  late   = var.size > 2 ? timestamp() : "early"
  tags   = var.tags
}
"#;

fn staged() -> Project {
    project(&[
        ("app/main.tf", MAIN),
        ("app/envs/dev.tfvars", "size = 1\nregion = \"eu\"\ntoken = \"hunter-dev\"\ntags = { cheap = 1 }\n"),
        ("app/envs/prod.tfvars", "size = 3\nregion = \"eu\"\ntoken = \"hunter-prod\"\ntags = { audited = 1 }\n"),
        ("app/envs/staging.tfvars", "size = 1\nregion = \"eu\"\ntoken = \"hunter-staging\"\ntags = {}\n"),
        ("other/main.tf", "variable \"zone\" {}\nlocals {\n  zone = var.zone\n}\n"),
        ("other/envs/qa.tfvars", "zone = \"a\"\n"),
        ("other/envs/uat.tfvars", "zone = \"b\"\n"),
    ])
}

fn command(editor: &mut Editor, name: &str, arguments: Value) -> Value {
    let params = json!({ "command": format!("foreplan.{name}"), "arguments": arguments });
    editor.client.request("workspace/executeCommand", params)
}

fn first_line(editor: &mut Editor) -> String {
    editor.hover("app/main.tf", "= var.si‸ze").lines().next().unwrap().into()
}

#[test]
fn a_hover_shows_each_value_once() {
    let project = staged();
    let mut editor = Editor::start(&project);
    assert_has(
        &editor.hover("app/main.tf", "= var.si‸ze"),
        &["In the environments `dev`, `staging`:", "var.size = 1", "In the environment `prod`:", "var.size = 3"],
    );
    let same = editor.hover("app/main.tf", "= var.reg‸ion");
    assert!(same.matches("\"eu\"").count() == 1 && !same.contains("environment"), "{same}");
    let secret = editor.hover("app/main.tf", "= var.tok‸en");
    assert!(secret.contains("(sensitive value)") && !secret.contains("hunter"), "{secret}");
    assert_has(&editor.hover("app/main.tf", "upp‸er("), &["For `[0]` in the environment `prod`:", "\"EU\""]);
}

#[test]
fn a_hover_in_a_called_module_names_the_caller_and_the_environment() {
    let calls = "variable \"size\" {}\nmodule \"a\" {\n  source = \"./child\"\n  n = var.size\n}\n\
                 module \"b\" {\n  source = \"./child\"\n  n = 7\n}\n";
    let project = project(&[
        ("main.tf", calls),
        ("child/main.tf", "variable \"n\" {}\noutput \"n\" {\n  value = var.n\n}\n"),
        ("envs/dev.tfvars", "size = 1\n"),
        ("envs/prod.tfvars", "size = 3\n"),
    ]);
    assert_has(
        &Editor::start(&project).hover("child/main.tf", "var.‸n"),
        &[
            "`module.a` in the environment `dev`:",
            "= 1",
            "For `module.b`:",
            "= 7",
            "`module.a` in the environment `prod`:",
            "= 3",
        ],
    );
}

#[test]
fn a_hover_is_bounded_and_always_has_the_active_environment() {
    let project = project(&[("main.tf", "variable \"size\" {}\nlocals {\n  a = var.size\n}\n")]);
    (10..50).for_each(|index| project.write(&format!("envs/prod{index}.tfvars"), format!("size = {index}\n")));
    let mut editor = Editor::with(&project, json!({}), json!({ "environment": "prod49" }));
    let hover = editor.hover("main.tf", "var.si‸ze");
    assert_has(&hover, &["`prod49` (active)", "= 49", "`prod10`", "Other environments", "32 of 40 environments"]);
    assert_eq!(hover.matches("var.size = ").count(), 5);
}

#[test]
fn a_terragrunt_value_is_shown_for_each_environment() {
    let project = project(&[
        ("foreplan.toml", "[environments.dev]\nenv = { SIZE = \"s\" }\n[environments.prod]\nenv = { SIZE = \"xl\" }\n"),
        ("unit/main.tf", "variable \"size\" {}\n"),
        ("unit/terragrunt.hcl", "inputs = {\n  size = get_env(\"SIZE\")\n}\n"),
    ]);
    let mut editor = Editor::with(&project, json!({}), json!({ "environment": "prod" }));
    assert_has(&editor.hover("unit/terragrunt.hcl", "si‸ze ="), &["`prod` (active)", "\"xl\"", "`dev`", "\"s\""]);
}

#[test]
fn hovers_hints_and_completion_follow_the_active_environment() {
    let project = staged();
    let mut editor = Editor::start(&project);
    let tag = |editor: &mut Editor| {
        let list = editor.typed("completion", "app/more.tf", "locals {\n  a = local.tags.‸\n}\n");
        editor.set("app/more.tf", "");
        list["items"][0]["label"].clone()
    };
    let is_late = |editor: &mut Editor| editor.hints("app/main.tf").iter().any(|hint| hint.starts_with("late"));
    assert_eq!((tag(&mut editor), is_late(&mut editor)), (json!("cheap"), false));

    assert_eq!(command(&mut editor, "selectEnvironment", json!(["prod"]))["error"], Value::Null);
    assert_eq!(first_line(&mut editor), "In the environment `prod` (active):");
    assert_eq!((tag(&mut editor), is_late(&mut editor)), (json!("audited"), true));
    assert_has(&editor.hover("other/main.tf", "var.zo‸ne"), &["`qa`:", "`uat`:"]);
}

#[test]
fn a_command_overrides_the_setting_until_the_setting_changes() {
    let project = staged();
    let mut editor = Editor::with(&project, json!({}), json!({ "environment": "prod" }));
    let set = |editor: &mut Editor, settings: Value| {
        editor.client.notify("workspace/didChangeConfiguration", json!({ "settings": settings }));
    };
    command(&mut editor, "selectEnvironment", json!(["staging"]));
    set(&mut editor, json!({ "logLevel": "error" }));
    assert_eq!(first_line(&mut editor), "In the environments `staging` (active), `dev`:");
    command(&mut editor, "selectEnvironment", json!([]));
    assert_eq!(first_line(&mut editor), "In the environment `prod` (active):");
    command(&mut editor, "selectEnvironment", json!(["staging"]));
    set(&mut editor, json!({ "environment": "dev" }));
    assert_eq!(first_line(&mut editor), "In the environments `dev` (active), `staging`:");
}

#[test]
fn environments_are_listed_and_an_unknown_one_is_refused() {
    let project = staged();
    let mut editor = Editor::with(&project, json!({}), json!({ "environment": "prod" }));
    let refused = command(&mut editor, "selectEnvironment", json!(["pord"]));
    assert_has(refused["error"]["message"].as_str().unwrap(), &["`pord`", "`dev`, `prod`, `qa`, `staging`, `uat`"]);
    assert!(command(&mut editor, "selectEnvironment", json!([1]))["error"].is_object());

    let mut list = |file: Option<&str>| {
        let uri = file.map(|name| editor.client.uri(name));
        command(&mut editor, "listEnvironments", json!([uri]))["result"].take()
    };
    let expected =
        |names: &[&str], active: Option<&str>| json!({ "environments": names, "active": active, "selected": "prod" });
    assert_eq!(list(None), expected(&["dev", "prod", "qa", "staging", "uat"], Some("prod")));
    assert_eq!(list(Some("app/envs/dev.tfvars")), expected(&["dev", "prod", "staging"], Some("prod")));
    assert_eq!(list(Some("other/main.tf")), expected(&["qa", "uat"], Some("qa")));
    assert_eq!(list(Some("README.md")), expected(&[], None));
}

#[test]
fn diagnostics_cover_the_environments_that_are_not_active() {
    let project = staged();
    project.write("app/pick.tf", "output \"a\" {\n  value = [1, 2][var.size]\n}\n");
    let mut editor = Editor::with(&project, json!({}), json!({ "environment": "dev" }));
    assert_has(editor.client.diagnostics("app/pick.tf", 1)[0]["message"].as_str().unwrap(), &["environment `prod`"]);
}
