//! An edit evaluates only the module instances that it can reach.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_analysis::{Cancellation, MemoryFiles, Settings, catch_cancellation};
use foreplan_rules::Checker;
use foreplan_value::Kind;

const ROOT: &str = r#"
resource "random_pet" "name" {}
module "left" {
  source = "./left"
  id     = random_pet.name.id
}
module "right" {
  source = "./right"
  id     = "fixed"
}
"#;
const GATED: &str = "variable \"id\" {}\nresource \"terraform_data\" \"gate\" {\n  count = var.id == null ? 0 : 1\n}\n";
const READS_FILE: &str =
    "variable \"id\" {}\nresource \"terraform_data\" \"copy\" {\n  input = file(\"right/a.txt\")\n}\n";

/// A module instance is evaluated once for each of the two plans.
const PLANS: u64 = 2;

struct Editor {
    files: Arc<MemoryFiles>,
    checker: Checker,
}

impl Editor {
    fn open() -> Editor {
        let files = Arc::new(MemoryFiles::default());
        for (path, text) in
            [("a/main.tf", ROOT), ("a/left/main.tf", GATED), ("a/right/main.tf", READS_FILE), ("b/main.tf", GATED)]
        {
            files.write(Path::new("/w").join(path), text);
        }
        let mut editor = Editor { checker: Checker::new(files.clone(), Settings::default()), files };
        editor.checker.set_open(vec!["/w/a/main.tf".into()]);
        assert_eq!(editor.check(), (4, vec![3]));
        editor
    }

    /// How many module instances were evaluated, and the line of each `count` that is unknown.
    fn check(&mut self) -> (u64, Vec<usize>) {
        let before = self.checker.store().evaluations();
        let report = self.checker.check(&["/w/a", "/w/a/left", "/w/a/right", "/w/b"].map(PathBuf::from));
        (
            (self.checker.store().evaluations() - before) / PLANS,
            report.findings.iter().filter(|it| it.rule == "unknown-count").map(|it| it.location.start().line).collect(),
        )
    }

    fn edit(&mut self, path: &str, text: &str) -> (u64, Vec<usize>) {
        self.files.write(path, text);
        self.checker.store_mut().changed(Path::new(path));
        self.check()
    }
}

#[test]
fn nothing_is_evaluated_when_nothing_changed() {
    assert_eq!(Editor::open().check(), (0, vec![3]));
}

#[test]
fn an_edit_of_the_root_leaves_modules_with_the_same_inputs_alone() {
    let mut editor = Editor::open();
    assert_eq!(editor.edit("/w/a/main.tf", &format!("locals {{\n  moves_every_line = 1\n}}\n{ROOT}")), (1, vec![3]));
    let report = editor.checker.check(&["/w/a".into()]);
    assert_eq!(report.findings[0].trail[0].location.start().line, 5, "the reused trail follows the moved line");
}

#[test]
fn a_changed_input_reaches_its_module_and_clears_the_finding_there() {
    assert_eq!(Editor::open().edit("/w/a/main.tf", &ROOT.replace("random_pet.name.id", "\"known\"")), (2, vec![]));
}

#[test]
fn an_edit_of_a_module_leaves_its_sibling_and_other_roots_alone() {
    assert_eq!(Editor::open().edit("/w/a/left/main.tf", &format!("\n{GATED}")), (2, vec![4]));
}

#[test]
fn a_file_that_appears_reaches_the_module_that_looked_for_it() {
    let mut editor = Editor::open();
    assert_eq!(editor.edit("/w/a/right/a.txt", "text"), (2, vec![3]));
    assert_eq!(editor.edit("/w/b/new.tf", "locals {"), (1, vec![3]));
}

#[test]
fn within_a_module_an_edit_stops_at_the_first_value_that_it_leaves_alone() {
    let text = |name: &str| {
        let reader = |name, value| format!("resource \"terraform_data\" \"{name}\" {{\n  input = local.{value}\n}}\n");
        format!(
            "locals {{\n  name = {name:?}\n  size = length(local.name)\n}}\n{}{}",
            reader("a", "name"),
            reader("b", "size")
        )
    };
    let mut editor = Editor::open();
    let mut plan_with = |name: &str| {
        editor.edit("/w/a/main.tf", &text(name));
        editor.checker.open_plans().pop().unwrap().instance.clone()
    };
    let plans = ["one", "two", "three"].map(&mut plan_with);
    let reused = |edit: usize| {
        [0, 1].map(|it| std::ptr::eq(plans[edit].resource(it).unwrap(), plans[edit + 1].resource(it).unwrap()))
    };
    assert_eq!([reused(0), reused(1)], [[false, true], [false, false]]);
}

