//! Modules that `terraform init` installed in the folder that `TF_DATA_DIR` names.

use foreplan_tests::project::Run;
use foreplan_tests::samples::GATE;
use serde_json::json;

use crate::project;

#[test]
fn the_modules_in_the_data_folder_are_checked_and_not_edited() {
    let source = "git::file:///absent.git//gate-*";
    for is_absolute in [false, true] {
        let project = project(source, "");
        let data = if is_absolute { project.path("data/dev").display().to_string() } else { "./data/dev".into() };
        let entry = json!({ "Key": "gate", "Source": source, "Dir": format!("{data}/modules/gate/gate-1") });
        project.write("data/dev/modules/modules.json", json!({ "Modules": [entry] }).to_string());
        project.write("data/dev/modules/gate/gate-1/main.tf", GATE);
        let example = "output \"a\" {\nvalue=var.undeclared\n}\n";
        project.write("data/dev/modules/gate/example/main.tf", example);
        let run = |arguments: &[&str]| Run::of(project.command(arguments).env("TF_DATA_DIR", &data));

        let report: serde_json::Value =
            serde_json::from_str(&run(&["check", "--output-format", "json"]).stdout).unwrap();
        let findings = report["findings"].as_array().unwrap().iter();
        let findings: Vec<_> = findings.map(|it| json!([it["location"]["path"], it["rule"]])).collect();
        assert_eq!(findings, [json!(["main.tf", "unknown-count"])]);
        assert_eq!((run(&["fetch"]).status, run(&["fmt"]).status), (0, 0));
        assert_eq!(project.read("data/dev/modules/gate/example/main.tf"), example);
    }
}
