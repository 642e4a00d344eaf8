//! `check` says what it did not check, why, and how to get it checked.

use foreplan_tests::project::Project;
use serde_json::{Value, json};

const REMOTE: &str = "module \"network\" {\n  source = \"acme/network/aws\"\n}\n";
const NO_SCHEMA: &str = "resource \"widget_thing\" \"first\" {}\nresource \"widget_thing\" \"second\" {}\n";
const EMPTY_MODULE: &str = "resource \"terraform_data\" \"a\" {}\n";

fn unchecked(project: &Project) -> Vec<Value> {
    let run = project.run(&["check", "--output-format", "json"]);
    serde_json::from_value(serde_json::from_str::<Value>(&run.stdout).unwrap()["unchecked"].take()).unwrap()
}

/// Requires exactly one entry, at `path:line` and with these words, in JSON, in the summary and on GitHub.
#[track_caller]
fn assert_reported(project: &Project, status: i32, place: &str, words: &[&str]) {
    let entries = unchecked(project);
    let [entry] = &entries[..] else { panic!("{entries:#?}") };
    let message = entry["message"].as_str().unwrap();
    assert_eq!(format!("{}:{}", entry["location"]["path"].as_str().unwrap(), entry["location"]["line"]), place);
    assert!(words.iter().all(|word| message.contains(word)), "{message}");
    let run = project.run(&["check", "--output-format", "github"]);
    assert!(run.stderr.contains(&format!("Not checked: {place}:")) && run.stderr.contains(message), "{run:?}");
    assert!(run.stderr.contains("1 part was not checked") && !run.stderr.contains("No findings"), "{run:?}");
    assert!(
        run.stdout.starts_with("::warning title=Foreplan (not checked)::") && run.stdout.contains(message),
        "{run:?}"
    );
    assert_eq!(run.status, status, "{run:?}");
}

#[test]
fn a_complete_check_lists_nothing() {
    let project =
        Project::new(&[("main.tf", "resource \"aws_sqs_queue\" \"a\" {}\nresource \"terraform_data\" \"a\" {}\n")]);
    assert_eq!(unchecked(&project), [] as [Value; 0]);
    let run = project.run(&["check", "--output-format", "github"]);
    assert_eq!((run.stdout.as_str(), run.stderr.as_str()), ("", "No findings in 1 module.\n"));
}

#[test]
fn an_entry_has_a_root_a_location_and_a_message() {
    let expected = json!({
        "root": "app",
        "location": { "path": "app/main.tf", "line": 2, "column": 12, "end_line": 2, "end_column": 30 },
        "message": "The module `acme/network/aws` was not checked, because it is not downloaded. Help: Run `foreplan fetch` to download it.",
    });
    assert_eq!(unchecked(&Project::new(&[("app/main.tf", REMOTE)])), [expected]);
}

#[test]
fn a_module_that_is_not_available_is_reported() {
    assert_reported(&Project::new(&[("main.tf", REMOTE)]), 0, "main.tf:2", &["not downloaded", "foreplan fetch"]);
    let computed = "variable \"where\" {}\nmodule \"a\" {\n  source = var.where\n}\n";
    assert_reported(&Project::new(&[("main.tofu", computed)]), 0, "main.tofu:3", &["cannot be determined"]);
    let files = [("main.tf", "module \"a\" {\n  source = \"./vendor\"\n}\n"), ("vendor/README.md", "")];
    assert_reported(&Project::new(&files), 0, "main.tf:2", &["no configuration files", "submodule"]);
}

#[test]
fn a_cause_inside_an_installed_module_is_reported_at_the_call() {
    let manifest = r#"{"Modules": [{"Key": "network", "Source": "registry.terraform.io/acme/network/aws",
        "Version": "1.0.0", "Dir": ".terraform/modules/network"}]}"#;
    let causes = [
        ("module \"inner\" {\n  source = \"acme/inner/aws\"\n}\n", "`acme/inner/aws`"),
        (NO_SCHEMA, "hashicorp/widget"),
        ("locals {\n  a =\n}\n", "syntax error"),
        ("resource \"terraform_data\" \"a\" {\n  count = 100000000\n}\n", "instances"),
    ];
    for (text, word) in causes {
        let installed = [(".terraform/modules/modules.json", manifest), (".terraform/modules/network/main.tf", text)];
        let project = Project::new(&[("main.tf", REMOTE), installed[0], installed[1]]);
        assert_reported(&project, 0, "main.tf:2", &[word, "inside the module", "network/main.tf"]);
    }
}

#[test]
fn a_terragrunt_source_that_is_not_available_is_reported() {
    let cases = [
        ("\"git::https://example.com/a.git?ref=v1\"", "not downloaded"),
        ("run_cmd(\"where\")", "cannot be determined"),
        ("\"../empty\"", "no configuration files"),
    ];
    for (source, words) in cases {
        let unit = format!("terraform {{\n  source = {source}\n}}\n");
        let project = Project::new(&[("app/terragrunt.hcl", &unit), ("empty/README.md", "")]);
        assert_reported(&project, 0, "app/terragrunt.hcl:2", &[words]);
    }
}

