use serde_json::{Value, json};

use crate::support::{Editor, project};

const MAIN: &str = r#"# One 😀
# and two.
☺ module "near" {
  source = ☺ "./child"
  list = concat([
    1,
  ])
}
module "far" {
  source  = "acme/far/aws"
  version = "1.2.3"
}
locals {
  text = <<-EOT
    {
  EOT
}
resource "aws_vpc" "main" {
  lifecycle {}
}
"#;
const FILES: &[(&str, &str)] = &[("main.tf", MAIN), ("child/main.tf", "☺ variable \"list\" {}\n"), ("child/a.tf", "")];

fn each(mut response: Value, show: impl Fn(&Value) -> Value) -> Value {
    response["result"].take().as_array().unwrap().iter().map(show).collect()
}

#[test]
fn document_symbols_nest_if_the_client_can() {
    let project = project(FILES);
    let mut editor = Editor::start(&project);
    let symbols = editor.about("documentSymbol", "main.tf", json!({}));
    let show =
        |it: &Value| json!([it["name"], editor.slice("main.tf", &it["selectionRange"]), it["children"][0]["name"]]);
    let expected = json!([
        ["module.near", "module \"near\"", "source"],
        ["module.far", "module \"far\"", "source"],
        ["local.text", "text", null],
        ["aws_vpc.main", "resource \"aws_vpc\" \"main\"", "lifecycle"],
    ]);
    assert_eq!(each(symbols, show), expected);
    let mut plain = Editor::with(&project, json!({}), Value::Null);
    let flat = plain.about("documentSymbol", "child/main.tf", json!({}));
    assert_eq!(each(flat, |it| plain.show(&it["location"]).into()), json!(["child/main.tf:1:variable \"list\" {}"]));
}

#[test]
fn workspace_symbols_are_found_in_closed_files() {
    let project = project(FILES);
    let mut editor = Editor::start(&project);
    let found = editor.client.request("workspace/symbol", json!({ "query": "vLis" }));
    let show = |it: &Value| json!([it["name"], editor.show(&it["location"])]);
    assert_eq!(each(found, show), json!([["var.list", "child/main.tf:1:variable \"list\""]]));
}

#[test]
fn folds_keep_the_closing_line_visible() {
    let project = project(FILES);
    let folds = Editor::start(&project).about("foldingRange", "main.tf", json!({}));
    let expected = json!([
        [0, 1, "comment"],
        [2, 6, null],
        [4, 5, null],
        [8, 10, null],
        [12, 15, null],
        [13, 14, null],
        [17, 18, null]
    ]);
    assert_eq!(each(folds, |it| json!([it["startLine"], it["endLine"], it["kind"]])), expected);
}

#[test]
fn module_sources_are_links() {
    let project = project(FILES);
    let mut editor = Editor::start(&project);
    let links = editor.about("documentLink", "main.tf", json!({}));
    let expected = json!([
        ["./child", editor.client.uri("child/main.tf")],
        ["acme/far/aws", "https://registry.terraform.io/modules/acme/far/aws/1.2.3"],
    ]);
    assert_eq!(each(links, |it| json!([editor.slice("main.tf", &it["range"]), it["target"]])), expected);
}
