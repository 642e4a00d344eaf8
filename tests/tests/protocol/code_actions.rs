use foreplan_tests::client::{Client, range};
use foreplan_tests::project::Project;
use foreplan_tests::samples::{CAUSE_LINE, CHILD, FAULTY, ROOT};
use serde_json::{Value, json};

/// Sends a file's edits back as changes, last first so that the ranges hold.
fn apply(client: &mut Client, name: &str, edits: &Value) {
    let edits = edits.as_array().unwrap().iter().rev();
    client.change(name, edits.map(|edit| json!({ "range": edit["range"], "text": edit["newText"] })).collect());
}

#[test]
fn every_quick_fix_clears_its_finding_across_files() {
    let awkward = |text: &str| text.replace("\"here\" {}", "\"here\" {} # 😀").replace('\n', "\r\n");
    let texts = [("main.tf", awkward(ROOT)), ("child/main.tf", awkward(CHILD))];
    let project = Project::new(&[]);
    let mut client = Client::start(&project, json!({}));
    texts.iter().for_each(|(name, text)| client.open(name, text));
    let place = client.diagnostics("child/main.tf", 1)[0]["range"].take();
    let actions = client.code_actions("child/main.tf", &place);
    assert!(actions.iter().any(|action| action["edit"]["changes"][client.uri("main.tf")].is_array()));
    assert_eq!(actions.last().unwrap()["title"], "Ignore `unknown-tag-with-default-tags` here");
    for action in actions {
        for (name, _) in &texts {
            if let Some(edits) = action["edit"]["changes"].get(client.uri(name)) {
                apply(&mut client, name, edits);
            }
        }
        client.diagnostics("child/main.tf", 0);
        client.diagnostics("main.tf", 0);
        texts.iter().for_each(|(name, text)| client.change(name, json!([{ "text": text }])));
        client.diagnostics("child/main.tf", 1);
    }
}

#[test]
fn fixes_are_offered_at_the_cause_and_follow_the_latest_edit() {
    let project = Project::new(FAULTY);
    let mut client = Client::start(&project, json!({ "workspace": { "workspaceEdit": { "documentChanges": true } } }));
    client.open("main.tf", ROOT);
    client.change("main.tf", json!([{ "range": range((0, 0), (0, 0)), "text": "\n\n\n" }]));
    assert_eq!(client.code_actions("main.tf", &range((0, 0), (0, 0))), [] as [Value; 0]);
    let actions = client.code_actions("main.tf", &range((CAUSE_LINE + 3, 0), (CAUSE_LINE + 3, 0)));
    let edited = actions.iter().flat_map(|action| action["edit"]["documentChanges"].as_array().unwrap());
    let root = edited.map(|change| &change["textDocument"]).find(|document| document["uri"] == client.uri("main.tf"));
    assert_eq!(root.unwrap()["version"], 2);
}

#[test]
fn fix_all_applies_the_safe_fixes_within_the_file_until_none_is_left() {
    let gate = |name: &str| {
        format!(
            "resource \"terraform_data\" \"{name}\" {{\n  input = 1\n}}\nresource \"terraform_data\" \"{name}_gate\" {{\n  count = terraform_data.{name}.output\n}}\n"
        )
    };
    let unsafe_only = "resource \"terraform_data\" \"stamp\" {\n  input = timestamp()\n}\n";
    let project = Project::new(&[]);
    let mut client = Client::start(&project, json!({}));
    client.open("main.tf", ROOT);
    client.open("child/main.tf", &format!("{CHILD}{}{}{unsafe_only}", gate("a"), gate("b")));
    client.diagnostics("child/main.tf", 4);
    let context = json!({ "diagnostics": [], "only": ["source.fixAll"] });
    let params = json!({ "textDocument": { "uri": client.uri("child/main.tf") }, "range": range((0, 0), (0, 0)), "context": context });
    let action = client.request("textDocument/codeAction", params)["result"][0].take();
    assert_eq!(action["kind"], "source.fixAll.foreplan");
    assert_eq!(action["edit"]["changes"].as_object().unwrap().len(), 1);
    let edits = &action["edit"]["changes"][client.uri("child/main.tf")];
    apply(&mut client, "child/main.tf", edits);
    let left: Vec<Value> = client.diagnostics("child/main.tf", 2).iter().map(|it| it["code"].clone()).collect();
    assert_eq!(left, ["unknown-tag-with-default-tags", "impure-argument"]);
}

