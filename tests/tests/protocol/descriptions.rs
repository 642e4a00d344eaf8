//! The descriptions of the language, and the completion of calls.

use foreplan_syntax::grammar::{self, Entry};
use foreplan_tests::project::Project;
use serde_json::{Value, json};

use crate::completion::{inserted, items, labels};
use crate::support::{Editor, assert_has, project};

const UNIT: &str = "unit/terragrunt.hcl";
const STACK: &str = "stack/terragrunt.stack.hcl";
const TEST: &str = "main.tftest.hcl";

fn workspace() -> Project {
    project(&[("main.tf", ""), (UNIT, ""), ("unit/main.tf", ""), (STACK, ""), (TEST, "")])
}

fn hover(editor: &mut Editor, file: &str, text: &str) -> String {
    editor.typed("hover", file, text)["contents"]["value"].as_str().unwrap_or_default().into()
}

#[track_caller]
fn assert_is_one_line(name: &str, description: &str) {
    assert!(description.ends_with('.') && !description.contains('\n'), "{name}: {description:?}");
}

/// Hovers over each entry at any depth, inside the blocks that `opening` opens.
fn assert_all_hover(editor: &mut Editor, file: &str, opening: &str, entries: &[Entry]) {
    let (closing, top) = ("}\n".repeat(opening.lines().count()), opening.split(' ').next().unwrap());
    for entry in entries.iter().filter(|entry| opening.is_empty() || entry.applies_in(top)) {
        assert_is_one_line(entry.name, entry.description);
        let header = format!("{}{} {{\n", entry.name, " \"a\"".repeat(entry.labels.len()));
        let statement = if entry.is_block() { format!("{header}}}") } else { format!("{} = null", entry.name) };
        assert_has(&hover(editor, file, &format!("{opening}‸{statement}\n{closing}")), &[entry.description]);
        if entry.is_block() {
            assert_all_hover(editor, file, &format!("{opening}{header}"), entry.entries);
            continue;
        }
        for keyword in entry.entries {
            let text = format!("{opening}{} = ‸{}\n{closing}", entry.name, keyword.name);
            assert_is_one_line(keyword.name, keyword.description);
            assert_has(&hover(editor, file, &text), &[keyword.description]);
        }
    }
}

#[test]
fn every_block_argument_and_keyword_has_a_description_in_its_hover() {
    let project = workspace();
    let mut editor = Editor::start(&project);
    for (file, opening, block) in [
        ("main.tf", "", &grammar::FILE),
        ("main.tf", "resource \"a\" \"a\" {\nconnection {\n", &grammar::CONNECTION_SETTINGS),
        ("main.tf", "resource \"a\" \"a\" {\nprovisioner \"file\" {\nconnection {\n", &grammar::CONNECTION_SETTINGS),
        ("main.tf", "resource \"a\" \"a\" {\ndynamic \"a\" {\n", &grammar::DYNAMIC),
        ("main.tf", "terraform {\nencryption {\n", &grammar::ENCRYPTION_SETTINGS),
        (TEST, "", &grammar::TEST_FILE),
        ("a.tfmock.hcl", "", &grammar::MOCK_FILE),
        (UNIT, "", &grammar::TERRAGRUNT_UNIT),
        (STACK, "", &grammar::TERRAGRUNT_STACK),
    ] {
        assert_all_hover(&mut editor, file, opening, block.entries);
    }
    for (outer, kind, types) in
        [("terraform", "backend", grammar::BACKENDS), ("resource \"a\" \"a\"", "provisioner", grammar::PROVISIONERS)]
    {
        for entry in types {
            let opening = format!("{outer} {{\n{kind} \"{}\" {{\n", entry.name);
            let on_label = opening.replace(&format!("{kind} \""), &format!("{kind} \"‸")) + "}\n}\n";
            assert_has(&hover(&mut editor, "main.tf", &on_label), &[entry.description]);
            assert_all_hover(&mut editor, "main.tf", &opening, entry.entries);
        }
    }
}

#[test]
fn every_function_has_a_description_and_signature_help() {
    let project = workspace();
    let mut editor = Editor::start(&project);
    let of_unit = editor.typed("completion", UNIT, "locals {\n  a = ‸\n}\n")["items"].take();
    let of_unit = of_unit.as_array().unwrap().iter().filter(|item| item["kind"] == 3);
    let of_unit: Vec<_> = of_unit.map(|item| (UNIT, item["label"].as_str().unwrap())).collect();
    assert!(of_unit.contains(&(UNIT, "get_terraform_cli_args")) && of_unit.contains(&(UNIT, "merge")));
    for (file, name) in foreplan_value::functions().map(|it| ("main.tf", it.name)).chain(of_unit) {
        let help = editor.typed("signatureHelp", file, &format!("locals {{\n  a = {name}(‸)\n}}\n"));
        let signature = &help["signatures"][0];
        let summary = signature["documentation"]["value"].as_str().expect(name);
        assert_is_one_line(name, summary);
        let shown = hover(&mut editor, file, &format!("locals {{\n  a = ‸{name}()\n}}\n"));
        assert_has(&shown, &[signature["label"].as_str().unwrap(), summary]);
    }
    assert_eq!(editor.typed("signatureHelp", "main.tf", "locals {\n  a = get_env(‸)\n}\n"), Value::Null);
}

