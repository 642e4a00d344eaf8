use foreplan_tests::project::{Project, Run};
use serde_json::{Value, json};

const MODULE: &str =
    "variable \"given\" {}\nresource \"terraform_data\" \"a\" {}\nlocals {\n  id = terraform_data.a.id\n}\n";

fn answers(run: &Run) -> Vec<Value> {
    run.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn json_has_one_line_an_expression() {
    let project = Project::new(&[("m/main.tf", MODULE)]);
    let run = project.run(&["eval", "--dir", "m", "--json", "--", "-1", "!true", "[local.id, 2]", "var.given", "1 +"]);
    let answers = answers(&run);
    assert_eq!(answers[0], json!({ "expr": "-1", "after": -1, "after_unknown": false, "opaque": false }));
    assert_eq!(answers[1]["after"], false);
    assert_eq!((&answers[2]["after"], &answers[2]["after_unknown"]), (&json!([null, 2]), &json!([true, false])));
    assert_eq!(answers[3]["opaque"], true);
    assert_eq!(answers[4], json!({ "expr": "1 +", "error": "Expected a value after `+`." }));
    assert_eq!(run.status, 1);
}

#[test]
fn text_shows_the_value_and_why_it_is_unknown() {
    let run = Project::new(&[("main.tf", MODULE)]).run(&["eval", "{ a = local.id }"]);
    assert!(run.stdout.contains("(known after apply)") && run.stdout.contains("main.tf:4:"), "{run:?}");
    assert_eq!(run.status, 0);
}

#[test]
fn expressions_come_from_standard_input_when_none_is_given() {
    let project = Project::new(&[("main.tf", MODULE), ("input", "1 + 1\r\n\nvar.given\n")]);
    let input = std::fs::File::open(project.path("input")).unwrap();
    let run = Run::of(project.command(&["eval", "--json", "--var", "given=x"]).stdin(input));
    assert_eq!(answers(&run).iter().map(|answer| answer["after"].clone()).collect::<Vec<_>>(), [json!(2), json!("x")]);
}
