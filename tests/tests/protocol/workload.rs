use foreplan_tests::client::range;
use foreplan_tests::project::Project;
use foreplan_tests::samples::{CAUSE_LINE, CHILD, ROOT};
use serde_json::{Value, json};

use crate::support::{Editor, assert_has, awkward, project};

/// Roots that are slow enough to check that a request surely comes in between.
fn large_workspace() -> Project {
    let project = project(&[("small/main.tf", "locals {\n  a = 1 + 1\n}\n")]);
    let slow =
        "resource \"terraform_data\" \"a\" {\n  count = 200\n  input = [for i in range(20) : i * count.index]\n}\n";
    (0..60).for_each(|index| project.write(&format!("root{index}/main.tf"), slow));
    project.write("root0/broken.tf", "terraform {}\nlocals {");
    project
}

#[test]
fn a_large_workspace_loads_with_progress_and_holds_up_no_request() {
    let project = large_workspace();
    let mut editor = Editor::with(&project, json!({ "window": { "workDoneProgress": true } }), Value::Null);
    let is =
        |message: &Value, kind: &str| message["method"] == "$/progress" && message["params"]["value"]["kind"] == kind;
    let begin = editor.client.wait_for(|message| is(message, "begin"));
    assert_eq!(editor.client.received[0]["params"]["token"], begin["params"]["token"]);
    assert_has(&editor.hover("small/main.tf", "‸a ="), &["a = 2"]);
    let broken = editor.client.uri("root0/broken.tf");
    assert!(editor.client.received.iter().all(|message| message["params"]["uri"] != broken), "the pass came first");
    editor.client.wait_for(|message| is(message, "end"));
    let last = editor.client.received.iter().rfind(|message| is(message, "report")).unwrap();
    assert_eq!(last["params"]["value"]["message"], "61 of 61 roots checked");
    editor.client.diagnostics("root0/broken.tf", 1);
}

#[test]
fn it_exits_when_the_client_vanishes_in_the_middle_of_its_work() {
    let project = large_workspace();
    let mut editor = Editor::with(&project, json!({ "window": { "workDoneProgress": true } }), Value::Null);
    editor.client.wait_for(|message| message["method"] == "$/progress");
    editor.set("root1/main.tf", "locals {");
    editor.client.hang_up();
    assert_eq!(editor.client.exit_status(), Some(1));
}

#[test]
fn a_request_can_be_cancelled() {
    let project = large_workspace();
    let mut editor = Editor::start(&project);
    for name in (0..60).map(|index| format!("root{index}/main.tf")) {
        editor.set(&name, &project.read(&name));
    }
    let document = json!({ "uri": editor.client.uri("root1/main.tf") });
    let id = editor
        .client
        .ask("textDocument/hover", json!({ "textDocument": document, "position": { "line": 2, "character": 3 } }));
    editor.client.notify("$/cancelRequest", json!({ "id": id }));
    assert_eq!(editor.client.wait_for(|message| message["id"] == id)["error"]["code"], -32800);
    assert!(editor.result("definition", "small/main.tf", "‸a =").is_object());
}

#[test]
fn a_line_that_many_roots_reach_gets_each_message_once() {
    let root =
        "resource \"random_pet\" \"a\" {}\nmodule \"m\" {\n  source = \"../library\"\n  id = random_pet.a.id\n}\n";
    let library = "variable \"id\" {}\nresource \"terraform_data\" \"a\" {\n  count = length(var.id)\n}\n";
    let project =
        project(&[("a/main.tf", root), ("b/main.tf", root), ("c/main.tf", root), ("library/main.tf", library)]);
    let mut editor = Editor::start(&project);
    let library = editor.client.uri("library/main.tf");
    let published = editor.client.wait_for(|message| message["params"]["uri"] == library);
    assert_eq!(published["params"]["diagnostics"].as_array().unwrap().len(), 1);
    editor.client.diagnostics("c/main.tf", 1);
}

#[test]
fn no_request_fails_at_any_point_while_a_file_is_typed() {
    let text = "\u{feff}resource \"random_pet\" \"é\" {\n  dynamic \"a\" {\n    content {\n      b = <<E\n😀%{for c in f(a.value[*].d, {e = -1})}${c}%{endfor}\nE\n    }\n  } # 😀\n}\n";
    let project = project(&[]);
    let mut editor = Editor::start(&project);
    for (at, _) in text.char_indices() {
        for typed in [format!("{}‸", &text[..at]), format!("{}‸{}", &text[..at], &text[at..])] {
            editor.set("main.tf", &awkward(&typed.replace('‸', "")));
            for method in ["completion", "signatureHelp", "hover", "references", "foldingRange", "documentSymbol"] {
                editor.result(method, "main.tf", &typed);
            }
            editor.hints("main.tf");
        }
    }
}

/// Over a hundred folders that take a while to parse, and that have nothing to do with the others.
fn with_many_unrelated_folders(files: &[(&str, &str)]) -> Project {
    let project = project(files);
    let text: String = (0..150).map(|index| format!("locals {{\n  a{index} = [1 + 1, {{ b = 2 }}]\n}}\n")).collect();
    (0..150).for_each(|index| project.write(&format!("other{index}/main.tf"), &text));
    project
}

