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
    let reported: Vec<Value> =
        found.iter().map(|it| json!([it["range"]["start"]["line"], it["severity"], it["message"]])).collect();
    let database = "This edit replaces `aws_db_instance.main`, and affects 1 other resource.\nDependent \
        resources that will be replaced: `terraform_data.migration`.\n`aws_db_instance.main` stores data, which \
        may be lost.";
    assert_eq!(reported, [json!([2, 2, database]), json!([8, 3, "This edit replaces `terraform_data.plain`."])]);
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
        (&json!("This edit destroys `terraform_data.plain`."), &json!(7))
    );
    let actions = editor.client.code_actions("main.tf", &mark["range"]);
    assert_eq!(actions[0]["title"], "Add `moved` blocks to keep terraform_data.plain");
    editor.apply(&actions[0]["edit"]);
    let text = editor.text("main.tf");
    assert!(text.ends_with("moved {\n  from = terraform_data.plain\n  to   = terraform_data.simple\n}\n"), "{text}");
    marks(&mut editor, &text, 0);
}

const DESTROYS: &str = "This edit destroys `aws_db_instance.main`.\n`aws_db_instance.main` stores data";

fn wait_for_mark(editor: &mut Editor, name: &str, words: &str) -> Value {
    let is_it = |it: &Value| it["code"] == "diff" && it["message"].as_str().unwrap().contains(words);
    editor.client.diagnostics_when(name, |all| all.iter().any(is_it)).into_iter().find(is_it).unwrap()
}

fn database() -> &'static str {
    DATABASE.split_inclusive("}\n").next().unwrap()
}

#[test]
fn an_emptied_file_is_marked() {
    let project = Project::committed(&[("main.tf", database())]);
    let mut editor = Editor::start(&project);
    editor.set("main.tf", "");
    let mark = wait_for_mark(&mut editor, "main.tf", DESTROYS);
    assert_eq!((&mark["severity"], &mark["range"]), (&json!(2), &foreplan_tests::client::range((0, 0), (0, 0))));
}

#[test]
fn a_deleted_file_is_marked_in_another_of_its_module_or_else_in_itself() {
    let project = Project::committed(&[("database.tf", database()), ("main.tf", "locals {}\n")]);
    let mut editor = Editor::start(&project);
    std::fs::remove_file(project.path("database.tf")).unwrap();
    wait_for_mark(&mut editor, "main.tf", &format!("database.tf was deleted. {DESTROYS}"));
    std::fs::remove_file(project.path("main.tf")).unwrap();
    let mark = wait_for_mark(&mut editor, "database.tf", "This root module was deleted");
    assert_eq!(mark["severity"], 2);
}

#[test]
fn a_saved_edit_stays_marked_when_its_file_is_closed_and_an_unsaved_one_does_not() {
    let project = Project::committed(&[("a/main.tf", DATABASE), ("b/main.tf", DATABASE)]);
    let (mut editor, text) = (Editor::start(&project), DATABASE.replace("shop", "store"));
    project.write("a/main.tf", &text);
    for name in ["a/main.tf", "b/main.tf"] {
        editor.set(name, &text);
        wait_for_mark(&mut editor, name, "replaces `aws_db_instance.main`");
    }
    ["a/main.tf", "b/main.tf"].iter().for_each(|name| editor.client.close(name));
    editor.client.diagnostics("b/main.tf", 0);
    wait_for_mark(&mut editor, "a/main.tf", "replaces `aws_db_instance.main`");
    project.write("a/main.tf", DATABASE);
    editor.client.diagnostics("a/main.tf", 0);
}

#[test]
fn a_base_that_git_does_not_know_is_reported() {
    let project = Project::committed(&[("main.tf", DATABASE)]);
    let mut editor = Editor::with(&project, json!({}), json!({ "diff": { "base": "mian..." } }));
    let shown = editor.client.wait_for(|message| message["method"] == "window/showMessage");
    assert!(shown["params"]["message"].as_str().unwrap().contains("git cannot find the revision `mian`"), "{shown}");
}

