//! `foreplan diff`.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use foreplan_tests::project::{Project, Run, binary};
use serde_json::Value;

const NETWORK: &str = r#"variable "range" {
  default = "10.0.1.0/24"
}
resource "aws_vpc" "main" {
  cidr_block = "10.0.0.0/16"
  tags       = { Owner = "web" }
}
resource "aws_subnet" "app" {
  vpc_id     = aws_vpc.main.id
  cidr_block = var.range
}
resource "aws_instance" "app" {
  ami           = "ami-1"
  instance_type = "t3.small"
  subnet_id     = aws_subnet.app.id
}
"#;

/// Each as `action address`, with a `?` if it is not certain.
fn changes(project: &Project, arguments: &[&str]) -> Vec<String> {
    let run = project.run(&[&["diff", "--output-format", "json"], arguments].concat());
    let report: Value = serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{run:?}"));
    let line = |it: &Value| {
        let suffix = if it["certain"] == true { "" } else { "?" };
        format!("{}{suffix} {}", it["action"].as_str().unwrap(), it["address"].as_str().unwrap())
    };
    report["changes"].as_array().unwrap().iter().map(line).collect()
}

fn edited(before: &str, after: &str) -> Project {
    let project = Project::committed(&[("main.tf", before)]);
    project.write("main.tf", after);
    project
}

/// The actions in each change.toml were recorded from plans of the real Terraform.
#[test]
fn the_predictions_match_terraform() {
    let cases = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("changes")).unwrap();
    for case in cases.map(|entry| entry.unwrap().path()) {
        let recorded: toml::Table = std::fs::read_to_string(case.join("change.toml")).unwrap().parse().unwrap();
        let arguments = ["diff", "--output-format", "json", "--base", "before", "after"];
        let reported: Value =
            serde_json::from_str(&Run::of(Command::new(binary()).args(arguments).current_dir(&case)).stdout).unwrap();
        let reported = reported["changes"].as_array().unwrap();
        if recorded.contains_key("undecidable") {
            assert!(!reported.is_empty() && reported.iter().all(|change| change["certain"] == false), "{case:?}");
            continue;
        }
        let reported: BTreeMap<_, _> =
            reported.iter().map(|it| (it["address"].as_str(), it["action"].as_str())).collect();
        let real =
            recorded["actions"].as_table().unwrap().iter().map(|(address, action)| (Some(&**address), action.as_str()));
        assert_eq!(reported, real.collect(), "{case:?}");
    }
}

#[test]
fn each_format_has_destruction_first_with_its_cause() {
    let network = NETWORK.replace("variable \"range\" {\n  default", "locals {\n  range").replace("var.", "local.");
    let project = edited(
        &network,
        &network.replace("10.0.1.0", "10.0.2.0").replace("\"web\"", "\"<b>|[a](http://b)\\n::error\""),
    );
    for format in ["text", "markdown", "github", "json"] {
        insta::assert_snapshot!(format!("diff_{format}"), project.run(&["diff", "--output-format", format]).stdout);
    }
    assert_eq!([project.run(&["diff"]).status, project.run(&["diff", "--fail-on", "destroy"]).status], [0, 1]);
}

#[test]
fn a_revision_is_read_without_touching_the_working_tree() {
    let project = Project::committed(&[("live/main.tf", NETWORK), ("other/main.tf", NETWORK)]);
    project.git(&["checkout", "--quiet", "-b", "work"]);
    project.write("live/main.tf", NETWORK.replace("t3.small", "t3.large"));
    project.commit();
    project.git(&["checkout", "--quiet", "main"]);
    project.write("other/main.tf", "");
    project.commit();
    project.git(&["checkout", "--quiet", "work"]);
    project.write("live/new.tf", "resource \"terraform_data\" \"new\" {}\n");

    let index = std::fs::read(project.path(".git/index")).unwrap();
    assert_eq!(changes(&project, &[]), ["create terraform_data.new"]);
    assert_eq!(changes(&project, &["main..."]), ["update aws_instance.app", "create terraform_data.new"]);
    assert_eq!(changes(&project, &["main"]).len(), 5);
    assert_eq!(changes(&project, &["main", "other"]).len(), 3);
    assert_eq!(changes(&project, &["other"]), [""; 0]);
    assert_eq!(std::fs::read(project.path(".git/index")).unwrap(), index);
}

