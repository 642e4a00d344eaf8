//! What a fresh clone does not have yet is listed as not checked, and is not a finding.

use foreplan_tests::project::Project;
use serde_json::Value;

const NEEDS_NETWORK: &str =
    "variable \"network\" {\n  default = \"none\"\n}\noutput \"a\" {\n  value = cidrhost(var.network, 1)\n}\n";
const GIT_CRYPT: &str = "\0GITCRYPT\0abc";

fn call(source: &str) -> String {
    format!("module \"a\" {{\n  source = \"{source}\"\n}}\noutput \"a\" {{\n  value = module.a.id\n}}\n")
}

fn output(value: &str) -> String {
    format!("output \"a\" {{\n  value = {value}\n}}\n")
}

/// The rule of each finding, and the distinct messages about what was not checked.
fn check(project: &Project, severity: &str) -> (Vec<String>, Vec<String>) {
    let run = project.run(&["check", "--output-format", "json", "--min-severity", severity]);
    let report: Value = serde_json::from_str(&run.stdout).unwrap();
    let texts = |list: &str, field: &str| -> Vec<String> {
        report[list].as_array().unwrap().iter().map(|it| it[field].as_str().unwrap().to_owned()).collect()
    };
    let mut unchecked = texts("unchecked", "message");
    unchecked.dedup();
    (texts("findings", "rule"), unchecked)
}

#[track_caller]
fn assert_only_unchecked(project: &Project, words: &str) {
    let (findings, unchecked) = check(project, "warning");
    assert!(findings.is_empty(), "{findings:?}");
    assert!(matches!(&unchecked[..], [only] if only.contains(words)), "{unchecked:#?}");
}

#[track_caller]
fn assert_finding(project: &Project, rule: &str) {
    assert_eq!(check(project, "warning").0, [rule]);
}

#[test]
fn a_module_that_a_build_step_writes_is_not_checked() {
    let project = Project::new(&[("app/main.tf", &call("../vendor/queue")), (".gitignore", "/vendor/\r\n")]);
    assert_only_unchecked(&project, "`vendor/queue` provides was not checked, because it is ignored by git");
    project.write(".gitignore", "/vendor/*\n!/vendor/queue\n");
    assert_finding(&project, "missing-module-source");
}

#[test]
fn a_module_in_a_submodule_is_not_checked_until_that_is_checked_out() {
    let modules = "[submodule \"shared\"]\n\tpath = shared\n\turl = ../shared.git\n";
    let project = Project::new(&[("main.tf", &call("./shared/modules/queue")), (".gitmodules", modules)]);
    assert_only_unchecked(&project, "git submodule update");
    project.write("shared/README.md", "");
    assert_finding(&project, "missing-module-source");
}

#[test]
fn the_source_and_the_data_files_of_a_unit_can_be_unprepared_too() {
    let source = "terraform {\n  source = \"../vendor//queue\"\n}\n";
    let project = Project::new(&[("app/terragrunt.hcl", source), (".gitignore", "vendor\n*.yaml")]);
    assert_only_unchecked(&project, "This module was not checked, because it is ignored by git");
    project.write("app/terragrunt.hcl", "inputs = yamldecode(file(\"keys.yaml\"))\n");
    project.write("app/main.tf", NEEDS_NETWORK);
    assert_only_unchecked(&project, "What `app/keys.yaml` provides");
}

#[test]
fn a_variable_file_that_a_git_filter_has_not_restored_may_set_any_variable() {
    let pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n";
    for (content, words) in [(GIT_CRYPT, "is encrypted"), ("U2FsdGVkX1+abc=\n", "is encrypted"), (pointer, "Git LFS")] {
        assert_only_unchecked(&Project::new(&[("main.tf", NEEDS_NETWORK), ("terraform.tfvars", content)]), words);
    }
    let files = [("main.tf", NEEDS_NETWORK), ("terraform.tfvars", GIT_CRYPT), ("z.auto.tfvars", "network = \"x\"")];
    assert_finding(&Project::new(&files), "invalid-function-call");
}

#[test]
fn a_data_file_that_is_not_there_yet_has_no_known_content() {
    let read = output("[jsondecode(file(\"keys.json\")).a, file(\"keys.json\")]");
    for (name, content, words) in [
        (".gitignore", "keys.json", "is ignored by git"),
        ("keys.json.example", "{}", "has not been created from its template"),
        ("keys.json", GIT_CRYPT, "is encrypted"),
    ] {
        assert_only_unchecked(&Project::new(&[("main.tf", &read), (name, content)]), words);
    }
    assert_finding(&Project::new(&[("main.tf", &read)]), "invalid-function-call");
}

