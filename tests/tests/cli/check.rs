use foreplan_tests::project::{Project, Run};
use foreplan_tests::samples::{CHILD, FAULTY, ROOT, sound_root};
use serde_json::json;

use crate::paths;

#[test]
fn a_sound_configuration_passes() {
    let run = Project::new(&[("main.tf", &sound_root()), FAULTY[1]]).run(&["check"]);
    assert_eq!((run.status, run.stdout.as_str()), (0, ""));
    assert!(run.stderr.contains("No findings"), "{run:?}");
}

#[test]
fn full_output_shows_the_source_along_the_trail() {
    let run = Project::new(FAULTY).run(&["check"]);
    assert_eq!(run.status, 1);
    for part in ["error[", "child/main.tf:5:", "Region = data.aws_region.here.name", "depends_on = [", "help: "] {
        assert!(run.stdout.contains(part), "no {part} in {}", run.stdout);
    }
    assert!(!run.stdout.contains('\x1b') && run.stderr.contains("1 error"), "{run:?}");
}

#[test]
fn colour_follows_the_usual_variables() {
    let project = Project::new(&[("main.tf", "locals {")]);
    assert!(Run::of(project.command(&["check"]).env("CLICOLOR_FORCE", "1")).stdout.contains("\x1b["));
}

#[test]
fn concise_output_is_one_line_a_finding() {
    let run = Project::new(&[("a/main.tf", "locals {\n  é = b.\n}\n")]).run(&["check", "--output-format", "concise"]);
    assert_eq!(run.stdout, "a/main.tf:2:8: error[syntax-error] Expected a name after `.`.\n");
}

#[test]
fn json_output_has_the_promised_fields() {
    let project = Project::new(FAULTY);
    let [finding] = &project.findings(&[])[..] else { panic!("expected one finding") };
    let fields = ["severity", "outcome", "address", "also", "root"].map(|name| finding[name].clone());
    assert_eq!(json!(fields), json!(["error", "inconsistent-plan", "module.child.aws_sqs_queue.second", [], "."]));
    assert_eq!((&finding["location"]["path"], &finding["location"]["line"]), (&json!("child/main.tf"), &json!(5)));
    assert!(finding["trail"].as_array().unwrap().iter().any(|step| step["location"]["path"] == "main.tf"));
    assert!(finding["fixes"][0]["safe"].is_boolean() && finding["fixes"][0]["edits"][0]["text"].is_string());
    assert_eq!(project.findings(&[]), std::slice::from_ref(finding));
}

#[test]
fn folders_are_searched_and_a_file_stands_for_its_module() {
    let broken = ["a/main.tf", "a/b/main.tf", ".hidden/main.tf", "ignored/main.tf", "a/.terraform/m/main.tf"];
    let project = Project::new(&broken.map(|name| (name, "locals {")));
    project.write(".gitignore", "ignored/\n");
    project.write("a/other.tf", "");
    assert_eq!(paths(&project, &[]), ["a/b/main.tf", "a/main.tf"]);
    assert_eq!(paths(&project, &["a/other.tf"]), ["a/main.tf"]);
    assert_eq!(paths(&project, &["ignored", "./a/../ignored"]), ["ignored/main.tf"]);
    let run = Run::of(
        project.command(&["check", "--output-format", "concise", "../b"]).current_dir(project.path("a/.terraform")),
    );
    assert!(run.stdout.starts_with("../b/main.tf:1:8:"), "{run:?}");
}

#[test]
fn variables_come_from_flags_in_order_and_then_the_environment() {
    let root = ROOT.replace("  source     =", "  count      = var.n\n  source     =")
        + "variable \"n\" {\n  type    = number\n  default = 0\n}\n";
    let project = Project::new(&[("main.tf", &root), ("child/main.tf", CHILD), ("vars/on.tfvars", "n = 1")]);
    let status = |arguments: &[&str]| project.run(&[&["check"], arguments].concat()).status;
    assert_eq!(status(&[]), 0);
    assert_eq!(status(&["--var", "n=1"]), 1);
    assert_eq!(status(&["--var", "n=0", "--var-file", "vars/on.tfvars"]), 1);
    assert_eq!(status(&["--var-file", "vars/on.tfvars", "--var", "n=0"]), 0);
    assert_eq!(Run::of(project.command(&["check"]).env("TF_VAR_n", "1")).status, 1);
    assert_eq!(Run::of(project.command(&["check", "--var", "n=0"]).env("TF_VAR_n", "1")).status, 0);
}

#[test]
fn hiding_a_warning_does_not_pass_it() {
    let project = Project::new(&[("main.tf", &ROOT.replace("\"3.74.1\"", "\"~> 3.0\"")), FAULTY[1]]);
    assert_eq!(project.findings(&[])[0]["severity"], "warning");
    let run = project.run(&["check", "--min-severity", "error"]);
    assert_eq!((run.status, run.stdout.as_str()), (1, ""));
}

#[test]
fn the_summary_says_what_could_not_be_seen() {
    let text = "module \"m\" {\n  source = \"acme/network/aws\"\n}\nresource \"widget_thing\" \"t\" {}\n";
    let run = Project::new(&[("main.tf", text)]).run(&["check"]);
    assert!(run.status == 0 && run.stderr.contains("acme/network/aws") && run.stderr.contains("widget"), "{run:?}");
}