#[test]
fn what_cannot_be_compared_is_an_error_or_is_named() {
    let project = edited(NETWORK, "resource \"aws_vpc\" \"main\" {\n");
    let run = project.run(&["diff", "--fail-on", "destroy"]);
    assert!(
        run.status == 1 && run.stdout.contains("Not compared in the current folder: main.tf has a syntax error"),
        "{run:?}"
    );
    for (arguments, reported) in
        [(["diff", "nowhere"], "cannot find the revision `nowhere`"), (["diff", "a..b"], "is a range")]
    {
        let run = project.run(&arguments);
        assert!(run.status == 2 && run.stderr.contains(reported), "{run:?}");
    }
    assert!(Project::new(&[("main.tf", NETWORK)]).run(&["diff"]).stderr.contains("is not in a git repository"));
}

#[test]
fn a_shallow_clone_is_named_as_the_cause_of_missing_history() {
    let (origin, clone) = (edited(NETWORK, NETWORK), Project::new(&[]).with_cache());
    origin.git(&["branch", "old"]);
    origin.commit();
    let url = origin.root().to_str().unwrap();
    clone.git(&["clone", "--quiet", "--no-local", "--no-single-branch", "--depth=1", url, "."]);
    for (revision, problem) in [("HEAD~1", "cannot find the revision"), ("origin/old...", "have no common commit")] {
        let run = clone.run(&["diff", revision]);
        assert!(
            run.status == 2 && run.stderr.contains(problem) && run.stderr.contains("is a shallow clone"),
            "{run:?}"
        );
    }
    assert!(!origin.run(&["diff", "nowhere"]).stderr.contains("shallow"));
}

#[test]
fn a_repository_of_another_user_is_reported_with_the_command_that_allows_it() {
    let project = edited(NETWORK, NETWORK);
    let variables = [("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1"), ("GIT_CONFIG_NOSYSTEM", "1")];
    let run = Run::of(project.command(&["diff"]).envs(variables));
    let command = format!("git config --global --add safe.directory '{}'", project.root().display());
    assert!(run.status == 2 && run.stderr.contains("another user owns it") && run.stderr.contains(&command), "{run:?}");
}

#[test]
fn a_file_missing_from_a_partial_clone_affects_only_the_roots_that_read_it() {
    let reader = r#"resource "terraform_data" "a" { input = file("big.csv") }"#;
    let project = Project::committed(&[("net/main.tf", NETWORK), ("data/main.tf", reader), ("data/big.csv", "a\n")]);
    // The blob of "a\n". It is read-only, so Wine cannot delete it.
    let blob = project.path(".git/objects/78/981922613b2afb6025042ff6bd878ac1994e85");
    std::fs::rename(blob, project.home().join("blob")).unwrap();
    std::fs::remove_file(project.path("data/big.csv")).unwrap();
    assert_eq!(project.run(&["diff", "--fail-on", "destroy"]).status, 0);
    project.write("data/big.csv", "b\n");
    project.write("net/main.tf", NETWORK.replace("t3.small", "t3.large"));
    assert_eq!(changes(&project, &[]), ["update aws_instance.app"]);
    assert!(project.run(&["diff"]).stdout.contains("This clone does not contain data/big.csv"));
}

#[test]
fn git_runs_no_program_that_the_repository_names() {
    let project = Project::committed(&[("main.tf", NETWORK), (".gitattributes", "*.tf filter=odd\n")]);
    project.git(&["config", "filter.odd.clean", "touch ran; cat"]);
    project.git(&["config", "core.fsmonitor", "touch ran"]);
    project.write("main.tf", NETWORK.replace("ami-1", "ami-2"));
    assert_eq!(changes(&project, &[]), ["replace aws_instance.app"]);
    assert!(!project.path("ran").exists());
}

#[test]
fn line_ends_that_git_converts_are_no_edit() {
    let text = "resource \"terraform_data\" \"a\" {\n  triggers_replace = <<-EOT\n    a\n  EOT\n}\n";
    let project = edited(text, &format!("{text}# more\n").replace('\n', "\r\n"));
    project.git(&["config", "core.autocrlf", "true"]);
    assert_eq!(changes(&project, &[]), [""; 0]);
}

