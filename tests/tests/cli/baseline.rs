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
fn a_baseline_survives_moves_and_reformatting_and_does_not_hide_new_findings() {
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
fn writing_for_one_folder_keeps_the_others_and_drops_what_is_fixed() {
    let project = Project::new(&[("app/main.tf", GATED), ("web/main.tf", GATED), ("known.json", VERSION_1)]);
    project.run(&["check", "web", "--write-baseline", "known.json"]);
    assert_eq!(project.run(&["check", "--baseline", "known.json"]).status, 0);
    project.write("web/main.tf", "");
    project.run(&["check", "--write-baseline", "known.json"]);
    assert_eq!(project.read("known.json"), VERSION_1);
}

#[test]
fn an_invalid_baseline_is_an_error_and_is_not_changed() {
    for (content, expected) in [("{\"version\": 2}", "format version 2"), ("notes", "not a baseline file")] {
        let project = Project::new(&[("main.tf", GATED), ("known.json", content)]);
        for flag in ["--baseline", "--write-baseline"] {
            let run = project.run(&["check", flag, "known.json"]);
            assert!(run.status == 2 && run.stderr.contains(expected), "{run:?}");
        }
        assert_eq!(project.read("known.json"), content);
    }
}

#[test]
fn runs_that_overlap_lose_no_entry() {
    let project = Project::new(&[]);
    let folders: Vec<String> = (0..8).map(|index| format!("r{index}")).collect();
    folders.iter().for_each(|folder| project.write(&format!("{folder}/main.tf"), GATED));
    for round in 0..20 {
        let name = format!("{round}.json");
        let start = |folder: &String| {
            project
                .command(&["check", folder, "--write-baseline", &name])
                .stderr(std::process::Stdio::null())
                .spawn()
                .unwrap()
        };
        let runs: Vec<_> = folders.iter().map(start).collect();
        runs.into_iter().for_each(|mut run| assert!(run.wait().unwrap().success()));
        assert_eq!(project.read(&name).matches("unknown-count").count(), folders.len());
    }
}

#[cfg(unix)]
#[test]
fn a_baseline_keeps_its_mode_and_a_read_only_one_its_content() {
    use std::fs::{Permissions, metadata, set_permissions};
    use std::os::unix::fs::PermissionsExt;

    for (mode, status) in [(0o600, 0), (0o444, 2)] {
        let project = Project::new(&[("main.tf", GATED), ("known.json", VERSION_1)]);
        set_permissions(project.path("known.json"), Permissions::from_mode(mode)).unwrap();
        assert_eq!(project.run(&["check", "--write-baseline", "known.json"]).status, status);
        assert_eq!(metadata(project.path("known.json")).unwrap().permissions().mode() & 0o777, mode);
        assert_eq!(project.read("known.json") == VERSION_1, status == 2);
    }
}

#[test]
fn a_broken_variable_file_leaves_its_words_out_of_messages_and_baselines() {
    for line in ["s = 9hunter2", "hunter2", "s = { a = 1 hunter2 }", "s = [hunter2 hunter2]", "s = <<hunter2\n"] {
        let project = Project::new(&[("main.tf", "variable \"s\" {}\n"), ("terraform.tfvars", line)]);
        let run = project.run(&["check", "--output-format", "concise"]);
        assert!(run.status == 1 && !run.stdout.contains("hunter2"), "{run:?}");
        project.run(&["check", "--write-baseline", "known.json"]);
        assert!(!project.read("known.json").contains("hunter2"));
        assert_eq!(project.run(&["check", "--baseline", "known.json"]).status, 0);
    }
}

#[test]
fn an_entry_that_holds_the_text_of_a_variable_file_still_counts() {
    let entry = r#"{"version": 1, "findings": [{"folder":".","rule":"syntax-error","subject":"hunter2","count":1}]}"#;
    let project = Project::new(&[("main.tf", ""), ("terraform.tfvars", "s = 9hunter2\n"), ("known.json", entry)]);
    assert_eq!(project.run(&["check", "--baseline", "known.json"]).status, 0);
}

#[test]
fn a_baseline_spells_a_byte_that_is_not_utf8_as_a_question_mark() {
    let entry = r#"{"folder":".","rule":"invalid-index","subject":"[1/*caf?*/][2]","count":1}"#;
    let project = Project::new(&[("baseline.json", &format!(r#"{{"version":1,"findings":[{entry}]}}"#))]);
    project.write("main.tf", b"output \"a\" {\n  value = [1 /* caf\xe9 */][2]\n}\n");
    assert_eq!(project.run(&["check"]).status, 1);
    assert_eq!(project.run(&["check", "--baseline", "baseline.json"]).status, 0);
}
