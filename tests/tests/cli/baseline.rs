use foreplan_tests::project::Project;

use crate::support::{GATED, summary};

/// As the first release wrote it. Every later release must read it.
const VERSION_1: &str = r#"{
  "version": 1,
  "findings": [
    {"folder":"app","rule":"unknown-count","subject":"terraform_data.gate","count":1}
  ]
}
"#;

#[test]
fn a_baseline_outlives_moves_and_reformatting_and_lets_new_findings_through() {
    let project = Project::new(&[("app/main.tf", GATED), ("foreplan.toml", "baseline = 'known.json'")]);
    assert_eq!(project.run(&["check"]).status, 1);
    assert_eq!(project.run(&["check", "--write-baseline", "known.json"]).status, 0);
    assert_eq!(project.read("known.json"), VERSION_1);

    project.write("app/main.tf", "resource \"random_pet\" \"name\" {}\n");
    project.write("app/moved.tf", "\n\nresource terraform_data gate {\n\tcount=length(\nrandom_pet.name.id)\n}");
    let run = project.run(&["check"]);
    assert!(run.status == 0 && run.stderr.contains("1 finding in the baseline"), "{run:?}");

    project.write("app/new.tf", "resource \"terraform_data\" \"new\" {\n  count = length(random_pet.name.id)\n}\n");
    assert_eq!(summary(&project, &[]), ["app/moved.tf:5 hint unknown-count", "app/new.tf:2 error unknown-count"]);
}

#[test]
fn writing_for_one_folder_keeps_the_others_and_drops_what_is_mended() {
    let project = Project::new(&[("app/main.tf", GATED), ("web/main.tf", GATED), ("known.json", VERSION_1)]);
    project.run(&["check", "web", "--write-baseline", "known.json"]);
    assert_eq!(project.run(&["check", "--baseline", "known.json"]).status, 0);
    project.write("web/main.tf", "");
    project.run(&["check", "--write-baseline", "known.json"]);
    assert_eq!(project.read("known.json"), VERSION_1);
}

#[test]
fn a_file_that_is_no_baseline_of_this_version_is_an_error_and_is_left_alone() {
    for (content, expected) in [("{\"version\": 2}", "format version 2"), ("notes", "not a baseline file")] {
        let project = Project::new(&[("main.tf", GATED), ("known.json", content)]);
        for flag in ["--baseline", "--write-baseline"] {
            let run = project.run(&["check", flag, "known.json"]);
            assert!(run.status == 2 && run.stderr.contains(expected), "{run:?}");
        }
        assert_eq!(project.read("known.json"), content);
    }
}
