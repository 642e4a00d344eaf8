//! Test, stack and query files on the command line.

use foreplan_tests::project::Project;

use crate::support::summary;

const MODULE: (&str, &str) = ("main.tf", "output \"a\" {\n  value = 1\n}\n");
const TEST: &str = "tests/a.tftest.hcl";
const BROKEN: &str = "run \"a\" {\n  assert {\n    condition     = output.b\n    error_message = \"No.\"\n  }\n}\n";
const STACK: [(&str, &str); 3] = [
    ("stack/a.tfcomponent.hcl", "component \"a\" {\nsource=\"./a\"\n}\n"),
    ("stack/a.tfdeploy.hcl", "deployment \"a\" {\ninputs={}\n}\n"),
    ("stack/a.tfquery.hcl", "list \"aws_vpc\" \"a\" {\nprovider=aws\n}\n"),
];

#[test]
fn a_test_is_checked_with_its_folder_its_module_or_by_name() {
    let project = Project::new(&[MODULE, (TEST, BROKEN)]);
    for path in [".", "main.tf", "tests", TEST] {
        assert_eq!(summary(&project, &[path]), ["tests/a.tftest.hcl:3 error undeclared-reference"], "{path}");
    }
    let run = project.run(&["check", TEST]);
    assert_eq!((run.status, run.stderr.as_str()), (1, "Found 1 error in 1 file.\n"));
}

#[test]
fn levels_exclusions_comments_and_baselines_apply_to_tests() {
    let project = Project::new(&[MODULE, (TEST, BROKEN)]);
    assert_eq!(project.run(&["check", "--write-baseline", "known.json"]).status, 0);
    assert_eq!(summary(&project, &["--baseline", "known.json"]), ["tests/a.tftest.hcl:3 hint undeclared-reference"]);
    project.write("foreplan.toml", "[rules]\nundeclared-reference = \"warning\"\n");
    assert_eq!(summary(&project, &[]), ["tests/a.tftest.hcl:3 warning undeclared-reference"]);
    project.write("foreplan.toml", "exclude = [\"*.tftest.hcl\"]\n");
    assert_eq!(summary(&project, &[]), [""; 0]);
    project.write("foreplan.toml", "");
    let suppressed = format!("# foreplan: ignore[undeclared-reference]\n{BROKEN}");
    project.write(TEST, &suppressed);
    assert_eq!(summary(&project, &[]), [""; 0]);
    project.write(TEST, suppressed.replace("output.b", "output.a"));
    assert_eq!(summary(&project, &[]), ["tests/a.tftest.hcl:1 hint unused-suppression"]);
}

#[test]
fn a_flag_can_supply_the_variable_of_a_run() {
    let module = "variable \"size\" {}\noutput \"a\" {\n  value = var.size\n}\n";
    let project = Project::new(&[("main.tf", module), (TEST, "run \"a\" {}\n")]);
    assert_eq!(summary(&project, &[]), ["tests/a.tftest.hcl:1 hint missing-module-input"]);
    assert_eq!(summary(&project, &["--var", "size=1"]), [""; 0]);
}

#[test]
fn the_values_in_a_test_are_not_printed() {
    let module = ("main.tf", "variable \"pin\" {\n  type = number\n}\n");
    for value in ["\"hunter2\"", "hunter2", "{ hunter2 = 1 }", "\"hunter2", "hunter2 x", "\"hunter2\" # hunter2"] {
        let project = Project::new(&[module, (TEST, &format!("run \"a\" {{\nvariables {{\npin = {value}\n}}\n}}\n"))]);
        let run = project.run(&["check"]);
        assert!(run.status == 1 && !format!("{run:?}").contains("hunter2"), "{value}: {run:?}");
    }
}

#[test]
fn a_test_whose_module_is_not_available_is_listed_as_not_checked() {
    let remote = "run \"a\" {\n  module {\n    source = \"acme/a/aws\"\n  }\n}\n";
    for (text, words) in [(BROKEN, "module under test cannot be determined"), (remote, "not in a local folder")] {
        let run = Project::new(&[(TEST, text)]).run(&["check"]);
        assert!(run.status == 0 && run.stderr.contains(words), "{run:?}");
    }
}

#[test]
fn stacks_and_queries_get_syntax_errors_and_are_otherwise_listed_as_not_checked() {
    let project = Project::new(&STACK);
    let run = project.run(&["check"]);
    assert_eq!(run.status, 0);
    for words in ["in 3 files, but 3 parts were not checked", "not evaluate stacks", "not evaluate queries"] {
        assert!(run.stderr.contains(words), "{run:?}");
    }
    STACK.iter().for_each(|(name, text)| project.write(name, text.strip_suffix("}\n").unwrap()));
    assert_eq!(summary(&project, &[]), STACK.map(|(name, _)| format!("{name}:1 error syntax-error")));
}

#[test]
fn stacks_and_queries_are_formatted() {
    let project = Project::new(&STACK);
    assert_eq!(project.run(&["fmt"]).status, 0);
    for (name, text) in STACK {
        assert_eq!(project.read(name), text.replace("{\n", "{\n  ").replace('=', " = "));
    }
}