#[test]
fn an_edit_of_a_resource_reaches_only_the_readers_of_the_attributes_that_it_changes() {
    let mut editor = Editor::open();
    let mut plan_with = |prefix: &str| {
        let reader = |name| format!("resource \"terraform_data\" \"{name}\" {{\n  input = random_pet.a.{name}\n}}\n");
        let pet = format!("resource \"random_pet\" \"a\" {{\n  prefix = {prefix:?}\n  separator = \"-\"\n}}\n");
        editor.edit("/w/a/main.tf", &format!("{pet}{}{}", reader("prefix"), reader("separator")));
        editor.checker.open_plans().pop().unwrap().instance.clone()
    };
    let [before, after] = ["one", "two"].map(&mut plan_with);
    let is_reused = |index| std::ptr::eq(before.resource(index).unwrap(), after.resource(index).unwrap());
    assert_eq!([0, 1, 2].map(is_reused), [false, false, true]);
}

#[test]
fn an_output_that_gains_a_reader_is_followed_in_the_update_plan() {
    let module = "variable \"tag\" {}\nresource \"terraform_data\" \"a\" {\n  input = { name = \"a\", tag = var.tag }\n}\n\
        output \"name\" {\n  value = terraform_data.a.output.name\n}\n";
    let call = "variable \"tag\" {}\nmodule \"m\" {\n  source = \"./left\"\n  tag = var.tag\n}\n";
    let reader = "resource \"random_pet\" \"a\" {\n  prefix = module.m.name\n}\n";
    let mut editor = Editor::open();
    editor.edit("/w/a/left/main.tf", module);
    let mut is_reported = |root: &str| {
        editor.edit("/w/a/main.tf", root);
        editor.checker.check(&["/w/a".into()]).findings.iter().any(|it| it.rule == "needless-replacement")
    };
    assert_eq!([is_reported(call), is_reported(&format!("{call}{reader}"))], [false, true]);
}

#[test]
fn an_edit_evaluates_only_the_module_arguments_that_it_reaches() {
    let mut editor = Editor::open();
    let mut arguments_with = |name: &str| {
        let call = "module \"m\" {\n  source = \"./left\"\n  id = [local.name]\n  size = [length(local.name)]\n  fixed = [1]\n}\n";
        editor.edit("/w/a/main.tf", &format!("{call}locals {{\n  name = {name:?}\n}}\n"));
        let plan = editor.checker.open_plans().pop().unwrap();
        let arguments = &plan.instance.calls().next().unwrap().instances[0].arguments;
        [0, 1, 2].map(|it| match &arguments[it].value.kind {
            Kind::Sequence(sequence) => sequence.clone(),
            other => panic!("{other:?}"),
        })
    };
    let [before, after] = ["one", "three"].map(&mut arguments_with);
    assert_eq!([0, 1, 2].map(|it| Arc::ptr_eq(&before[it], &after[it])), [false, false, true]);
    assert_eq!(after[0].items()[0].as_str(), Some(&"three".into()));
}

#[test]
fn an_edit_that_changes_a_call_changes_which_folders_are_roots() {
    let mut editor = Editor::open();
    let roots = |editor: &mut Editor| {
        editor.checker.check(&["/w/a", "/w/a/left", "/w/a/right", "/w/b"].map(PathBuf::from)).roots
    };
    for (callee, expected) in [("../b", 2), ("./missing", 3), ("./left", 2)] {
        editor.edit("/w/a/main.tf", &ROOT.replace("./left", callee));
        assert_eq!(roots(&mut editor), expected, "{callee}");
    }
}

#[test]
fn a_cycle_between_two_calls_follows_the_edits_of_the_module_that_they_call() {
    let mut editor = Editor::open();
    let call = |name, other| format!("module \"{name}\" {{\n  source = \"./inner\"\n  a = module.{other}.b\n}}\n");
    editor.edit("/w/a/left/main.tf", &format!("{GATED}{}{}", call("x", "y"), call("y", "x")));
    for (value, cycles) in [("1", 0), ("var.a", 1), ("2", 0)] {
        editor
            .edit("/w/a/left/inner/main.tf", &format!("variable \"a\" {{}}\noutput \"b\" {{\n  value = {value}\n}}\n"));
        let report = editor.checker.check(&["/w/a".into()]);
        assert_eq!(report.findings.iter().filter(|it| it.rule == "dependency-cycle").count(), cycles, "{value}");
    }
}

