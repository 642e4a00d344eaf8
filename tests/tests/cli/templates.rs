//! Findings in the files that `templatefile` reads.

use foreplan_tests::project::Project;

use crate::support::{findings, summary};

const TEMPLATE: &str = "files/a.tftpl";

fn output(name: &str) -> String {
    format!("output \"{name}\" {{\n  value = templatefile(\"{TEMPLATE}\", {{}})\n}}\n")
}

#[test]
fn a_finding_is_in_the_template_and_leads_to_the_call() {
    let project = Project::new(&[("main.tf", &output("a")), (TEMPLATE, "first\né ${port}\n")]);
    let [finding] = &findings(&project, &[])[..] else { panic!() };
    let (place, call) = (&finding["location"], &finding["trail"][0]["location"]);
    assert_eq!((&place["path"], &place["line"], &place["column"]), (&TEMPLATE.into(), &2.into(), &5.into()));
    assert_eq!((&call["path"], &call["line"]), (&"main.tf".into(), &2.into()));
}

#[test]
fn a_syntax_error_is_one_finding_for_all_calls() {
    let project = Project::new(&[("main.tf", &(output("a") + &output("b"))), (TEMPLATE, "${a b}\n")]);
    assert_eq!(summary(&project, &[]), ["files/a.tftpl:1 error invalid-function-call"]);
}

#[test]
fn baselines_and_levels_identify_the_finding_by_its_call() {
    let project = Project::new(&[("main.tf", &output("a")), (TEMPLATE, "${port}\n")]);
    let entry =
        r#"{"folder":".","rule":"invalid-function-call","subject":"templatefile(\"files/a.tftpl\",{})","count":1}"#;
    project.write("known.json", format!(r#"{{"version":1,"findings":[{entry}]}}"#));
    assert_eq!(summary(&project, &["--baseline", "known.json"]), ["files/a.tftpl:1 hint invalid-function-call"]);
    for pattern in ["main.tf", "files"] {
        project.write("foreplan.toml", format!("exclude = [\"{pattern}\"]\n"));
        assert_eq!(summary(&project, &[]), [""; 0], "{pattern}");
    }
}

#[test]
fn the_excerpt_of_a_template_hides_its_secrets() {
    for (name, text) in [
        ("a", "password: hunter2 ${port}"),
        ("a", "postgres://app:hunter2@${host}"),
        ("a", "login ${DB_PASSWORD:-hunter2}"),
        ("db_password", "hunter2${suffix}"),
        ("db_password", "${a hunter2}"),
    ] {
        let run = Project::new(&[("main.tf", &output(name)), (TEMPLATE, text)]).run(&["check"]);
        assert!(run.stdout.contains("--> files/a.tftpl:1") && !format!("{run:?}").contains("hunter2"), "{run:?}");
    }
    let run = Project::new(&[("main.tf", &output("a")), (TEMPLATE, "listen ${port}")]).run(&["check"]);
    assert!(run.stdout.contains("listen ${port}"), "{run:?}");
}
