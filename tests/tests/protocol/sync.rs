use foreplan_tests::client::{Client, range};
use foreplan_tests::project::Project;
use serde_json::json;

#[test]
fn columns_are_counted_in_the_agreed_encoding() {
    // The dot follows two characters that take 3 units in UTF-16 and 6 in UTF-8.
    for (encoding, dot) in [("utf-16", 15), ("utf-8", 18)] {
        let project = Project::new(&[]);
        let mut client = Client::start(&project, json!({ "general": { "positionEncodings": [encoding] } }));
        assert_eq!(client.initialized["capabilities"]["positionEncoding"], encoding);
        client.open("main.tf", "locals { # \u{2028}\r\n  a = [\"😀é\", b.]\r\n}\r\n");
        assert_eq!(client.diagnostics("main.tf", 1)[0]["range"], range((1, dot), (1, dot + 1)));
        client.change("main.tf", json!([{ "range": range((1, dot - 1), (1, dot + 1)), "text": "1" }]));
        client.diagnostics("main.tf", 0);
    }
}

#[test]
fn a_burst_of_edits_is_applied_in_order() {
    let project = Project::new(&[]);
    let mut client = Client::start(&project, json!({}));
    client.open("main.tf", "locals {\n}\n");
    for line in 1..=2000 {
        client.change("main.tf", json!([{ "range": range((line, 0), (line, 0)), "text": format!("  a{line} = 1\n") }]));
    }
    client.change("main.tf", json!([{ "range": range((2001, 0), (2001, 0)), "text": "  a2000 = 2\n" }]));
    assert_eq!(client.diagnostics("main.tf", 1)[0]["range"], range((2001, 2), (2001, 7)));
}

#[test]
fn positions_out_of_range_stand_for_the_nearest_end() {
    let project = Project::new(&[]);
    let mut client = Client::start(&project, json!({}));
    client.open("main.tf", "locals {\r\n  a =\r\n");
    client.change(
        "main.tf",
        json!([{ "range": range((1, 99), (1, 50)), "text": " 1" }, { "range": range((7, 7), (9, 9)), "text": "}" }]),
    );
    client.diagnostics("main.tf", 0);
    client.change("main.tf", json!([{ "text": "locals {" }]));
    client.diagnostics("main.tf", 1);
}

#[test]
fn a_document_keeps_the_uri_its_editor_gave() {
    let project = Project::new(&[("main.tf", "")]);
    let mut client = Client::start(&project, json!({}));
    client.open_uri(&client.uri("main.tf").replace("%5B", "[").replace("%5D", "]"), "locals {");
    client.diagnostics("main.tf", 1);
}

#[test]
fn other_schemes_and_other_languages_are_left_alone() {
    let project = Project::new(&[("main.tf", "")]);
    let mut client = Client::start(&project, json!({}));
    client.open_uri(&client.uri("main.tf").replace("file:", "git:"), "locals {");
    client.open("job.nomad.hcl", "job {");
    client.open("last.tf", "locals {");
    client.diagnostics("last.tf", 1);
    let reported = client.received.iter().filter(|message| message["params"]["diagnostics"][0].is_object());
    assert_eq!(reported.count(), 1);
}
