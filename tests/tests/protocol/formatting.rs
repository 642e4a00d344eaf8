use foreplan_tests::client::range;
use serde_json::{Value, json};

use crate::support::{Editor, awkward, project};

const UNTIDY: &str = "locals {\na=☺ 1\nlong=\"${2}\"\n}\n";

fn format(editor: &mut Editor, method: &str, name: &str, within: Value) -> Option<String> {
    let params = json!({ "range": within, "options": { "tabSize": 8, "insertSpaces": false } });
    let edits = editor.about(method, name, params)["result"].take();
    edits.as_array()?;
    editor.apply(&json!({ "changes": { editor.client.uri(name): edits } }));
    Some(editor.text(name))
}

#[test]
fn a_document_or_a_range_is_formatted_and_a_broken_one_is_not() {
    let project = project(&[
        ("main.tf", UNTIDY),
        ("broken.tf", "locals {\na=\n}\n"),
        ("a.tftest.hcl", "run a {\ncommand=plan\n}\n"),
    ]);
    let mut editor = Editor::start(&project);
    let some = format(&mut editor, "rangeFormatting", "main.tf", range((2, 0), (3, 0)));
    assert_eq!(some, Some(awkward("locals {\na=☺ 1\n  long = 2\n}\n")));
    let all = format(&mut editor, "formatting", "main.tf", Value::Null);
    assert_eq!(all, Some(awkward("locals {\n  a    = ☺ 1\n  long = 2\n}\n")));
    let test = format(&mut editor, "formatting", "a.tftest.hcl", Value::Null);
    assert_eq!(test, Some(awkward("run \"a\" {\n  command = plan\n}\n")));
    assert_eq!(format(&mut editor, "formatting", "broken.tf", Value::Null), None);
}