#[test]
fn whether_an_ignored_file_exists_cannot_be_determined() {
    for value in [
        "(fileexists(\"build/a\") ? [1] : [])[0]",
        "try(jsondecode(file(\"build/a\")), {}).name",
        "tolist(fileset(\"build\", \"*\"))[0]",
    ] {
        let project = Project::new(&[("main.tf", &output(value))]);
        assert_eq!(check(&project, "warning").0.len(), 1, "{value}");
        project.write(".gitignore", "build");
        assert_eq!(check(&project, "warning").0, [] as [&str; 0], "{value}");
    }
}

#[test]
fn a_template_of_a_configuration_file_may_declare_what_is_missing() {
    let project = Project::new(&[
        ("main.tf", "module \"a\" {\n  source = \"./a\"\n  owner = 1\n}\noutput \"a\" {\n  value = module.a.id\n}\n"),
        ("a/outputs.tf", &output("local.title")),
        ("a/main.tf.jinja", "locals {\n  title = \"{{ title }}\"\n}\n"),
    ]);
    assert_only_unchecked(&project, "`a/main.tf` provides was not checked");
    project.write("a/more.tf", "variable \"size\" {\n  default = 1\n}\nlocals {\n  b = var.siez\n}\n");
    assert_finding(&project, "undeclared-reference");
}

#[test]
fn a_template_of_a_backend_or_a_sample_declares_nothing() {
    for (name, content) in [("backend.tf.tpl", "terraform {\n  backend \"s3\" {}\n}"), ("more.tf.example", "locals {}")]
    {
        let project = Project::new(&[("main.tf", &output("local.title")), (name, content)]);
        assert_eq!(check(&project, "warning"), (vec!["undeclared-reference".into()], Vec::new()));
    }
}

#[test]
fn an_ignored_configuration_file_may_declare_what_is_missing() {
    let project = Project::new(&[("app/main.tf", &output("local.title")), (".gitignore", "*.generated.tf\n")]);
    assert_only_unchecked(&project, "`.gitignore` lists `*.generated.tf`");
    project.write("app/a.generated.tf", "");
    assert_finding(&project, "undeclared-reference");
    let usual = "override.tf\n*_override.tf\nbackend.tf\n*.tfvars\n";
    assert_finding(
        &Project::new(&[("main.tf", &output("local.title")), (".gitignore", usual)]),
        "undeclared-reference",
    );
}

#[test]
fn an_ignored_file_name_alone_does_not_excuse_a_called_module() {
    let caller = call("./a").replace("module.a.id", "module.a.a");
    let project = Project::new(&[("main.tf", &caller), ("a/main.tf", &output("local.title"))]);
    project.write(".gitignore", "local.tf\n");
    assert_finding(&project, "undeclared-reference");
    project.write(".gitignore", "a/local.tf\n");
    assert_only_unchecked(&project, "`.gitignore` lists `a/local.tf`");
}

#[cfg(unix)]
mod links {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn links_to_one_ignored_file_get_one_message() {
        let project = Project::new(&[("a/main.tf", NEEDS_NETWORK), ("b/main.tf", NEEDS_NETWORK)]);
        project.write(".gitignore", "/site.tfvars");
        symlink("../site.tfvars", project.path("a/site.auto.tfvars")).unwrap();
        symlink("../site.tfvars", project.path("b/terraform.tfvars")).unwrap();
        assert_only_unchecked(&project, "What `site.tfvars` provides");
    }

    #[test]
    fn a_shared_declaration_is_unused_only_if_no_module_uses_it() {
        let shared = "variable \"used\" {}\nvariable \"unused\" {}\n";
        let files = [("a/variables.tf", shared), ("b/main.tf", &output("var.used")), ("c/main.tf", &output("1"))];
        let project = Project::new(&files);
        for folder in ["b", "c"] {
            symlink("../a/variables.tf", project.path(folder).join("variables.tf")).unwrap();
        }
        let findings = project.findings(&["--min-severity", "hint"]);
        let [only] = &findings[..] else { panic!("{findings:#?}") };
        assert_eq!((&only["location"]["path"], &only["location"]["line"]), (&"a/variables.tf".into(), &2.into()));
    }

    #[test]
    fn a_mistake_in_a_linked_file_is_reported_once() {
        let project = Project::new(&[("a/main.tf", &output("1 +")), ("b/README.md", "")]);
        symlink("../a/main.tf", project.path("b/main.tf")).unwrap();
        assert_finding(&project, "syntax-error");
    }
}
