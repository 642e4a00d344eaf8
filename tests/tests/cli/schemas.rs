use foreplan_tests::client::Client;
use foreplan_tests::project::{Project, Run};

const SCHEMAS: &str = r#"{"format_version": "1.0", "provider_schemas": {"example.com/acme/widget": {
  "provider": {"block": {}},
  "resource_schemas": {"widget_part": {"block": {"attributes": {"serial": {"type": "string", "computed": true}}}}}
}}}"#;
const LOCK: &str = "provider \"example.com/acme/widget\" {\n  version = \"1.2.0\"\n}\n";
const MAIN: &str = r#"terraform {
  required_providers {
    widget = { source = "example.com/acme/widget" }
  }
}
resource "widget_part" "a" {}
resource "terraform_data" "gate" {
  count = length(widget_part.a.serial)
}
"#;

fn run(project: &Project, arguments: &[&str]) -> Run {
    Run::of(project.command(arguments).env("FOREPLAN_CACHE_DIR", project.path(".cache")))
}

#[test]
fn an_added_schema_is_listed_and_used_by_check() {
    let project = Project::new(&[("main.tf", MAIN), (".terraform.lock.hcl", LOCK), ("schemas.json", SCHEMAS)]);
    let before = run(&project, &["check"]);
    assert!(before.status == 0 && before.stderr.contains("acme/widget"), "{before:?}");
    assert_eq!(run(&project, &["schema", "add", "schemas.json"]).status, 0);
    let listed = run(&project, &["schema", "list"]).stdout;
    assert!(
        listed.lines().any(|line| line.split_whitespace().eq(["example.com/acme/widget", "1.2.0", "added"])),
        "{listed}"
    );
    let after = run(&project, &["check"]);
    assert!(after.stdout.contains("unknown-count") && !after.stderr.contains("has no schema"), "{after:?}");
    assert!(after.stderr.contains("What forces replacement was not checked"), "{after:?}");
}

#[cfg(unix)]
#[test]
fn the_engine_is_run_only_when_asked_for() {
    use std::os::unix::fs::PermissionsExt;
    let script = format!("#!/bin/sh\necho \"$*\" > asked\necho '{SCHEMAS}'\n");
    let project = Project::new(&[(".terraform.lock.hcl", LOCK), ("bin/terraform", &script)]);
    std::fs::set_permissions(project.path("bin/terraform"), PermissionsExt::from_mode(0o755)).unwrap();
    let add = |arguments: &[&str]| {
        let mut command = project.command(arguments);
        Run::of(command.env("FOREPLAN_CACHE_DIR", project.path(".cache")).env("PATH", project.path("bin"))).status
    };
    assert_eq!((add(&["schema", "add"]), project.path("asked").exists()), (2, false));
    assert_eq!((add(&["schema", "add", "--run"]), project.read("asked").as_str()), (0, "providers schema -json\n"));
}

#[test]
fn bad_input_and_a_damaged_cache_get_a_message() {
    let project = Project::new(&[("main.tf", MAIN), ("schemas.json", SCHEMAS), (".cache/schemas/old.bin", "damaged")]);
    for (file, expected) in [
        ("schemas.json", "--provider acme/widget=VERSION"),
        ("main.tf", "not the output of"),
        ("no.json", "cannot read"),
    ] {
        let failed = run(&project, &["schema", "add", file]);
        assert!(failed.status == 2 && failed.stderr.contains(expected), "{failed:?}");
    }
    let added = run(&project, &["schema", "add", "schemas.json", "--provider", "acme/widget=2.0.0"]);
    assert_eq!(added.status, 0, "{added:?}");
    let checked = run(&project, &["check"]);
    assert!(checked.status == 1 && checked.stderr.contains("old.bin was ignored"), "{checked:?}");
}

#[test]
fn a_version_whose_major_is_bundled_is_added_and_keeps_the_probed_facts() {
    let attributes = r#""id": {"type": "string", "computed": true}, "separator": {"type": "string", "optional": true, "computed": true},
        "mood": {"type": "string", "optional": true}"#;
    let schemas = format!(
        r#"{{"format_version": "1.0", "provider_schemas": {{"registry.terraform.io/hashicorp/random": {{
        "resource_schemas": {{"random_pet": {{"block": {{"attributes": {{{attributes}}}}}}}}} }}}}}}"#
    );
    let lock = "provider \"registry.terraform.io/hashicorp/random\" {\n  version = \"3.99.0\"\n}\n";
    let main = "resource \"random_pet\" \"a\" {\n  mood   = \"calm\"\n  colour = \"red\"\n}\n";
    let project = Project::new(&[("main.tf", main), (".terraform.lock.hcl", lock), ("schemas.json", &schemas)]);
    assert_eq!(run(&project, &["check"]).status, 0);
    assert_eq!(run(&project, &["schema", "add", "schemas.json"]).status, 0);
    let checked = run(&project, &["check", "--output-format", "concise"]).stdout;
    assert_eq!(
        checked,
        "main.tf:3:3: error[unknown-argument] `random_pet` has no argument `colour` in random 3.99.0.\n"
    );
    let default = run(&project, &["eval", "--json", "random_pet.a.separator"]).stdout;
    assert!(default.contains(r#""after":"-""#), "{default}");
}

#[test]
fn a_running_server_notices_an_added_schema() {
    let files = [("main.tf", MAIN), (".terraform.lock.hcl", LOCK), ("schemas.json", SCHEMAS)];
    let project = Project::new(&files).with_cache();
    let mut client = Client::start(&project, serde_json::json!({}));
    client.open("main.tf", MAIN);
    assert_eq!(client.diagnostics("main.tf", 1)[0]["code"], "not-checked");
    assert_eq!(project.run(&["schema", "add", "schemas.json"]).status, 0);
    client.diagnostics_when("main.tf", |all| all.iter().any(|it| it["code"] == "unknown-count"));
}
