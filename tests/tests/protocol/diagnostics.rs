use foreplan_tests::client::{Client, range};
use foreplan_tests::project::Project;
use foreplan_tests::samples::{CAUSE_LINE, FAULTY, ROOT};
use serde_json::json;

#[test]
fn a_finding_is_marked_at_both_ends_with_its_trail() {
    let project = Project::new(FAULTY);
    let mut client = Client::start(&project, json!({}));
    let sink = client.diagnostics("child/main.tf", 1).remove(0);
    assert_eq!((&sink["severity"], &sink["source"]), (&json!(1), &json!("foreplan")));
    let trail = sink["relatedInformation"].as_array().unwrap();
    let cause = trail.iter().find(|step| step["location"]["uri"] == client.uri("main.tf")).unwrap();
    assert_eq!(cause["location"]["range"]["start"]["line"], CAUSE_LINE);

    let end = client.diagnostics("main.tf", 1).remove(0);
    assert_eq!((&end["code"], &end["range"]["start"]["line"]), (&sink["code"], &json!(CAUSE_LINE)));
}

#[test]
fn an_unsaved_edit_updates_other_modules_until_it_is_discarded() {
    let project = Project::new(FAULTY);
    let mut client = Client::start(&project, json!({}));
    client.open("main.tf", ROOT);
    client.diagnostics("child/main.tf", 1);
    client.change("main.tf", json!([{ "range": range((CAUSE_LINE, 0), (CAUSE_LINE + 1, 0)), "text": "" }]));
    client.diagnostics("child/main.tf", 0);
    client.close("main.tf");
    client.diagnostics("child/main.tf", 1);
}

#[test]
fn a_file_that_was_never_saved_counts() {
    let project = Project::new(&FAULTY[1..]);
    let mut client = Client::start(&project, json!({}));
    client.open("main.tf", ROOT);
    client.diagnostics("child/main.tf", 1);
}

#[test]
fn a_file_outside_any_workspace_is_checked_while_it_is_open() {
    let project = Project::new(FAULTY);
    let mut client = Client::start_with(&project, json!({ "capabilities": {} }));
    client.open("main.tf", ROOT);
    client.diagnostics("child/main.tf", 1);
    client.close("main.tf");
    client.diagnostics("child/main.tf", 0);
}

#[cfg(unix)]
#[test]
fn a_workspace_behind_a_link_is_reported_under_the_link() {
    let project = Project::new(&[("real/main.tf", "locals {")]);
    std::os::unix::fs::symlink("real", project.path("link")).unwrap();
    let root = Client::start(&project, json!({})).uri("link");
    let mut client = Client::start_with(&project, json!({ "capabilities": {}, "rootUri": root }));
    client.diagnostics("link/main.tf", 1);
    client.open("link/main.tf", "");
    client.diagnostics("link/main.tf", 0);
}

const UNTIDY: &str = r#"variable "unread" {}
resource "aws_s3_bucket" "assets" {
  acl    = "private"
  colour = var.colour
  bucket = random_pet.name.id
}
"#;

#[test]
fn what_is_unused_or_deprecated_is_tagged() {
    let project = Project::new(&[("main.tf", UNTIDY)]);
    let mut client = Client::start(&project, json!({}));
    client.open("main.tf", UNTIDY);
    let diagnostics = client.diagnostics_when("main.tf", |all| all.len() == 5);
    let tags = |rule: &str| &diagnostics.iter().find(|it| it["code"] == rule).unwrap()["tags"];
    assert_eq!(
        [tags("unused-declaration"), tags("deprecated"), tags("unknown-argument")],
        [&json!([1]), &json!([2]), &json!(null)]
    );
}

#[test]
fn what_is_not_checked_gets_one_informational_diagnostic_at_its_cause() {
    let text = r#"variable "where" {}
module "remote" {
  source = "acme/network/aws"
}
module "computed" {
  source = var.where
}
resource "widget_thing" "first" {}
resource "widget_thing" "second" {}
resource "terraform_data" "many" {
  count = 100000000
}
"#;
    let project = Project::new(&[("main.tf", text)]);
    let mut client = Client::start(&project, json!({}));
    client.open("main.tf", text);
    let is_informational = |it: &&serde_json::Value| it["severity"] == 3;
    let all = client.diagnostics_when("main.tf", |all| all.iter().filter(is_informational).count() >= 4);
    let mut lines: Vec<_> =
        all.iter().filter(is_informational).map(|it| it["range"]["start"]["line"].as_u64()).collect();
    lines.sort();
    assert_eq!(lines, [2, 5, 7, 10].map(Some));
    client.change("main.tf", json!([{ "text": "" }]));
    client.diagnostics("main.tf", 0);
}

#[test]
fn a_generate_block_that_several_units_share_gets_one_diagnostic() {
    let shared = "generate \"a\" {\n  path = \"a.tf\"\n  if_exists = \"overwrite\"\n  contents = run_cmd(\"a\")\n}\n";
    let unit = "include {\n  path = find_in_parent_folders(\"root.hcl\")\n}\nterraform {\n  source = \"../m\"\n}\n";
    let module = "resource \"terraform_data\" \"a\" {}\n";
    let files = [("root.hcl", shared), ("a/terragrunt.hcl", unit), ("b/terragrunt.hcl", unit), ("m/main.tf", module)];
    let project = Project::new(&files);
    let mut client = Client::start(&project, json!({}));
    client.open("m/main.tf", module);
    let only = client.diagnostics("root.hcl", 1).remove(0);
    assert_eq!((&only["severity"], &only["range"]["start"]["line"]), (&json!(3), &json!(3)));
    client.close("m/main.tf");
    client.diagnostics("root.hcl", 0);
}

#[test]
fn hints_are_published_only_while_their_file_is_open() {
    let project = Project::new(&[("main.tf", UNTIDY)]);
    let mut client = Client::start(&project, json!({}));
    let hints = |all: &[serde_json::Value]| all.iter().filter(|it| it["severity"] == 4).count();
    let closed = client.diagnostics_when("main.tf", |all| !all.is_empty());
    assert_eq!(hints(&closed), 0);
    client.open("main.tf", UNTIDY);
    client.diagnostics_when("main.tf", |all| hints(all) > 0);
    client.close("main.tf");
    client.diagnostics_when("main.tf", |all| all == closed);
}
