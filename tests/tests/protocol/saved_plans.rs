//! A saved plan in the editor.

use foreplan_tests::plans::recorded;
use serde_json::{Value, json};

use crate::support::{Editor, assert_has};

fn load(editor: &mut Editor, arguments: Value) -> Value {
    editor.client.request("workspace/executeCommand", json!({ "command": "foreplan.loadPlan", "arguments": arguments }))
}

#[test]
fn blocks_show_their_actions_and_values_until_they_are_edited() {
    let project = recorded("mixed");
    let mut editor = Editor::start(&project);
    let (server, read) = ("resource \"random_id\" \"server\" { <3 to replace>".to_owned(), "local_file.motd.i‸d");
    let uri = editor.client.uri("plan.json");
    assert_eq!(load(&mut editor, json!([uri]))["error"], Value::Null);
    assert_has(
        &editor.hints("main.tf").join("\n"),
        &[
            "\"network\" { <will be updated in place>",
            "module \"app\" { <1 to replace, 1 to read during the apply>",
            &server,
        ],
    );
    assert_has(
        &editor.hover("main.tf", "\"attach‸ment\""),
        &["will be **replaced**", "because `var.image` supplies a different value"],
    );
    assert_has(&editor.hover("main.tf", read), &["In the loaded plan", "(known after apply)"]);
    assert_has(&editor.hover("main.tf", "{ image = var.ima‸ge"), &["In the loaded plan", "\"image-2\""]);
    let secret = editor.hover("main.tf", "input = var.tok‸en");
    assert!(secret.contains("(sensitive value)") && !secret.contains("second-token"), "{secret}");

    let edited = format!("# A new line\n{}", editor.text("main.tf").replace("byte_length = 4", "byte_length = 8"));
    editor.set("main.tf", &edited);
    let hints = editor.hints("main.tf");
    assert!(
        !hints.contains(&server)
            && hints.contains(&"resource \"null_resource\" \"attachment\" { <3 to replace>".into())
    );
    assert!(!editor.hover("main.tf", "{ image = var.ima‸ge").contains("loaded plan"));
    assert_has(&editor.hover("main.tf", read), &["In the loaded plan"]);

    load(&mut editor, json!([]));
    assert!(!editor.hints("main.tf").join("\n").contains("to replace"));
}

#[test]
fn a_block_that_was_edited_before_the_plan_was_loaded_shows_nothing() {
    let project = recorded("mixed");
    project.write("main.tf", project.read("main.tf").replace("byte_length = 4", "byte_length = 8"));
    let mut editor = Editor::start(&project);
    assert_eq!(load(&mut editor, json!(["plan.json"]))["error"], Value::Null);
    let hints = editor.hints("main.tf").join("\n");
    assert!(hints.contains("\"attachment\" { <3 to replace>") && !hints.contains("\"server\" {"), "{hints}");
    assert_has(load(&mut editor, json!(["main.tf"]))["error"]["message"].as_str().unwrap(), &["not JSON"]);
}