#[test]
fn work_can_be_cancelled_anywhere_and_loses_no_finding() {
    for evaluations in 0.. {
        let mut editor = Editor::open();
        editor.files.write("/w/a/left/main.tf", format!("\n{GATED}"));
        editor.checker.store_mut().changed(Path::new("/w/a/left/main.tf"));
        let (mut snapshot, token) = (editor.checker.clone(), Cancellation::default());
        snapshot.store_mut().cancel_with(token.clone());
        let (store, limit) = (editor.checker.store(), editor.checker.store().evaluations() + evaluations);
        let work = std::thread::spawn(move || catch_cancellation(|| snapshot.report(foreplan_rules::Reach::AllFiles)));
        while !work.is_finished() {
            if store.evaluations() >= limit {
                token.cancel();
            }
        }
        let was_cancelled = store.evaluations() >= limit;
        work.join().unwrap();
        assert_eq!(editor.check().1, [4], "after {evaluations}");
        if !was_cancelled {
            return assert!(evaluations > 2);
        }
    }
}

#[test]
fn the_mistakes_of_a_module_do_not_keep_its_text_in_memory() {
    let files = Arc::new(MemoryFiles::default());
    files.write("/gone/main.tf", "output \"a\" {\n  value = var.missing\n}\n");
    let report = Checker::new(files, Settings::default()).check(&["/gone".into()]);
    assert_eq!(report.findings[0].rule, "undeclared-reference");
    let source = Arc::downgrade(&report.findings[0].location.source);
    drop(report);
    assert!(source.upgrade().is_none());
}

/// The rules that report in the module `/w/unused` after the last of some edits. Before that one, none may.
fn in_block_without_instance(module: &str, edits: &[(&str, &str)]) -> Vec<&'static str> {
    let mut editor = Editor::open();
    editor.files.write("/w/unused/main.tf", module);
    let mut found = Vec::new();
    for (path, text) in edits {
        editor.files.write(path, text);
        editor.checker.store_mut().changed(Path::new(path));
        let report = editor.checker.check(&["/w/b", "/w/c"].map(PathBuf::from));
        let here = report.findings.iter().filter(|it| it.location.path().starts_with("/w/unused"));
        let earlier = std::mem::replace(&mut found, here.map(|it| it.rule).collect());
        assert_eq!(earlier, [""; 0], "before {path}");
    }
    found
}

const CALLS_UNUSED: &str = "module \"m\" {\n  source = \"../unused\"\n}\n";

#[test]
fn what_passed_validation_is_validated_again_with_another_provider_version() {
    let function = "resource \"aws_lambda_function\" \"a\" {\n  count = 0\n  function_name = \"a\"\n  filename = \"a\"\n  \
        role = \"arn:aws:iam::123456789012:role/a\"\n  handler = \"a\"\n  runtime = \"python3.13\"\n}\n";
    let pinned =
        |version| format!("{CALLS_UNUSED}terraform {{\n  required_providers {{\n    aws = \"{version}\"\n  }}\n}}\n");
    let edits = [("/w/b/main.tf", &*pinned("5.100.0")), ("/w/c/main.tf", &pinned("4.67.0"))];
    assert_eq!(in_block_without_instance(function, &edits), ["invalid-value"]);
}

#[test]
fn what_passed_validation_is_validated_again_when_a_called_module_changes() {
    let call = "module \"m\" {\n  count = 0\n  source = \"../inner\"\n  a = \"text\"\n}\n";
    let edits = [
        ("/w/inner/main.tf", "variable \"a\" {}\n"),
        ("/w/b/main.tf", CALLS_UNUSED),
        ("/w/inner/main.tf", "variable \"a\" {\n  type = list(string)\n}\n"),
    ];
    assert_eq!(in_block_without_instance(call, &edits), ["wrong-type"]);
}

#[test]
fn what_passed_validation_is_validated_again_when_a_file_that_it_read_changes() {
    let reader = "resource \"terraform_data\" \"a\" {\n  count = 0\n  input = jsondecode(file(\"a.json\"))\n}\n";
    let edits = [("/w/b/a.json", "{}"), ("/w/b/main.tf", CALLS_UNUSED), ("/w/b/a.json", "{")];
    assert_eq!(in_block_without_instance(reader, &edits), ["invalid-function-call"]);
}

#[test]
fn an_argument_becomes_a_secret_when_the_provider_version_says_so() {
    let mut editor = Editor::open();
    editor.edit(
        "/w/a/left/main.tf",
        "variable \"text\" {}\nresource \"aws_ssm_parameter\" \"a\" {\n  value_wo = var.text\n}\n",
    );
    let mut is_hidden_with = |version: &str| {
        let pin = format!("terraform {{\n  required_providers {{\n    aws = {version:?}\n  }}\n}}\n");
        editor
            .edit("/w/a/main.tf", &format!("{pin}module \"m\" {{\n  source = \"./left\"\n  text = \"hunter2\"\n}}\n"));
        let plan = editor.checker.open_plans().pop().unwrap();
        plan.instance.calls().next().unwrap().instances[0].arguments[0].value.is_hidden()
    };
    assert_eq!(["4.67.0", "6.46.0", "= 6.46.0", "4.67.0"].map(&mut is_hidden_with), [false, true, true, false]);
}
