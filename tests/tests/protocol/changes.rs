//! What an edit would destroy, while it is typed.

use foreplan_tests::project::Project;
use serde_json::{Value, json};

use crate::support::Editor;

const DATABASE: &str = r#"resource "aws_db_instance" "main" {
  instance_class = "db.t3.small"
  username       = "shop"
}
resource "terraform_data" "migration" {
  triggers_replace = aws_db_instance.main.id
}
resource "terraform_data" "plain" {
  triggers_replace = 1
}
"#;

fn marks(editor: &mut Editor, text: &str, count: usize) -> Vec<Value> {
    let is_mark = |diagnostic: &Value| diagnostic["code"] == "diff";
    editor.set("main.tf", text);
    let all = editor.client.diagnostics_when("main.tf", |all| all.iter().filter(|it| is_mark(it)).count() == count);
    all.into_iter().filter(is_mark).collect()
}

#[test]
fn the_edited_line_says_what_it_replaces() {
    let project = Project::committed(&[("main.tf", DATABASE)]);
    let mut editor = Editor::start(&project);
    let found = marks(&mut editor, &DATABASE.replace("shop", "store").replace("= 1", "= 2"), 2);
    let said: Vec<Value> =
        found.iter().map(|it| json!([it["range"]["start"]["line"], it["severity"], it["message"]])).collect();
    let database = "Replaces aws_db_instance.main, and 1 that depends on it. It holds data.";
    assert_eq!(said, [json!([2, 2, database]), json!([8, 3, "Replaces terraform_data.plain."])]);
    // A broken file has none, and neither has the text that is committed.
    marks(&mut editor, &DATABASE.replace("shop\"", "store"), 0);
    marks(&mut editor, &DATABASE.replace("= 1", "= 2"), 1);
    marks(&mut editor, DATABASE, 0);
}

#[test]
fn the_settings_choose_the_base_and_turn_it_off() {
    let project = Project::committed(&[("main.tf", DATABASE)]);
    let text = DATABASE.replace("= 1", "= 2");
    project.write("main.tf", &text);
    project.commit();
    let mut editor = Editor::with(&project, json!({}), json!({ "diff": { "base": "HEAD~1" } }));
    marks(&mut editor, &text, 1);
    let settings = json!({ "settings": { "foreplan": { "diff": { "enabled": false } } } });
    editor.client.notify("workspace/didChangeConfiguration", settings);
    marks(&mut editor, &text, 0);
}

#[test]
fn a_rename_offers_its_moved_block() {
    let project = Project::committed(&[("main.tf", DATABASE)]);
    let mut editor = Editor::start(&project);
    let mark = marks(&mut editor, &DATABASE.replace("plain", "simple"), 1).remove(0);
    assert_eq!(
        (&mark["message"], &mark["range"]["start"]["line"]),
        (&json!("Destroys terraform_data.plain."), &json!(7))
    );
    let actions = editor.client.code_actions("main.tf", &mark["range"]);
    assert_eq!(actions[0]["title"], "Add `moved` blocks, so that terraform_data.plain is kept");
    editor.apply(&actions[0]["edit"]);
    let text = editor.text("main.tf");
    assert!(text.ends_with("moved {\n  from = terraform_data.plain\n  to   = terraform_data.simple\n}\n"), "{text}");
    marks(&mut editor, &text, 0);
}