#[test]
fn opening_a_file_that_git_converts_marks_nothing() {
    let text = "resource \"terraform_data\" \"a\" {\n  triggers_replace = <<EOT\nline\nEOT\n}\n".to_owned() + DATABASE;
    let project = Project::committed(&[("main.tf", &text)]);
    project.git(&["config", "core.autocrlf", "true"]);
    let mut editor = Editor::start(&project);
    for text in [text.clone(), text.replace('\n', "\r\n")] {
        let mark = marks(&mut editor, &text.replace("= 1", "= 2"), 1).remove(0);
        assert_eq!(mark["message"], "This edit replaces `terraform_data.plain`.");
        marks(&mut editor, &text, 0);
    }
}

#[test]
fn what_is_not_compared_is_marked_at_its_cause() {
    let text = "terraform {\n  backend \"s3\" {\n    key = \"dev\"\n  }\n}\n";
    let project = Project::committed(&[("main.tf", text)]);
    let mark = marks(&mut Editor::start(&project), &text.replace("dev", "prod"), 1).remove(0);
    assert_eq!((&mark["severity"], &mark["range"]["start"]["line"]), (&json!(3), &json!(2)));
}

#[test]
fn a_warning_names_the_other_resources_and_separates_destroyed_from_replaced() {
    let text = r#"locals {
  names = ["a", "b"]
}
resource "terraform_data" "all" {
  triggers_replace = local.names
}
resource "terraform_data" "each" {
  for_each = toset(local.names)
}
resource "terraform_data" "reader" {
  triggers_replace = terraform_data.all.id
}
"#;
    let project = Project::committed(&[("main.tf", text)]);
    let mark = marks(&mut Editor::start(&project), &text.replace("[\"a\", \"b\"]", "[]"), 1).remove(0);
    let expected = [
        "This edit replaces `terraform_data.all`, and affects 3 other resources.",
        "Other resources that will be destroyed: `terraform_data.each[\"a\"]`, `terraform_data.each[\"b\"]`.",
        "Dependent resources that will be replaced: `terraform_data.reader`.",
    ];
    assert_eq!(mark["message"].as_str().unwrap().lines().collect::<Vec<_>>(), expected);
}

#[test]
fn marks_follow_commits_whoever_watches_the_files() {
    let watching = json!({ "workspace": { "didChangeWatchedFiles": { "dynamicRegistration": true } } });
    for (folder, capabilities) in [("", json!({})), ("live", watching), ("linked", json!({}))] {
        let project = Project::committed(&[("live/main.tf", DATABASE), (".gitignore", "linked\n")]);
        project.git(&["config", "core.logAllRefUpdates", "false"]);
        project.git(&["worktree", "add", "--quiet", "-b", "topic/linked", "linked"]);
        let top = if folder == "linked" { folder } else { "." };
        let name = if folder == "linked" { "linked/live/main.tf" } else { "live/main.tf" };
        project.write(name, DATABASE.replace("shop", "store"));
        let mut editor = Editor::in_folder(&project, folder, capabilities);
        wait_for_mark(&mut editor, name, "replaces `aws_db_instance.main`");
        project.git(&["-C", top, "commit", "--quiet", "--all", "--message", "Rename the user"]);
        editor.client.diagnostics(name, 0);
        project.git(&["-C", top, "reset", "--soft", "HEAD~1"]);
        wait_for_mark(&mut editor, name, "replaces `aws_db_instance.main`");
    }
}

#[test]
fn marks_follow_the_branch_that_is_the_base() {
    let project = Project::committed(&[("main.tf", DATABASE)]);
    project.git(&["update-ref", "refs/remotes/origin/main", "HEAD"]);
    project.write("main.tf", DATABASE.replace("shop", "store"));
    project.commit();
    let mut editor = Editor::with(&project, json!({}), json!({ "diff": { "base": "origin/main..." } }));
    wait_for_mark(&mut editor, "main.tf", "replaces `aws_db_instance.main`");
    project.git(&["update-ref", "refs/remotes/origin/main", "HEAD"]);
    editor.client.diagnostics("main.tf", 0);
}
