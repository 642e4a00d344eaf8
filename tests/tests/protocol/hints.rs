use foreplan_tests::client::range;
use serde_json::json;

use crate::support::{AWS, Editor, project};

pub const MAIN: &str = r#"variable "key" {}
resource "aws_sqs_queue" "first" {}
data "aws_region" "early" {}
data "aws_region" "late" {
  depends_on = [aws_sqs_queue.first]
}
resource "random_pet" "a" {
  length    = 1
  prefix    = ☺ var.key
  separator = aws_sqs_queue.first.arn
}
resource "aws_sqs_queue" "second" {
  tags = {
    Early = data.aws_region.early.name
    Late  = ☺ data.aws_region.late.name
  }
  kms_master_key_id = data.aws_region.late.name
}
"#;

#[test]
fn hints_mark_only_what_is_not_obvious_from_the_text() {
    let project = project(&[AWS, ("main.tf", MAIN)]);
    let mut editor = Editor::start(&project);
    let expected = [
        "data \"aws_region\" \"late\" { <read during apply>",
        "prefix = /* 😀𝒳 */ var.key <forces replacement>",
        "Late = /* 😀𝒳 */ data.aws_region.late.name <known after apply>",
    ];
    assert_eq!(editor.hints("main.tf"), expected);
    let some = editor.about("inlayHint", "main.tf", json!({ "range": range((6, 0), (10, 0)) }));
    assert_eq!(some["result"].as_array().unwrap().len(), 1);
    editor.set("main.tf", &editor.text("main.tf").replace("depends_on", "# depends_on"));
    assert_eq!(editor.hints("main.tf"), expected[1..2]);
}

#[test]
fn a_hint_holds_for_every_caller() {
    let call = |name: &str, id: &str| format!("module \"{name}\" {{\n  source = \"./child\"\n  id = {id}\n}}\n");
    let root = format!("resource \"random_pet\" \"a\" {{}}\n{}", call("late", "random_pet.a.id"));
    let project = project(&[("main.tf", &root), ("child/main.tf", "variable \"id\" {}\nlocals {\n  id = var.id\n}\n")]);
    let mut editor =
        Editor::with(&project, json!({ "workspace": { "inlayHint": { "refreshSupport": true } } }), json!({}));
    assert_eq!(editor.hints("child/main.tf"), ["id = var.id <known after apply>"]);
    editor.set("main.tf", &(root + &call("early", "1")));
    editor.client.wait_for(|message| message["method"] == "workspace/inlayHint/refresh");
    assert_eq!(editor.hints("child/main.tf"), [""; 0]);
}
