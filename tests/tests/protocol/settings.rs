use foreplan_tests::project::Project;
use serde_json::{Value, json};

use crate::hints::MAIN;
use crate::support::{AWS, Editor, assert_has, project};

const FAULTS: &str = r#"resource "terraform_data" "a" {
  count = length(aws_sqs_queue.first.id)
  input = upper(var.gone)
}
module "far" {
  source = "acme/far/aws"
}
"#;

fn workspace() -> Project {
    project(&[AWS, ("main.tf", MAIN), ("faults.tf", FAULTS)])
}

fn push(editor: &mut Editor, settings: Value) {
    editor.client.notify("workspace/didChangeConfiguration", json!({ "settings": settings }));
}

/// Whether each request that terraform-ls also answers gets an answer.
fn shared_answers(editor: &mut Editor) -> Vec<bool> {
    let at_cursor = ["completion", "signatureHelp", "definition", "references", "documentHighlight"];
    let mut answers =
        Vec::from(at_cursor.map(|method| editor.result(method, "faults.tf", "length(aws_sqs_queue.fi‸rst")));
    for method in ["documentSymbol", "foldingRange", "documentLink"] {
        answers.push(editor.about(method, "faults.tf", json!({}))["result"].take());
    }
    answers.push(editor.client.request("workspace/symbol", json!({ "query": "" }))["result"].take());
    answers.iter().map(|answer| !answer.is_null()).collect()
}

#[test]
fn a_companion_keeps_what_only_foreplan_has_and_can_be_switched_off() {
    let project = workspace();
    let mut editor = Editor::with(&project, json!({}), json!({ "companion": true }));
    assert_eq!(shared_answers(&mut editor), [false; 9]);
    let kept = editor.client.diagnostics("faults.tf", 2);
    assert_eq!([&kept[0]["code"], &kept[1]["code"]], ["unknown-count", "unseen-module"]);
    let hover = editor.hover("main.tf", "len‸gth");
    assert!(hover.starts_with("**Forces replacement**") && !hover.contains("documentation"), "{hover}");
    assert_eq!(editor.hover("main.tf", "random‸_pet"), "");
    assert_has(&editor.hover("main.tf", "late.na‸me"), &["known after apply"]);
    assert_eq!(editor.hints("main.tf").len(), 3);
    assert!(editor.at("rename", "main.tf", "var.k‸ey", json!({ "newName": "a" }))["result"].is_object());

    push(&mut editor, json!({ "foreplan": { "companion": false } }));
    assert_eq!(shared_answers(&mut editor), [true; 9]);
    assert_eq!(editor.client.diagnostics("faults.tf", 3)[1]["code"], "undeclared-reference");
}

#[test]
fn each_hint_can_be_switched() {
    let project = workspace();
    let mut editor = Editor::start(&project);
    let all = editor.hints("main.tf");
    for (index, key) in ["readDuringApply", "forcesReplacement", "knownAfterApply"].into_iter().enumerate() {
        push(&mut editor, json!({ "inlayHints": { key: false } }));
        assert_eq!(editor.hints("main.tf"), [&all[..index], &all[index + 1..]].concat());
    }
}

#[test]
fn settings_are_pulled_at_the_start_and_on_a_bare_notification() {
    let project = workspace();
    let mut editor = Editor::with(&project, json!({ "workspace": { "configuration": true } }), Value::Null);
    editor.client.settings = json!({ "companion": true, "path": "the editor's own" });
    let pull = editor.client.wait_for(|message| message["method"] == "workspace/configuration");
    assert_eq!(pull["params"]["items"], json!([{ "section": "foreplan" }]));
    editor.client.diagnostics("faults.tf", 1);
    editor.client.settings = Value::Null;
    push(&mut editor, Value::Null);
    editor.client.diagnostics("faults.tf", 2);
}

#[test]
fn bad_settings_are_reported_and_change_nothing() {
    let project = workspace();
    let mut editor = Editor::with(&project, json!({}), json!({ "inlayHints": { "knownAfterApply": false } }));
    push(&mut editor, json!({ "foreplan": { "companion": "yes" } }));
    let warning = editor.client.wait_for(|message| message["method"] == "window/showMessage");
    assert_has(warning["params"]["message"].as_str().unwrap(), &["settings", "\"yes\"", "boolean"]);
    assert_eq!(editor.hints("main.tf").len(), 2);
}

#[test]
fn a_companion_leaves_out_only_what_terraform_ls_reports() {
    let text =
        "resource \"random_pet\" \"a\" {\n  colour = var.colour\n  prefix = random_id.b.hex\n  length = [][0]\n}\n";
    let project = foreplan_tests::project::Project::new(&[("main.tf", text)]);
    let mut editor = Editor::with(&project, json!({}), json!({ "companion": true }));
    let kept = editor.client.diagnostics("main.tf", 2);
    assert_has(kept[0]["message"].as_str().unwrap(), &["`random_id.b` is not declared"]);
    assert_eq!(kept[1]["code"], "invalid-index");
}
