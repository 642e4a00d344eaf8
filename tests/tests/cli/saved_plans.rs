//! `check --plan` and `explain --plan`, on the plans under tests/plans, which the real Terraform made.

use std::collections::BTreeSet;

use foreplan_tests::plans::{recorded, recordings};
use foreplan_tests::project::{Project, Run};
use serde_json::{Value, json};

const FORMATS: [&str; 3] = ["text", "json", "markdown"];

fn explain(project: &Project, arguments: &[&str]) -> Run {
    project.run(&[&["explain", "--plan", "plan.json"], arguments].concat())
}

fn edit_plan(project: &Project, edit: impl FnOnce(&mut Value)) {
    let mut plan: Value = serde_json::from_str(&project.read("plan.json")).unwrap();
    edit(&mut plan);
    project.write("plan.json", plan.to_string());
}

#[track_caller]
fn assert_refused(project: &Project, parts: &[&str]) {
    for command in ["check", "explain"] {
        let run = project.run(&[command, "--plan", "plan.json"]);
        assert!(run.status == 2 && parts.iter().all(|part| run.stderr.contains(part)), "{parts:?} {run:?}");
        assert!(run.stdout.is_empty() && !run.stderr.contains("-token"), "{run:?}");
    }
}

#[test]
fn each_plan_gets_the_findings_that_its_apply_hit_and_no_others() {
    for name in recordings().iter().filter(|name| *name != "mixed") {
        let project = recorded(name);
        let observed: Value = serde_json::from_str(&project.read("observed.json")).unwrap();
        for (file, events) in observed.as_object().unwrap() {
            let findings = project.findings(&["--plan", file]);
            let found = findings.iter().filter(|it| it["outcome"] != "never-settles").map(|it| &it["outcome"]);
            let expected = events.as_array().unwrap().iter().map(|event| &event["outcome"]);
            let [found, expected] = [found.collect(), expected.collect::<Vec<_>>()]
                .map(|all| BTreeSet::from_iter(all.iter().map(|it| it.to_string())));
            assert_eq!(found, expected, "{name} {file}");
            for address in events.as_array().unwrap().iter().map(|event| &event["address"]) {
                let names = |it: &Value| it["address"] == *address || it["also"].as_array().unwrap().contains(address);
                assert!(findings.iter().any(names), "{name} {file} {address}");
            }
        }
    }
}

#[test]
fn a_finding_has_its_trail_and_its_fix() {
    let run = recorded("mixed").run(&["check", "--plan", "plan.json"]);
    assert_eq!(run.status, 1);
    insta::assert_snapshot!("plan_check", run.stdout + &run.stderr);
}

#[test]
fn actions_are_grouped_by_root_cause() {
    let project = recorded("mixed");
    insta::assert_snapshot!("plan_explained", explain(&project, &[]).stdout);
    insta::assert_snapshot!("plan_markdown", explain(&project, &["--output-format", "markdown", "module.app"]).stdout);
    let report: Value = serde_json::from_str(&explain(&project, &["--output-format", "json"]).stdout).unwrap();
    let causes = report["causes"].as_array().unwrap();
    let kinds: Vec<&str> = causes.iter().map(|cause| cause["kind"].as_str().unwrap()).collect();
    assert_eq!(kinds, ["edit", "drift", "edit", "edit", "operation", "edit", "edit"]);
    assert_eq!(causes[0]["changes"].as_array().unwrap().len(), 6);
    assert_eq!(report["moves"], json!([{ "from": "random_pet.old_name", "to": "random_pet.new_name" }]));
    let destroyed = project.run(&["explain", "--plan", "destroy.json"]).stdout;
    assert!(destroyed.contains("`-destroy`") && destroyed.ends_with("from 1 root cause.\n"), "{destroyed}");
}

#[test]
fn an_address_selects_instances_of_any_action() {
    let project = recorded("mixed");
    for (address, totals) in [
        ("random_id.server[1]", "1 to replace, from 1 root cause."),
        ("random_id.server", "3 to replace, from 1 root cause."),
        ("terraform_data.network", "1 to update, from 1 root cause."),
        ("terraform_data.quiet", "The plan does not change this."),
    ] {
        assert_eq!(explain(&project, &[address]).stdout.lines().last(), Some(totals));
    }
    for (address, error) in [("random_id.absent", "the plan has no"), ("nonsense", "neither a folder nor")] {
        let run = explain(&project, &[address]);
        assert!(run.status == 2 && run.stderr.contains(error), "{run:?}");
    }
}

#[test]
fn no_output_has_a_sensitive_value_and_nothing_is_cached() {
    let project = recorded("mixed").with_cache();
    // A provider may copy a secret to an attribute that has no mark.
    edit_plan(&project, |plan| {
        let mut changes = plan["resource_changes"].as_array_mut().unwrap().iter_mut();
        let banner = changes.find(|it| it["address"] == "null_resource.banner").unwrap();
        banner["change"]["before"]["triggers"]["file"] = json!("copy of first-token");
    });
    for format in FORMATS {
        let addresses = ["terraform_data.vault", "null_resource.login", "null_resource.banner"];
        let run = explain(&project, &[&["--output-format", format], &addresses[..]].concat());
        assert!(run.stdout.contains("triggers.header") && !run.stdout.contains("-token"), "{run:?}");
    }
    assert!(!project.run(&["check", "--plan", "plan.json"]).stdout.contains("-token"));
    assert_eq!(std::fs::read_dir(project.cache()).into_iter().flatten().count(), 0);
}

