use foreplan_tests::project::{Project, Run};
use foreplan_tests::samples::{CHILD, FAULTY, ROOT, sound_root};
use serde_json::json;

use crate::paths;

#[test]
fn a_valid_configuration_passes() {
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
    let run =
        Project::new(&[("a/main.tf", "locals {\n  é = b.\n}\n")]).run(&["check", "a", "--output-format", "concise"]);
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
    let project = Project::new(&broken.map(|name| (name, "output \"a\" {")));
    project.write(".gitignore", "ignored/\n");
    project.write("a/other.tf", "");
    assert_eq!(paths(&project, &[]), ["a/b/main.tf", "a/main.tf"]);
    assert_eq!(paths(&project, &["a/other.tf"]), ["a/main.tf"]);
    assert_eq!(paths(&project, &["ignored", "./a/../ignored"]), ["ignored/main.tf"]);
    let run = Run::of(
        project.command(&["check", "--output-format", "concise", "../b"]).current_dir(project.path("a/.terraform")),
    );
    assert!(run.stdout.starts_with("../b/main.tf:1:12:"), "{run:?}");
}

#[test]
fn variables_come_from_flags_in_order_and_then_the_environment() {
    let root = ROOT.replace("  source     =", "  count      = var.n\n  source     =")
        + "variable \"n\" {\n  type    = number\n  default = 0\n}\n";
    let project = Project::new(&[("main.tf", &root), ("child/main.tf", CHILD), ("vars/on.tfvars", "n = 1")]);
    project.write("foreplan.toml", "infer-environments = false\n");
    let status = |arguments: &[&str]| project.run(&[&["check"], arguments].concat()).status;
    assert_eq!(status(&[]), 0);
    assert_eq!(status(&["--var", "n=1"]), 1);
    assert_eq!(status(&["--var", "n=0", "--var-file", "vars/on.tfvars"]), 1);
    assert_eq!(status(&["--var-file", "vars/on.tfvars", "--var", "n=0"]), 0);
    assert_eq!(Run::of(project.command(&["check"]).env("TF_VAR_n", "1")).status, 1);
    assert_eq!(Run::of(project.command(&["check", "--var", "n=0"]).env("TF_VAR_n", "1")).status, 0);
}

#[test]
fn a_hidden_warning_still_fails_the_run() {
    let project = Project::new(&[("main.tf", &ROOT.replace("\"3.74.1\"", "\"~> 3.0\"")), FAULTY[1]]);
    assert_eq!(project.findings(&[])[0]["severity"], "warning");
    let run = project.run(&["check", "--min-severity", "error"]);
    assert_eq!((run.status, run.stdout.as_str()), (1, ""));
}

#[test]
fn a_line_that_many_roots_reach_is_printed_once_and_names_them() {
    let root = "resource \"random_pet\" \"p\" {}\nmodule \"m\" {\n  source = \"../m\"\n  id     = random_pet.p.id\n}\n";
    let shared = "variable \"id\" {}\nresource \"terraform_data\" \"t\" {\n  count = length(var.id)\n}\n";
    let project = Project::new(&[("a/main.tf", root), ("b/main.tf", root), ("c/main.tf", root), ("m/main.tf", shared)]);
    for format in ["full", "concise", "github"] {
        let run = project.run(&["check", "--output-format", format]);
        assert!(run.stdout.matches("plan will fail").count() == 1 && run.stdout.contains(": a, b, c"), "{run:?}");
        assert!(run.stderr.contains("Found 1 error "), "{run:?}");
    }
    assert_eq!(project.findings(&[]).len(), 3);
}

#[test]
fn an_unused_folder_fails_the_run_only_if_it_is_named() {
    let project =
        Project::new(&[("main.tf", ""), ("docs/a.tf", "locals {\n  a = var.gone\n}\n"), ("old/b.tf", "...\n")]);
    for (path, status) in [(".", 0), ("docs", 1), ("docs/a.tf", 1), ("old", 1)] {
        assert_eq!(project.run(&["check", path]).status, status, "{path}");
    }
}

#[test]
fn a_missing_local_module_fails_the_run_and_is_not_called_uninstalled() {
    let project =
        Project::new(&[("main.tf", "module \"a\" {\n  source = \"./modles/a\"\n}\n"), ("modules/a/main.tf", "")]);
    let run = project.run(&["check"]);
    assert!(run.status == 1 && run.stdout.contains("`./modules/a`?") && !run.stderr.contains("installed"), "{run:?}");
}

#[cfg(unix)]
#[test]
fn only_terraform_tfvars_may_link_to_nothing() {
    for (name, status) in [("terraform.tfvars", 0), ("terraform.tfvars.json", 0), ("a.auto.tfvars", 1)] {
        let project = Project::new(&[("main.tf", "")]);
        std::os::unix::fs::symlink("gone", project.path(name)).unwrap();
        assert_eq!(project.run(&["check"]).status, status, "{name}");
    }
}

#[cfg(unix)]
#[test]
fn no_name_becomes_a_command_of_a_ci_runner() {
    let project = Project::new(&[]);
    for folder in ["::error::x", " ::warning::y", "a##[error]z"] {
        project.write(&format!("{folder}/main.tf"), crate::support::GATED.replace(".id)", ".id) ##[error]"));
    }
    for format in ["full", "concise", "json", "sarif", "gitlab"] {
        let output = project.run(&["check", "--output-format", format]).stdout;
        assert!(output.contains("::error::x") || format == "sarif", "{output}");
        assert!(!output.contains("##[") && !output.lines().any(|line| line.trim_start().starts_with("::")), "{output}");
    }
    assert!(crate::paths(&project, &[]).contains(&"a##[error]z/main.tf".into()));
}

#[test]
fn a_huge_line_is_cut_around_the_finding_and_keeps_its_column() {
    let padding = "é".repeat(50_000);
    let text = format!(r#"{{"locals": {{"a": "{padding}", "b": "${{var.gone}}", "c": "{padding}"}}}}"#);
    let output = Project::new(&[("main.tf.json", &text)]).run(&["check"]).stdout;
    let column = text[..text.find("var.gone").unwrap()].chars().count() + 1;
    assert!(output.contains(&format!("main.tf.json:1:{column}\n")) && output.contains("var.gone"), "{output}");
}