#[test]
fn an_edit_reaches_each_caller_environment_and_reader() {
    let module =
        "variable \"size\" {}\nresource \"terraform_data\" \"disk\" {\n  triggers_replace = [var.size, 1]\n}\n";
    let root = "variable \"size\" {}\nmodule \"a\" {\n  source = \"../module\"\n  size = var.size\n}\n";
    let settings = "[environments.dev]\nvar-files = [\"{root}/env/dev.tfvars\"]\n[environments.prod]\nvar-files = [\"{root}/env/prod.tfvars\"]\n";
    let reader = "resource \"terraform_data\" \"list\" {\n  input = file(\"../list.json\")\n}\n";
    let project = Project::committed(&[
        ("module/main.tf", module),
        ("one/main.tf", root),
        ("one/env/dev.tfvars", "size = 1"),
        ("one/env/prod.tfvars", "size = 2"),
        ("two/main.tf", root),
        ("three/main.tf", reader),
        ("list.json", "[]"),
        ("foreplan.toml", settings),
    ]);
    project.write("one/env/prod.tfvars", "size = 3");
    assert!(project.run(&["diff"]).stdout.starts_with("Destroyed or replaced in one (prod):"));
    assert_eq!(changes(&project, &[]).len(), 1);
    project.commit();
    project.write("module/main.tf", module.replace("1]", "2]"));
    assert_eq!(changes(&project, &[]), ["replace module.a.terraform_data.disk"; 3]);
    project.commit();
    project.write("list.json", "[1]");
    assert_eq!(changes(&project, &[]), ["update terraform_data.list"]);
}

#[test]
fn opaque_values_are_compared_by_how_they_are_made() {
    let with = |name: &str| {
        format!(
            "variable \"a\" {{}}\nvariable \"b\" {{}}\nresource \"terraform_data\" \"it\" {{\n  triggers_replace = {name}\n}}\n"
        )
    };
    for (before, after, expected) in [
        ("\"${var.a}-${var.b}\"", "join(\"-\", [var.a, var.b])", None),
        ("[for x in var.a : upper(x.name)]", "[for y in var.a : upper(y[\"name\"])]", None),
        ("merge(var.a, { k = 1 })", "merge(var.a, { k = 2 })", Some("replace")),
        ("\"${var.a}-x\"", "\"${var.a}-y\"", Some("replace")),
        ("upper(var.a)", "lower(var.a)", Some("replace?")),
        ("var.a[0]", "var.a[1]", Some("replace?")),
        ("[for x in var.a : x.id]", "[for x in var.a : x.arn]", Some("replace?")),
        ("var.a == \"p\" ? 1 : 2", "var.a == \"q\" ? 1 : 2", Some("replace?")),
        ("var.a ? \"x-1\" : \"x-2\"", "var.a ? \"y-1\" : \"y-2\"", Some("replace")),
        ("var.a ? \"x-1\" : \"x-2\"", "var.a ? \"x-1\" : \"x-3\"", Some("replace?")),
        ("[for x in [{ k = 1, o = 1 }] : x.k if var.a]", "[for x in [{ k = 1, o = 2 }] : x.k if var.a]", None),
        ("[for x in [{ k = 1 }] : x.k if var.a]", "[for x in [{ k = 2 }] : x.k if var.a]", Some("replace?")),
        ("timestamp()", "timestamp()", None),
    ] {
        let reported = changes(&edited(&with(before), &(with(after) + "\n")), &[]);
        assert_eq!(reported, Vec::from_iter(expected.map(|action| format!("{action} terraform_data.it"))), "{after}");
    }
}

#[test]
fn keys_that_cannot_be_determined_are_left_out() {
    let text =
        "variable \"a\" {}\nresource \"terraform_data\" \"it\" {\n  for_each = var.a\n  input = [each.value, 1]\n}\n";
    assert_eq!(changes(&edited(text, &text.replace("1]", "2]")), &[]), ["update? terraform_data.it"]);
    let reported = changes(&edited(text, &text.replace("= var.a", "= var.a.b")), &[]);
    assert_eq!(reported, ["delete? terraform_data.it", "create? terraform_data.it"]);
}

#[test]
fn an_update_under_an_undetermined_count_keeps_the_id() {
    let before = r#"variable "count_of" {}
resource "terraform_data" "role" {
  count = var.count_of
  input = "old"
}
resource "terraform_data" "by_id" { triggers_replace = terraform_data.role[0].id }
resource "terraform_data" "by_input" { triggers_replace = terraform_data.role[0].input }
"#;
    let reported = |old, new| changes(&edited(before, &before.replace(old, new)), &[]);
    assert_eq!(reported("old", "new"), ["replace? terraform_data.by_input", "update? terraform_data.role"]);
    assert_eq!(reported("[0].id", "[1].id"), ["replace? terraform_data.by_id"]);
}