#[test]
fn a_plan_as_powershell_writes_it_gives_the_same_result() {
    let project = recorded("mixed");
    let (text, expected) = (project.read("plan.json").replace('\n', "\r\n"), explain(&project, &[]).stdout);
    let marked = format!("\u{feff}{text}");
    for bytes in [marked.encode_utf16().flat_map(u16::to_le_bytes).collect(), marked.clone().into_bytes()] {
        project.write("plan.json", bytes);
        assert_eq!(explain(&project, &[]).stdout, expected);
    }
    let file = std::fs::File::open(project.path("plan.json")).unwrap();
    assert_eq!(Run::of(project.command(&["explain", "--plan", "-"]).stdin(file)).stdout, expected);
}

#[test]
fn another_kind_of_file_is_named() {
    let project = recorded("mixed");
    let plan = project.read("plan.json");
    for (text, cause) in [
        ("PK\u{3}\u{4}tfplan", "binary plan"),
        ("", "empty"),
        (&plan[..plan.len() / 2], "ends too early"),
        (r#"{"version": 4, "lineage": "a", "resources": []}"#, "a state"),
        (r#"{"format_version": "1.0", "values": {}}"#, "a state"),
        ("{\"@level\": \"info\"}\n{\"@level\": \"info\"}\n", "the log"),
        ("Terraform will perform the following actions:", "not JSON"),
        ("{}", "not a plan"),
        (r#"{"format_version": "1.2", "variables": "first-token"}"#, "unexpected content at line 1"),
    ] {
        project.write("plan.json", text);
        assert_refused(&project, &[cause, "terraform show -json"]);
    }
    for (text, cause) in [
        (plan.replacen(r#""format_version":"1.2""#, r#""format_version":"2.0""#, 1), "newer than version 1"),
        (plan.replace(r#""errored":false"#, r#""errored":true"#), "the plan failed"),
        (plan.replace(r#"["update"]"#, r#"["merge"]"#), "Upgrade Foreplan"),
        (format!("[command]terraform-bin show -json\n{plan}"), "terraform_wrapper: false"),
    ] {
        project.write("plan.json", text);
        assert_refused(&project, &[cause]);
    }
    std::fs::File::create(project.path("plan.json")).unwrap().set_len(513 << 20).unwrap();
    assert_refused(&project, &["larger than 512 MiB"]);
}

#[test]
fn a_plan_of_other_files_is_refused_and_one_of_reformatted_files_is_not() {
    let project = recorded("mixed");
    let text = project.read("main.tf");
    for (old, new, cause) in [
        ("byte_length = 4", "byte_length = 8", "`byte_length` of `random_id.server` at main.tf:27 is different"),
        ("{ image = var.image }", "{ image = var.owner }", "`keepers` of `random_id.server`"),
        ("  length = 3\n", "", "`length` of `random_pet.broken`"),
        ("toset(var.zones)", "toset(concat(var.zones, [\"z\"]))", "has other instances"),
        ("  depends_on = [terraform_data.network]\n", "", "`depends_on` of `module.app`"),
        ("\"quiet\"", "\"silent\"", "`terraform_data.silent` at main.tf:68 is not in the plan"),
        ("\"quiet\" {", "\"quiet\" {{", "syntax error"),
    ] {
        project.write("main.tf", text.replace(old, new));
        assert_refused(&project, &[cause]);
    }
    project.write("main.tf", "resource \"null_resource\" \"unrelated\" {}\n");
    assert_refused(&project, &["another root module"]);
    project.write("main.tf", format!("\u{feff}# A comment\n{text}").replace(" = ", "   =   ").replace('\n', "\r\n"));
    assert_eq!(explain(&project, &[]).status, 0);
}

#[test]
fn a_plan_that_was_made_in_another_folder_fits() {
    let project = recorded("mixed");
    edit_plan(&project, |plan| {
        let mut resources = plan["configuration"]["root_module"]["resources"].as_array_mut().unwrap().iter_mut();
        let pet = resources.find(|it| it["address"] == "random_pet.new_name").unwrap();
        pet["expressions"]["prefix"] = json!({ "references": ["path.cwd"] });
    });
    let text = project.read("main.tf");
    for (expression, status) in
        [("basename(path.cwd)", 0), ("basename(abspath(path.root))", 0), ("basename(path.root)", 2)]
    {
        project.write("main.tf", text.replace("\"db\"", expression));
        assert_eq!(explain(&project, &[]).status, status, "{expression}");
    }
}

#[test]
fn the_root_of_a_plan_is_found_below_the_named_folder() {
    let (recording, project) =
        (recorded("mixed"), Project::new(&[("other/main.tf", "resource \"null_resource\" \"a\" {}\n")]));
    let copy_to = |folder| {
        ["main.tf", "app/main.tf"].map(|name| project.write(&format!("{folder}/{name}"), recording.read(name)))
    };
    project.write("plan.json", recording.read("plan.json"));
    copy_to("live");
    let run = project.run(&["check", "--plan", "plan.json"]);
    assert!(run.status == 1 && run.stderr.contains("for the root module in live"), "{run:?}");
    copy_to("twin");
    assert_refused(&project, &["fits several root modules"]);
    assert_eq!(project.run(&["check", "--plan", "plan.json", "twin"]).status, 1);
}

#[test]
fn a_module_that_is_not_downloaded_is_listed_and_its_actions_are_still_shown() {
    let project = recorded("mixed");
    project.write("main.tf", project.read("main.tf").replace("./app", "acme/app/null"));
    std::fs::remove_dir_all(project.path("app")).unwrap();
    let run = project.run(&["check", "--plan", "plan.json"]);
    assert!(run.status == 0 && run.stderr.contains("1 part was not checked"), "{run:?}");
    let run = explain(&project, &["module.app"]);
    assert!(run.stdout.contains("`triggers` of `module.app.null_resource.database` is not known"), "{run:?}");
}
