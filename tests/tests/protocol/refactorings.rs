use foreplan_tests::client::range;
use serde_json::json;

use crate::support::{Editor, project};

/// The file after the action of that title, for what stands between `«` and `»`.
fn refactored(marked: &str, title: &str) -> Option<String> {
    let project = project(&[("main.tf", &marked.replace(['«', '»'], ""))]);
    let position = |mark| {
        let before = marked[..marked.find(mark).unwrap()].replace('«', "");
        (before.matches('\n').count() as u32, before.rsplit('\n').next().unwrap().len() as u32)
    };
    let params =
        json!({ "range": range(position('«'), position('»')), "context": { "diagnostics": [], "only": ["refactor"] } });
    let mut editor = Editor::start(&project);
    let actions = editor.about("codeAction", "main.tf", params)["result"].take();
    let action = actions.as_array().unwrap().iter().find(|it| it["title"].as_str().unwrap().starts_with(title))?;
    editor.apply(&action["edit"]);
    Some(editor.text("main.tf").replace("\r\n", "\n"))
}

fn resource(body: &str) -> String {
    format!("# A thing.\nresource \"terraform_data\" \"a\" {{\n  {body}\n}}\n")
}

#[test]
fn an_expression_becomes_a_local_and_a_literal_a_variable() {
    let local = refactored(&resource("input = { Team = «upper(\"a\")» }"), "Extract to `local");
    assert_eq!(
        local.unwrap(),
        format!("locals {{\n  team = upper(\"a\")\n}}\n\n{}", resource("input = { Team = local.team }"))
    );
    let second = refactored(&format!("locals {{\n  input = 1\n}}\n{}", resource("input = «2»")), "Extract to `local");
    assert_eq!(
        second.unwrap(),
        format!("locals {{\n  input   = 1\n  input_2 = 2\n}}\n{}", resource("input = local.input_2"))
    );
    let variable = refactored(&resource("input = «\"a\"»"), "Extract to `var");
    let declared = "variable \"input\" {\n  type    = string\n  default = \"a\"\n}\n\n";
    assert_eq!(variable.unwrap(), format!("{declared}{}", resource("input = var.input")));
}

#[test]
fn what_needs_its_place_is_not_extracted() {
    for body in [
        "count = 1\n  input = «count.index + 1»",
        "input = [for a in [1] : «a + 1»]",
        "input = try(«[][0]», 1)",
        "input = false ? «[][0]» : 1",
        "input = { «a» = 1 }",
        "input = «1 +» 2",
        "lifecycle {\n    prevent_destroy = «true»\n  }",
    ] {
        assert_eq!(refactored(&resource(body), "Extract"), None, "{body}");
    }
}

#[test]
fn a_local_is_inlined_unless_that_changes_its_meaning() {
    let sum = format!("locals {{\n  sum = 1 + 2\n}}\n\n{}", resource("input = [«»local.sum * 3, local.sum]"));
    assert_eq!(refactored(&sum, "Inline").unwrap(), resource("input = [(1 + 2) * 3, (1 + 2)]"));
    let part = "locals {\n  «»a = { b = 1 }\n  c = local.a.b\n}\n";
    assert_eq!(refactored(part, "Inline").unwrap(), "locals {\n  c = { b = 1 }.b\n}\n");
    for locals in ["«»a = uuid()\n  b = [local.a, local.a]", "«»a = path.module\n  b = [for path in [1] : local.a]"]
    {
        assert_eq!(refactored(&format!("locals {{\n  {locals}\n}}\n"), "Inline"), None, "{locals}");
    }
}

#[test]
fn count_becomes_for_each_with_moved_blocks() {
    let with = |list: &str, input: &str| {
        format!(
            "locals {{\n  names = {list}\n}}\n{}",
            resource(&format!("«»count = length(local.names)\n  input = {input}"))
        )
    };
    let keyed = refactored(&with("[\"x\", \"y\"]", "local.names[count.index]"), "Use `for_each`").unwrap();
    let moved = |index, key| {
        format!("\nmoved {{\n  from = terraform_data.a[{index}]\n  to   = terraform_data.a[\"{key}\"]\n}}\n")
    };
    let expected = resource("for_each = toset(local.names)\n  input    = each.value") + &moved(0, "x") + &moved(1, "y");
    assert!(keyed.ends_with(&expected), "{keyed}");
    assert_eq!(refactored(&with("[\"x\", \"x\"]", "local.names[count.index]"), "Use `for_each`"), None);
    assert_eq!(refactored(&with("[\"x\", \"y\"]", "count.index"), "Use `for_each`"), None);
}
