use foreplan_tests::project::Project;
use serde_json::json;

use crate::support::{Editor, project};

const NAME: &str = "tests/pets.tftest.hcl";
const MAIN: &str = "variable \"size\" {\n  description = \"How long.\"\n}\nresource \"random_pet\" \"a\" {}\noutput \"name\" {\n  value = var.size\n}\n";
const TEST: &str = r#"run "setup" {
  module {
    source = "./helper"
  }
}
run "main" {
  variables {
    size = run.setup.seed
  }
  assert {
    condition     = output.name == random_pet.a.id && var.size
    error_message = "No."
  }
}
"#;

fn workspace() -> Project {
    project(&[("main.tf", MAIN), ("helper/main.tf", "output \"seed\" {\n  value = 1\n}\n"), (NAME, TEST)])
}

#[test]
fn syntax_errors_and_undeclared_names_are_marked() {
    let project = workspace();
    let mut editor = Editor::start(&project);
    let sound = editor.text(NAME);
    for (old, new, message) in [
        ("output.name", "output.nam", "does not declare `output.nam`"),
        ("pet.a", "pet.b", "does not declare `random_pet.b`"),
        ("var.size", "run.later.a", "no run named `later`"),
        ("\"No.\"", "", "a value after `=`"),
    ] {
        editor.set(NAME, &sound.replace(old, new));
        let all = editor.client.diagnostics(NAME, 1);
        assert!(all[0]["message"].as_str().unwrap().contains(message), "{all:?}");
        editor.set(NAME, &sound);
        editor.client.diagnostics(NAME, 0);
    }
}

#[test]
fn a_closed_test_follows_edits_of_the_module_and_the_settings() {
    let project = workspace();
    let mut editor = Editor::start(&project);
    editor.set("main.tf", &MAIN.replace("output \"name\"", "output \"title\""));
    assert_eq!(editor.client.diagnostics(NAME, 1)[0]["code"], "undeclared-reference");
    project.write("foreplan.toml", "[rules]\nundeclared-reference = \"off\"\n");
    editor.client.diagnostics(NAME, 0);
}

#[test]
fn names_lead_to_the_module_and_are_renamed_from_the_test() {
    let project = workspace();
    let mut editor = Editor::start(&project);
    for (place, file, name) in
        [("si‸ze", "main.tf", "size"), ("setup.se‸ed", "helper/main.tf", "seed"), ("run.se‸tup", NAME, "setup")]
    {
        let found = editor.result("definition", NAME, place);
        assert_eq!(
            (&*editor.name_of(found["uri"].as_str().unwrap()), &*editor.slice(file, &found["range"])),
            (file, name)
        );
    }
    assert!(editor.hover(NAME, "si‸ze").contains("How long."));
    let edit = editor.at("rename", NAME, "output.na‸me", json!({ "newName": "title" }))["result"].take();
    editor.apply(&edit);
    assert!(editor.text("main.tf").contains("output \"title\""));
    assert!(editor.text(NAME).contains("output.title =="));
}

#[test]
fn blocks_variables_and_references_are_completed() {
    let project = workspace();
    let mut editor = Editor::start(&project);
    for (old, new, label) in [
        ("run \"main\"", "‸\nrun \"main\"", "mock_provider"),
        ("variables {", "command = ‸\n  variables {", "plan"),
        ("size = run.setup.seed", "‸", "size"),
        ("run.setup.seed", "run.‸", "setup"),
        ("setup.seed", "setup.‸", "seed"),
        ("output.name", "output.‸", "name"),
        ("a.id", "a.‸", "separator"),
        (
            "run \"main\"",
            "mock_provider \"random\" {\n  mock_resource \"random_pet\" {\n    defaults = { ‸ }\n  }\n}\nrun \"main\"",
            "id",
        ),
    ] {
        let list = editor.typed("completion", NAME, &TEST.replace(old, new));
        assert!(list["items"].as_array().unwrap().iter().any(|item| item["label"] == label), "{new}: {list}");
    }
}