#[test]
fn in_a_large_workspace_the_first_diagnostics_know_the_callers_of_the_open_file() {
    let outer = "module \"m\" {\n  source = \"../../inner\"\n  id = timestamp()\n}\n";
    let inner = "variable \"id\" {}\nmodule \"m\" {\n  source = \"./../library\"\n  id = var.id\n}\n";
    let library = "variable \"id\" {}\nresource \"terraform_data\" \"a\" {\n  count = length(var.id)\n}\n";
    let project = with_many_unrelated_folders(&[
        ("live/a/main.tf", outer),
        ("inner/main.tf", inner),
        ("library/main.tf", library),
    ]);
    let mut editor = Editor::start(&project);
    editor.set("library/main.tf", library);
    let uri = editor.client.uri("library/main.tf");
    let first = editor.client.wait_for(|message| message["params"]["uri"] == uri);
    assert_eq!(first["params"]["diagnostics"][0]["code"], "unknown-count");
}

#[test]
fn while_a_large_workspace_loads_references_know_all_callers() {
    let caller = "module \"m\" {\n  source = \"../library\"\n  id = 1\n}\n";
    let project = with_many_unrelated_folders(&[
        ("a/main.tf", caller),
        ("b/main.tf", caller),
        ("library/main.tf", "variable \"id\" {}\n"),
    ]);
    let mut editor = Editor::start(&project);
    editor.set("a/main.tf", caller);
    let references = editor.result("references", "a/main.tf", "‸id =");
    assert!(
        references.as_array().unwrap().iter().any(|it| it["uri"] == editor.client.uri("b/main.tf")),
        "{references}"
    );
}

#[test]
fn while_a_large_workspace_loads_a_fix_that_would_break_another_caller_is_not_offered() {
    let other = "module \"m\" {\n  source = \"../a/child\"\n}\n";
    let files = [("a/main.tf", ROOT), ("a/child/main.tf", CHILD), ("b/main.tf", other)];
    let fixes = |project: Project| {
        let mut editor = Editor::start(&project);
        editor.set("a/main.tf", ROOT);
        let actions = editor.client.code_actions("a/main.tf", &range((CAUSE_LINE, 0), (CAUSE_LINE, 0)));
        actions.iter().map(|action| action["title"].to_string()).collect::<Vec<_>>()
    };
    let expected = fixes(project(&files));
    assert_ne!(expected, fixes(project(&files[..2])));
    assert_eq!(fixes(with_many_unrelated_folders(&files)), expected);
}

/// Takes many times as long to check as an edit or a hover takes.
const SLOW_ROOT: &str = "output \"bad\" {\n  value = [1][2]\n}\nresource \"terraform_data\" \"a\" {\n  count = 1000\n  \
    input = sum([for i in range(300) : i * count.index])\n}\n";

#[test]
fn a_slow_root_holds_up_no_request_and_gets_its_findings_while_the_user_types() {
    let project = project(&[("small/main.tf", ""), ("slow/main.tf", SLOW_ROOT)]);
    let (mut editor, mut answers) = (Editor::start(&project), 0);
    let slow = editor.client.uri("slow/main.tf");
    while !editor.client.all_diagnostics().contains_key(&slow) {
        answers += 1;
        assert!(answers < 100_000, "the slow root is never finished");
        editor.set("small/main.tf", &format!("locals {{\n  a = {answers} * 1\n}}\n"));
        assert_has(&editor.hover("small/main.tf", "‸a ="), &[&format!("a = {answers}")]);
    }
    assert!(answers > 10, "{answers}");
}

#[test]
fn completion_does_not_wait_for_the_check_of_its_own_root() {
    let project = project(&[("main.tf", SLOW_ROOT)]);
    let mut editor = Editor::start(&project);
    editor.set("main.tf", SLOW_ROOT);
    assert!(editor.result("completion", "main.tf", "‸count =").to_string().contains("lifecycle"));
    assert!(editor.client.all_diagnostics().is_empty(), "the check came first");
    editor.client.diagnostics("main.tf", 1);
}

#[test]
fn a_request_does_not_wait_until_all_files_have_their_diagnostics_and_none_are_lost() {
    const FILES: usize = 3_000;
    let project = project(&[("small/main.tf", "locals {\n  a = 1 + 1\n}\n")]);
    for index in 0..FILES {
        let text = format!("output \"o{index}\" {{\n  value = var.missing\n}}\n");
        project.write(&format!("many{}/file{index}.tf", index % 30), &text);
    }
    let mut editor = Editor::start(&project);
    editor.set("small/main.tf", &project.read("small/main.tf"));
    let is_on_closed_file = |message: &Value| message["params"]["uri"].as_str().is_some_and(|it| it.contains("/many"));
    editor.client.wait_for(is_on_closed_file);

    assert_has(&editor.hover("small/main.tf", "‸a ="), &["a = 2"]);
    let published = |editor: &Editor| editor.client.received.iter().filter(|it| is_on_closed_file(it)).count();
    assert!(published(&editor) < FILES, "the diagnostics came first");

    editor.set("small/main.tf", "output \"a\" {\n  value = var.missing\n}\n");
    editor.client.diagnostics("small/main.tf", 1);
    assert_eq!(published(&editor), FILES);
}
