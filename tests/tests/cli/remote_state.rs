//! Root modules that read each other's state.

use foreplan_tests::project::Project;
use serde_json::Value;

const NETWORK: &str = r#"terraform {
  backend "s3" {
    bucket = "acme"
    key    = "network"
  }
}
output "id" {
  value = "vpc-1"
}
output "unread" {
  value = 1
}
"#;
const APP: &str = r#"data "terraform_remote_state" "network" {
  backend = "s3"
  config  = { bucket = "acme", key = "network" }
}
locals {
  network = data.terraform_remote_state.network.outputs
}
resource "terraform_data" "server" {
  triggers_replace = local.network.id
}
"#;

fn project() -> Project {
    Project::committed(&[("network/main.tf", NETWORK), ("app/main.tf", APP)])
}

#[test]
fn the_producer_is_found_when_only_the_reader_is_checked() {
    let project = project();
    assert_eq!(project.findings(&["app"]), Vec::<Value>::new());
    project.write("network/main.tf", NETWORK.replace("\"id\"", "\"vpc\""));
    let findings = project.findings(&["app"]);
    assert_eq!(findings.len(), 1);
    assert_eq!((&findings[0]["severity"], &findings[0]["location"]["line"]), (&"warning".into(), &9.into()));
}

#[test]
fn diff_warns_of_a_removed_output_that_a_root_outside_its_paths_reads() {
    let project = project();
    project.write("network/main.tf", NETWORK.replace("\"id\"", "\"vpc\"").replace("unread", "other"));
    for format in ["text", "markdown", "github"] {
        let run = project.run(&["diff", "network", "--fail-on", "destroy", "--output-format", format]);
        assert_eq!(run.status, 0);
        assert_eq!(run.stdout.matches("removes the output").count(), 1, "{}", run.stdout);
        assert!(
            run.stdout.contains("`id` from network, but app reads it from the state at app/main"),
            "{}",
            run.stdout
        );
    }
    let json: Value = serde_json::from_str(&project.run(&["diff", "--output-format", "json"]).stdout).unwrap();
    let removed = &json["removed_outputs"][0];
    assert_eq!([&removed["root"], &removed["name"], &removed["readers"][0]["root"]], ["network", "id", "app"]);
    assert_eq!(json["changes"], Value::Array(Vec::new()));

    project.write("app/main.tf", APP.replace("network.id", "network.vpc"));
    assert!(!project.run(&["diff"]).stdout.contains("removes the output"));
}

#[test]
fn a_secret_of_the_producer_is_not_printed_in_the_reader() {
    let secrets = "output \"marked\" {\n  value = \"hunter2\"\n  sensitive = true\n}\n\
                   variable \"password\" {\n  default = \"hunter2\"\n}\noutput \"given\" {\n  value = var.password\n}\n";
    let project = project();
    project.write("network/secrets.tf", secrets);
    let run =
        foreplan_tests::project::Run::of(project.command(&["eval", "local.network"]).current_dir(project.path("app")));
    assert!(run.stdout.contains("vpc-1") && !run.stdout.contains("hunter2"), "{}{}", run.stdout, run.stderr);
}
