//! What helps to read a file: colours, counts, selections, links, and answers while it is half typed.

use serde_json::{Value, json};

use crate::support::{Editor, project};

const MAIN: &str = "variable \"size\" {}\nresource \"random_pet\" \"a\" {}\nlocals {\n  late = ☺ upper(random_pet.a.id)\n  soon = [for it in var.size : it.name]\n}\n";

#[test]
fn semantic_tokens_mark_what_is_known_after_apply() {
    let project = project(&[("main.tf", MAIN)]);
    let mut editor = Editor::start(&project);
    let data: Vec<u32> =
        serde_json::from_value(editor.about("semanticTokens/full", "main.tf", json!({}))["result"]["data"].take())
            .unwrap();
    let (mut line, mut start) = (0, 0);
    let show = |token: &[u32]| {
        (line, start) = (line + token[0], token[1] + if token[0] == 0 { start } else { 0 });
        let text = editor.slice("main.tf", &foreplan_tests::client::range((line, start), (line, start + token[2])));
        let kind = ["namespace", "type", "variable", "parameter", "property", "function"][token[3] as usize];
        format!("{text}:{kind}{}", "!".repeat(token[4] as usize))
    };
    assert_eq!(
        data.chunks(5).map(show).collect::<Vec<_>>().join(" "),
        "upper:function! random_pet:type! a:variable! id:property! var:namespace size:variable it:parameter name:property"
    );
}

#[test]
fn references_are_counted_when_that_is_turned_on() {
    let project = project(&[("main.tf", MAIN)]);
    assert_eq!(Editor::start(&project).about("codeLens", "main.tf", json!({}))["result"], Value::Null);
    let mut editor = Editor::with(&project, json!({}), json!({ "codeLens": { "references": true } }));
    let lenses = editor.about("codeLens", "main.tf", json!({}))["result"].take();
    let title =
        |lens: &Value| editor.client.request("codeLens/resolve", lens.clone())["result"]["command"]["title"].take();
    let titles: Vec<Value> = lenses.as_array().unwrap().iter().map(title).collect();
    assert_eq!(titles, ["1 reference", "1 reference", "0 references", "0 references"]);
}

#[test]
fn a_selection_grows_by_the_syntax() {
    let project = project(&[("main.tf", "locals {\n  a = { b = f(var.c.d) }\n}\n")]);
    let mut editor = Editor::start(&project);
    let answer = editor.about("selectionRange", "main.tf", json!({ "positions": [{ "line": 1, "character": 18 }] }));
    let nested = std::iter::successors(Some(&answer["result"][0]), |inner| inner.get("parent"));
    let texts: Vec<String> = nested.map(|it| editor.slice("main.tf", &it["range"])).collect();
    assert_eq!(texts[..6], ["c", "var.c", "var.c.d", "f(var.c.d)", "b = f(var.c.d)", "{ b = f(var.c.d) }"]);
    assert!(texts.last().unwrap().starts_with("locals {"));
}

#[test]
fn half_typed_code_keeps_its_answers() {
    let tags = "resource \"random_pet\" \"a\" {}\nlocals {\n  tags = {\n    Owner = var.\n    Names = [var., random_pet.a.id]\n  }\n}\n";
    let json = "{\"variable\": {\"early\": {\"description\": \"Kept.\"}, \"late\": {\"default\": [1, tr";
    let project = project(&[("main.tf", tags), ("more.tf.json", json), ("use.tf", "locals {\n  a = var.early\n}\n")]);
    let mut editor = Editor::start(&project);
    assert!(editor.hover("main.tf", "a.i‸d").contains("(known after apply)"));
    assert!(editor.hover("use.tf", "var.ea‸rly").contains("Kept."));
}

#[test]
fn a_rule_links_to_its_page() {
    let project = project(&[("main.tf", "locals {\n  a =\n}\n")]).with_cache();
    let capabilities = json!({ "textDocument": { "publishDiagnostics": { "codeDescriptionSupport": true } } });
    let mut editor = Editor::with(&project, capabilities, Value::Null);
    let link = editor.client.diagnostics("main.tf", 1)[0]["codeDescription"]["href"].take();
    assert!(link.as_str().unwrap().ends_with("/rules/syntax-error.md"), "{link}");
    let page = std::fs::read_to_string(project.cache().join("rules/syntax-error.md")).unwrap();
    assert_eq!(page, project.run(&["rule", "syntax-error"]).stdout);
}

#[test]
fn a_document_with_no_name_is_a_module_of_its_own() {
    let project = project(&[("main.tf", "variable \"a\" {}\n")]);
    let mut editor = Editor::start(&project);
    editor.client.open_uri("untitled:Untitled-1", "output \"a\" {\n  value = var.a\n}\n");
    let published = editor.client.wait_for(|message| message["params"]["uri"] == "untitled:Untitled-1");
    assert_eq!(published["params"]["diagnostics"][0]["code"], "undeclared-reference");
}

#[test]
fn hints_follow_a_one_line_block_and_skip_inputs_that_are_passed_on() {
    let root = "variable \"key\" {}\nresource \"random_pet\" \"a\" { prefix = var.key }\nmodule \"child\" {\n  source = \"./child\"\n  key = 1\n}\n";
    let project = project(&[("main.tf", root), ("child/main.tf", root.split("module").next().unwrap())]);
    let mut editor = Editor::start(&project);
    assert_eq!(editor.hints("main.tf"), ["resource \"random_pet\" \"a\" { prefix = var.key } <forces replacement>"]);
    assert_eq!(editor.hints("child/main.tf"), [""; 0]);
}