#[test]
fn what_terragrunt_would_generate_is_reported() {
    let generate = "generate \"a\" {\n  path = \"a.tf\"\n  if_exists = \"overwrite\"\n  contents = run_cmd(\"a\")\n}\n";
    let project = Project::new(&[("terragrunt.hcl", generate), ("main.tf", EMPTY_MODULE)]);
    assert_reported(&project, 0, "terragrunt.hcl:4", &["`a.tf`", "cannot be determined"]);

    let stack = "unit \"a\" {\n  source = \"../template\"\n  path = run_cmd(\"a\")\n}\n";
    let files =
        [("live/terragrunt.stack.hcl", stack), ("template/terragrunt.hcl", ""), ("template/main.tf", EMPTY_MODULE)];
    assert_reported(&Project::new(&files), 0, "live/terragrunt.stack.hcl:1", &["`path` cannot be determined"]);
}

#[test]
fn a_provider_without_a_fitting_schema_is_reported_once() {
    assert_reported(&Project::new(&[("main.tf", NO_SCHEMA)]), 0, "main.tf:1", &["hashicorp/widget", "schema add"]);
    let newer =
        "resource \"aws_new_thing\" \"a\" {}\nterraform {\n  required_providers {\n    aws = \"99.0.0\"\n  }\n}\n";
    assert_reported(&Project::new(&[("main.tf", newer)]), 0, "main.tf:1", &["version 99.0.0", "schema add"]);
}

#[test]
fn a_limit_is_reported_even_if_its_rule_is_off() {
    let text = "resource \"terraform_data\" \"a\" {\n  count = 100000000\n}\n";
    let project = Project::new(&[("main.tf", text), ("foreplan.toml", "[rules]\nnot-analysed = \"off\"\n")]);
    assert_reported(&project, 0, "main.tf:2", &["more than 2000 instances"]);
}

#[test]
fn a_syntax_error_says_that_other_checks_were_skipped() {
    let project = Project::new(&[("main.tf", "locals {\n  a =\n}\n"), ("other.tf", "locals {\n  b = var.gone\n}\n")]);
    assert_reported(&project, 1, "main.tf:2", &["Most of this module", "syntax error"]);
    project.run(&["check", "--write-baseline", "known.json"]);
    project.write("foreplan.toml", "baseline = \"known.json\"\n");
    assert_reported(&project, 0, "main.tf:2", &["syntax error"]);
    let files = [("main.tf", EMPTY_MODULE), ("terraform.tfvars", "a =\n")];
    assert_reported(&Project::new(&files), 1, "terraform.tfvars:1", &["Some values were not checked"]);
}

/// Permissions do not stop root, but no user can open a path that is longer than the system allows.
#[cfg(target_os = "linux")]
#[test]
fn a_folder_that_cannot_be_searched_is_reported() {
    let project = Project::new(&[("main.tf", EMPTY_MODULE)]);
    let half = vec!["d".repeat(250); 10].join("/");
    ["a", "b"].iter().for_each(|top| project.write(&format!("{top}/{half}/.keep"), ""));
    std::fs::rename(project.path("b"), project.path(&format!("a/{half}/b"))).unwrap();
    let entries = unchecked(&project);
    assert!(
        entries.len() == 1 && entries[0]["message"].as_str().unwrap().contains("could not be searched"),
        "{entries:?}"
    );
    assert!(entries[0]["location"]["path"].as_str().unwrap().starts_with(&format!("a/{half}/b/")));
}

#[test]
fn many_entries_are_one_annotation_and_a_short_summary() {
    let call = |index| format!("module \"m{index}\" {{\n  source = \"acme/m{index}/aws\"\n}}\n");
    let shared = (0..20).map(call).collect::<String>() + NO_SCHEMA;
    let root = "module \"shared\" {\n  source = \"../shared\"\n}\n";
    let project = Project::new(&[("shared/main.tf", &shared), ("a/main.tf", root), ("b/main.tf", root)]);
    assert_eq!(unchecked(&project).len(), 42);
    let run = project.run(&["check", "--output-format", "github"]);
    assert!(run.stdout.lines().count() == 1 && run.stdout.contains("hashicorp/widget"), "{run:?}");
    assert!(run.stderr.contains("21 parts were not checked") && run.stderr.contains("15 other parts"), "{run:?}");
    let sarif: Value = serde_json::from_str(&project.run(&["check", "--output-format", "sarif"]).stdout).unwrap();
    assert_eq!(sarif["runs"][0]["invocations"][0]["toolExecutionNotifications"].as_array().unwrap().len(), 42);
}

#[test]
fn every_mode_of_check_says_what_it_skipped() {
    let fixable = "resource \"aws_sqs_queue\" \"a\" {\n  nmae = \"a\"\n}\n";
    let project = Project::new(&[("main.tf", REMOTE), ("queue.tf", fixable)]);
    let modes = [
        (&["--diff", "--unsafe-fixes"][..], 1),
        (&["--write-baseline", "known.json"], 0),
        (&["--fix", "--unsafe-fixes"], 0),
        (&["--min-severity", "error"], 0),
    ];
    for (flags, status) in modes {
        let run = project.run(&[&["check"], flags].concat());
        assert!(run.status == status && run.stderr.contains("Not checked: main.tf:2"), "{run:?}");
    }
}

#[test]
fn data_that_is_older_than_the_lock_file_is_reported() {
    let lock = "provider \"registry.terraform.io/hashicorp/aws\" {\n  version = \"6.900.0\"\n}\n";
    let files = [("main.tf", "resource \"aws_sqs_queue\" \"a\" {}\n"), (".terraform.lock.hcl", lock)];
    assert_reported(&Project::new(&files), 0, "main.tf:1", &["data ends at 6.", "older than 6.900.0"]);
}