#[test]
fn a_baseline_that_is_not_there_gets_a_warning_until_it_is() {
    let project = Project::new(&[("main.tf", ""), ("foreplan.toml", "baseline = 'known.json'")]);
    let mut client = Client::start(&project, json!({}));
    let warning = client.diagnostics("foreplan.toml", 1).remove(0);
    assert!(warning["severity"] == 2 && warning["message"].as_str().unwrap().contains("`known.json` does not exist"));
    assert_eq!(project.run(&["check"]).status, 0);
    project.run(&["check", "--write-baseline", "known.json"]);
    client.diagnostics("foreplan.toml", 0);
}

#[test]
fn the_mistakes_in_an_unused_folder_are_errors_while_it_is_open() {
    let text = "locals {\n  a = var.gone\n}\n";
    let project = Project::new(&[("docs/a.tf", text)]);
    let mut client = Client::start(&project, json!({}));
    client.open("docs/a.tf", text);
    let is_error = |it: &Value| it["code"] == "undeclared-reference" && it["severity"] == 1;
    client.diagnostics_when("docs/a.tf", |all| all.iter().any(is_error));
    client.close("docs/a.tf");
    client.diagnostics_when("docs/a.tf", <[Value]>::is_empty);
}

#[test]
fn the_editor_follows_the_settings_file_as_the_command_does() {
    let project = Project::new(FAULTY);
    project.write("foreplan.toml", "rules.unknown-tag-with-default-tags = 'hint'");
    let mut client = Client::start(&project, json!({}));
    client.open("child/main.tf", CHILD);
    assert_eq!(client.diagnostics("child/main.tf", 1)[0]["severity"], 4);
    project.write("foreplan.toml", "rules.unknown-tag-with-default-tags = 'off'");
    client.diagnostics("child/main.tf", 0);
    project.write("foreplan.toml", "rulez = 1");
    assert_eq!(client.diagnostics("foreplan.toml", 1)[0]["code"], "invalid-settings");
}

#[test]
fn a_librarys_hint_outlasts_an_edit_and_has_its_fixes() {
    let text = "variable \"vpc_id\" {}\nresource \"terraform_data\" \"a\" {\n  count = var.vpc_id != null ? 1 : 0\n}\n";
    let project = Project::new(&[("main.tf", text)]);
    let mut client = Client::start(&project, json!({}));
    client.open("main.tf", text);
    client.diagnostics("main.tf", 2);
    client.change("main.tf", json!([{ "text": format!("\n{text}") }]));
    let first = client.wait_for(|it| it["method"] == "textDocument/publishDiagnostics" && it["params"]["version"] == 2);
    let hint = &first["params"]["diagnostics"][1];
    assert_eq!((&hint["code"], &hint["range"]["start"]["line"]), (&json!("input-must-be-known"), &json!(3)));
    // The fixes come with the pass that follows a pause.
    let has_flag = |_| {
        std::thread::sleep(std::time::Duration::from_millis(200));
        client
            .code_actions("main.tf", &hint["range"])
            .iter()
            .any(|it| it["title"].as_str().unwrap().contains("create_a"))
    };
    assert!((0..50).any(has_flag));
}

#[test]
fn a_fix_that_harms_another_root_is_disabled_with_the_reason() {
    let module = "variable \"names\" {}\nresource \"terraform_data\" \"each\" {\n  for_each = toset(var.names)\n}\n";
    let call = |names: &str| {
        format!("resource \"random_pet\" \"late\" {{}}\nmodule \"m\" {{\n  source = \"../m\"\n  names  = {names}\n}}\n")
    };
    let (faulty, healthy) = (call("[random_pet.late.id]"), call("[\"blue\"]"));
    let project = Project::new(&[("a/main.tf", &faulty), ("b/main.tf", &healthy), ("m/main.tf", module)]);
    let mut client = Client::start(&project, json!({ "textDocument": { "codeAction": { "disabledSupport": true } } }));
    client.open("m/main.tf", module);
    let range = client.diagnostics("m/main.tf", 1)[0]["range"].clone();
    let actions = client.code_actions("m/main.tf", &range);
    let fix = actions.iter().find(|it| it["title"].as_str().unwrap().starts_with("Use list positions")).unwrap();
    assert!(fix["edit"].is_null());
    assert_eq!(
        fix["disabled"]["reason"],
        "In the root `b`, the edit would destroy an instance, or give it another key."
    );
}