#[test]
fn no_suggestion_of_the_language_lacks_a_description() {
    let project = workspace();
    let mut editor = Editor::start(&project);
    for (file, text) in [
        ("main.tf", "‸"),
        ("main.tf", "locals {\n  a = ‸\n}\n"),
        ("main.tf", "module \"a\" {\n  for_each = {}\n  a = ‸\n}\n"),
        ("main.tf", "module \"a\" {\n  for_each = {}\n  a = each.‸\n}\n"),
        ("main.tf", "module \"a\" {\n  count = 1\n  a = count.‸\n}\n"),
        ("main.tf", "locals {\n  a = path.‸\n}\n"),
        ("main.tf", "locals {\n  a = terraform.‸\n}\n"),
        ("main.tf", "variable \"a\" {\n  type = object({ a = ‸ })\n}\n"),
        ("main.tf", "terraform {\n  backend \"‸\" {}\n}\n"),
        ("main.tf", "terraform {\n  backend \"s3\" {\n    ‸\n  }\n}\n"),
        ("main.tf", "terraform {\n  required_providers {\n    a = { ‸ }\n  }\n}\n"),
        ("main.tf", "resource \"terraform_data\" \"a\" {\n  ‸\n}\n"),
        ("main.tf", "resource \"terraform_data\" \"a\" {}\nlocals {\n  a = terraform_data.a.‸\n}\n"),
        ("main.tf", "data \"terraform_remote_state\" \"a\" {}\nlocals {\n  a = data.terraform_remote_state.a.‸\n}\n"),
        (TEST, "run \"a\" {\n  ‸\n}\n"),
        (TEST, "run \"a\" {\n  command = ‸\n}\n"),
        (UNIT, "‸"),
        (UNIT, "terraform {\n  before_hook \"a\" {\n    ‸\n  }\n}\n"),
        (UNIT, "locals {\n  a = ‸\n}\n"),
        (STACK, "unit \"a\" {\n  ‸\n}\n"),
    ] {
        let list = editor.typed("completion", file, text);
        let items = list["items"].as_array().filter(|items| !items.is_empty()).expect(text);
        for item in items.iter().filter(|item| item["label"] != "all required arguments") {
            assert!(item["documentation"]["value"].is_string(), "{} in {text}", item["label"]);
        }
    }
}

#[test]
fn names_in_values_are_described_only_where_the_language_defines_them() {
    let project = workspace();
    let mut editor = Editor::start(&project);
    for (text, expected) in [
        ("variable \"a\" {\n  type = ‸list(string)\n}\n", "A sequence of values"),
        ("variable \"a\" {\n  type = list(‸string)\n}\n", "Unicode characters"),
        ("locals {\n  a = path.‸module\n}\n", "folder of this module"),
        ("locals {\n  a = ‸core::upper(\"a\")\n}\n", "upper(text: string)"),
        ("terraform {\n  required_providers {\n    a = { ‸source = \"b/a\" }\n  }\n}\n", "registry address"),
    ] {
        assert_has(&hover(&mut editor, "main.tf", text), &[expected]);
    }
    let shadowed = "locals {\n  a = [for path in [{ module = 1 }] : path.‸module]\n}\n";
    assert!(!hover(&mut editor, "main.tf", shadowed).contains("folder"));
    assert!(!hover(&mut editor, UNIT, "locals {\n  ‸inputs = 1\n}\n").contains("TF_VAR_"));
}

#[test]
fn type_constructors_complete_with_their_brackets_and_have_signatures() {
    let project = workspace();
    let mut editor = Editor::start(&project);
    let typed = |ty: &str| format!("variable \"a\" {{\n  type = {ty}\n}}\n");
    for (ty, label, text) in [
        ("‸", "string", "string"),
        ("‸", "list", "list($0)"),
        ("map(‸)", "object", "object({$0})"),
        ("‸", "tuple", "tuple([$0])"),
        ("object({ a = ‸ })", "optional", "optional($0)"),
        ("s‸(string)", "set", "set"),
    ] {
        assert_eq!(inserted(&mut editor, &typed(ty), label), text);
    }
    assert!(!labels(&mut editor, &typed("list(‸)")).contains(&"optional".into()));
    assert!(labels(&mut editor, &typed("object({ ‸ })")).is_empty());
    let help = editor.typed("signatureHelp", "main.tf", &typed("object({ a = optional(map(string), ‸) })"));
    assert_eq!(help["signatures"][0]["label"], "optional(type, default?)");
    assert_eq!(help["activeParameter"], 1);
}

#[test]
fn a_call_opens_signature_help_if_the_client_names_a_command() {
    let project = workspace();
    let call = |editor: &mut Editor, value: &str, label: &str| {
        let items = items(editor, &format!("locals {{\n  a = {value}\n}}\n"));
        let item = items.iter().find(|item| item["label"] == label).unwrap();
        json!([item["textEdit"]["newText"], item["command"]["command"]])
    };
    assert_eq!(call(&mut Editor::start(&project), "‸", "upper"), json!(["upper($0)", null]));

    let mut without_snippets = Editor::with(&project, json!({}), json!({ "signatureHelpCommand": "show" }));
    assert_eq!(call(&mut without_snippets, "‸", "upper"), json!(["upper(", "show"]));
    assert_eq!(call(&mut without_snippets, "‸", "timestamp"), json!(["timestamp()", null]));
    assert_eq!(call(&mut without_snippets, "up‸(\"a\")", "upper"), json!(["upper", null]));
}