#[test]
fn a_guess_about_a_resource_with_no_schema_is_not_passed_on() {
    let before = r#"resource "widget_team" "a" { size = 1 }
resource "terraform_data" "by_id" { triggers_replace = widget_team.a.id }
resource "terraform_data" "by_size" { triggers_replace = widget_team.a.size }
"#;
    let reported = changes(&edited(before, &before.replace('1', "2")), &[]);
    assert_eq!(reported, ["replace? terraform_data.by_size", "replace? widget_team.a"]);
}

#[test]
fn sensitive_values_stay_hidden() {
    let text = "variable \"a\" {\n  default = { hunter = \"one\" }\n  sensitive = true\n}\n\
        resource \"terraform_data\" \"it\" {\n  triggers_replace = var.a\n}\n\
        resource \"aws_ssm_parameter\" \"it\" {\n  name = \"a\"\n  type = \"String\"\n  value = \"hunter one\"\n}\n";
    let project = edited(text, &text.replace("one", "two"));
    for format in ["text", "markdown", "github", "json"] {
        let reported = project.run(&["diff", "--output-format", format]).stdout;
        assert!(
            reported.contains("terraform_data.it") && !reported.contains("hunter") && !reported.contains("two"),
            "{reported}"
        );
    }
}

#[test]
fn the_output_of_terraform_data_need_not_be_sensitive_with_its_input() {
    let before = r#"variable "word" {
  default   = "elm"
  sensitive = false
}
resource "terraform_data" "holder" { input = var.word }
resource "terraform_data" "reader" { input = terraform_data.holder.output }
"#;
    let project = edited(before, &before.replace("false", "true"));
    assert_eq!(changes(&project, &[]), ["update terraform_data.holder", "update? terraform_data.reader"]);
}

#[test]
fn a_module_that_is_not_downloaded_is_named_and_its_readers_are_left_alone() {
    let text = "module \"a\" {\n  source = \"acme/a/aws\"\n  size = 1\n}\nresource \"terraform_data\" \"it\" {\n  triggers_replace = module.a.id\n}\n";
    let project = edited(text, &text.replace("size = 1", "size = 2"));
    assert_eq!(changes(&project, &[]), [""; 0]);
    assert!(project.run(&["diff"]).stdout.contains("module.a changed, and its module `acme/a/aws` is not downloaded"));
    assert!(project.run(&["diff"]).stdout.contains("The call differs in `size`."));
}

#[track_caller]
fn fixed(before: &[(&str, &str)], after: &str) -> (Vec<String>, String) {
    let project = Project::committed(before);
    project.write("main.tf", after);
    assert!(changes(&project, &[]).iter().any(|change| change.starts_with("delete")));
    (changes(&project, &["--fix"]), project.read("main.tf"))
}

#[test]
fn moved_blocks_are_written_for_a_rename_and_what_follows_from_it() {
    let renamed = NETWORK.replace("\"aws_vpc\" \"main\"", "\"aws_vpc\" \"shop\"").replace("vpc.main", "vpc.shop");
    let (left, text) = fixed(&[("main.tf", NETWORK)], &renamed);
    assert_eq!(left, ["move aws_vpc.shop"]);
    assert_eq!(text, renamed + "\nmoved {\n  from = aws_vpc.main\n  to   = aws_vpc.shop\n}\n");
}

#[test]
fn a_module_that_is_renamed_or_repeated_gets_one_block() {
    let call = "module \"net\" {\n  source = \"./net\"\n}\n";
    for (after, to) in
        [(call.replace("\"net\"", "\"core\""), "module.core"), (call.replace("}", "  count  = 1\n}"), "module.net[0]")]
    {
        let (left, text) = fixed(&[("main.tf", call), ("net/main.tf", NETWORK)], &after);
        assert!(left.len() == 3 && left.iter().all(|change| change.starts_with("move ")), "{left:?}");
        assert_eq!(text, format!("{after}\nmoved {{\n  from = module.net\n  to   = {to}\n}}\n"));
    }
}

const COUNTED: &str = r#"locals {
  users = ["ana", "bo", "cy"]
}
resource "terraform_data" "user" {
  count            = length(local.users)
  triggers_replace = local.users[count.index]
}
output "ids" {
  value = terraform_data.user[*].id
}
"#;

