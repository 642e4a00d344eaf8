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
    for action in actions {
        assert_eq!(action["kind"], "quickfix");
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