#[test]
fn count_becomes_for_each_with_a_block_for_each_instance() {
    let keyed = COUNTED
        .replace("count            = length", "for_each         = toset")
        .replace("local.users[count.index]", "each.key");
    let (left, text) = fixed(&[("main.tf", COUNTED)], &keyed.replace("[*].id", ""));
    assert!(left.len() == 3 && left.iter().all(|change| change.starts_with("move ")), "{left:?}");
    assert!(text.contains("from = terraform_data.user[2]\n  to   = terraform_data.user[\"cy\"]"), "{text}");
}

#[test]
fn removing_an_element_from_the_middle_of_a_list_destroys_only_its_instance() {
    let (left, text) = fixed(&[("main.tf", COUNTED)], &COUNTED.replace("\"bo\", ", ""));
    let expected =
        ["delete terraform_data.user[1]", "move terraform_data.user[\"ana\"]", "move terraform_data.user[\"cy\"]"];
    assert_eq!(left, expected);
    assert!(text.contains("[for key in local.users : terraform_data.user[key]][*].id"), "{text}");
}

#[test]
fn a_different_resource_gets_no_moved_block() {
    let before = "resource \"terraform_data\" \"a\" {\n  triggers_replace = 1\n}\n";
    let after = before.replace("\"a\"", "\"b\"").replace('1', "2");
    assert_eq!(
        fixed(&[("main.tf", before)], &after),
        (vec!["delete terraform_data.a".into(), "create terraform_data.b".into()], after)
    );
}

#[test]
fn a_list_of_undetermined_values_is_shown_as_reordered() {
    let text =
        "variable \"a\" {}\nvariable \"b\" {}\nresource \"terraform_data\" \"r\" {\n  input = [var.a, var.b]\n}\n";
    let output = |list| edited(text, &text.replace("var.a, var.b", list)).run(&["diff"]).stdout;
    let swapped = output("var.b, var.a");
    assert!(swapped.contains("may be updated") && swapped.contains("~ input (the same elements in another order)"));
    assert!(output("var.b, var.b").contains("~ input[0]"));
}

#[test]
fn a_value_that_cannot_be_determined_is_shown_as_its_expression() {
    let text = r#"variable "a" {}
locals {
  name = "${var.a}-old"
}
resource "terraform_data" "direct" {
  triggers_replace = "${var.a}-old"
}
resource "terraform_data" "nested" {
  input = { fixed = 1, name = "old-${var.a}" }
}
resource "terraform_data" "indirect" {
  triggers_replace = local.name
}
"#;
    let output = edited(text, &text.replace("old", "new")).run(&["diff"]).stdout;
    for line in [
        r#"~ triggers_replace = "${var.a}-old" -> "${var.a}-new" # forces replacement"#,
        r#"~ input["name"] = "old-${var.a}" -> "new-${var.a}""#,
        "~ triggers_replace = local.name (the value changes) # forces replacement",
    ] {
        assert!(output.contains(line), "{line} is not in {output}");
    }
}

#[test]
fn the_summary_says_where_and_why_nothing_was_compared() {
    let project = Project::committed(&[("live/app/main.tf", NETWORK)]);
    project.write("live/app/main.tf", format!("{NETWORK}locals {{"));
    let output = project.run(&["diff"]).stdout;
    assert!(output.ends_with("Nothing was compared in live/app, because a file has a syntax error.\n"), "{output}");
}

#[test]
fn a_replacement_that_is_created_first_needs_another_name() {
    let group = |name: &str, port: u16, is_first: bool| {
        format!(
            "resource \"aws_lb_target_group\" \"web\" {{\n  name = \"{name}\"\n  port = {port}\n}}\n\
             resource \"terraform_data\" \"server\" {{\n  depends_on = [aws_lb_target_group.web]\n  \
             lifecycle {{\n    create_before_destroy = {is_first}\n  }}\n}}\n"
        )
    };
    for (name, is_first, collides) in [("web", true, true), ("web-new", true, false), ("web", false, false)] {
        let project = Project::committed(&[("main.tf", &group("web", 80, is_first))]);
        project.write("main.tf", group(name, 8080, is_first));
        let output = project.run(&["diff"]).stdout;
        assert_eq!((output.contains("+/-"), output.contains("so the apply fails")), (is_first, collides), "{output}");
    }
}
