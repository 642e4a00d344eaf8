//! Broken files, modules that are not available, backends, and roots that come and go.

use foreplan_tests::project::Project;

use super::{call, disk, disk_module, edit, expect, reset};

#[test]
fn a_syntax_error_fails_only_the_edits_that_reach_it() {
    let project = Project::committed(&[("a/main.tf", &(disk("1") + "locals {")), ("b/main.tf", &disk("1"))]);
    project.write("README.md", "# New\n");
    project.write("a/notes.txt", "New\n");
    project.write("b/other.tf", "locals {\n  a = 1\n}\n");
    expect(&project, &[], &[]);
    edit(&project, "a/main.tf", "1", "2");
    expect(&project, &[], &["a! a/main.tf has a syntax error on line 4. Fix it"]);
    edit(&project, "a/main.tf", "locals {", "");
    expect(&project, &[], &["a! The error is in the base revision"]);
}

#[test]
fn a_value_that_cannot_be_evaluated_hides_no_edit() {
    let project = Project::committed(&[("main.tf", &disk("\"a\""))]);
    project.write("main.tf", disk("var.misspelt"));
    expect(&project, &[], &[".! `triggers_replace` of terraform_data.disk cannot be evaluated"]);
    project.commit();
    project.write("other.tf", "locals {\n  a = 1\n}\n");
    expect(&project, &[], &[]);
    for other in ["local.other", "\"b\""] {
        project.write("main.tf", disk(other));
        expect(&project, &[], &[".! cannot be evaluated"]);
    }
}

#[test]
fn a_count_that_fails_is_reported_if_the_edit_reaches_it() {
    let text = "locals {\n  size = -1\n  name = \"a\"\n  other = \"x\"\n}\n".to_owned()
        + &disk("local.name\n  count = local.size");
    let project = Project::committed(&[("main.tf", &text)]);
    edit(&project, "main.tf", "\"x\"", "\"y\"");
    expect(&project, &[], &[]);
    edit(&project, "main.tf", "\"a\"", "\"b\"");
    expect(&project, &[], &[".! The instances of terraform_data.disk cannot be listed"]);
}

#[test]
fn a_module_that_is_not_downloaded_is_reported_if_anything_that_it_gets_changes() {
    let text = r#"locals {
  version = "1.0.0"
  other   = "x"
}
provider "aws" {
  region = "eu-west-1"
}
module "it" {
  source  = "acme/disk/aws"
  version = local.version
  name    = "a"
}
"#;
    let project = Project::committed(&[("main.tf", text)]);
    edit(&project, "main.tf", "\"x\"", "\"y\"");
    expect(&project, &[], &[]);
    for (old, new) in [("1.0.0", "2.0.0"), ("\"a\"", "\"b\""), ("eu-west-1", "us-east-1"), ("acme/disk", "acme/volume")]
    {
        project.write("main.tf", text.replace(old, new));
        expect(&project, &[], &[".! is not downloaded. Run `foreplan diff --fetch`"]);
    }
}

#[test]
fn a_move_into_a_module_that_is_not_downloaded_is_no_destruction() {
    let project = Project::committed(&[("main.tf", &disk("1"))]);
    let moved = "moved {\n  from = terraform_data.disk\n  to   = module.it.terraform_data.disk\n}\n";
    project.write("main.tf", call("acme/disk/aws") + moved);
    expect(&project, &[], &[".: create? module.it", ".! module.it changed"]);
}

#[test]
fn a_called_folder_that_is_deleted_is_reported() {
    let project = Project::committed(&[("live/main.tf", &call("../disk")), ("disk/main.tf", &disk_module())]);
    project.git(&["rm", "--quiet", "-r", "disk"]);
    expect(&project, &[], &["live! its folder has no Terraform files"]);
}

#[test]
fn a_module_that_is_renamed_with_its_callers_changes_nothing() {
    let project = Project::committed(&[("live/main.tf", &call("../disk")), ("disk/main.tf", &disk_module())]);
    project.git(&["mv", "disk", "volume"]);
    project.write("live/main.tf", call("../volume"));
    expect(&project, &[], &[]);
}

#[test]
fn a_source_that_is_built_from_a_local_is_followed() {
    let root = "locals {\n  base = \"..\"\n}\n".to_owned() + &call("${local.base}/disk");
    let project = Project::committed(&[("live/main.tf", &root), ("disk/main.tf", &disk_module())]);
    edit(&project, "disk/main.tf", "= var.name", "= \"b\"");
    expect(&project, &[], &["live: replace module.it.terraform_data.disk"]);
}

#[test]
fn a_root_that_is_deleted_or_renamed_is_reported() {
    let database = "resource \"aws_db_instance\" \"main\" {}\n";
    let project =
        Project::committed(&[("a/main.tf", database), ("b/main.tf", &disk("1")), ("c/main.tf", "locals {}\n")]);
    project.git(&["rm", "--quiet", "-r", "a", "c"]);
    project.git(&["mv", "b", "d"]);
    let gone = [
        "d: create terraform_data.disk",
        "a! Its resource `aws_db_instance.main` stores data",
        "b! was deleted or moved",
    ];
    expect(&project, &[], &gone);
    expect(&project, &["HEAD", "d"], &gone[..1]);
}

#[test]
fn only_the_backend_settings_that_select_a_state_are_reported() {
    let backend = "terraform {\n  backend \"s3\" {\n    key     = \"dev\"\n    encrypt = false\n  }\n}\n";
    let cloud = "terraform {\n  cloud {\n    workspaces {\n      name = \"dev\"\n    }\n  }\n}\n";
    let project = Project::committed(&[
        ("a/main.tf", &(disk("1") + backend)),
        ("b/main.tf", &(disk("1") + cloud)),
        ("b/env/dev.tfbackend", "bucket = \"dev\"\nregion = \"one\"\n"),
    ]);
    edit(&project, "a/main.tf", "false", "true");
    edit(&project, "b/env/dev.tfbackend", "one", "two");
    expect(&project, &[], &[]);
    for name in ["a/main.tf", "b/main.tf", "b/env/dev.tfbackend"] {
        edit(&project, name, "dev", "prod");
    }
    expect(&project, &[], &["a! The backend's `key` changed", "b! `name` changed", "b/env! `bucket` in dev.tfbackend"]);
    reset(&project);
    project.write("a/main.tf", disk("1"));
    expect(&project, &[], &["a! will use a different state"]);
}

#[test]
fn a_tracked_root_counts_in_a_hidden_or_ignored_folder() {
    let project = Project::committed(&[
        (".infra/main.tf", &call("../disk")),
        ("build/main.tf", &disk("1")),
        ("disk/main.tf", &disk_module()),
    ]);
    project.write(".gitignore", "build\n");
    project.commit();
    edit(&project, "disk/main.tf", "= var.name", "= \"b\"");
    edit(&project, "build/main.tf", "1", "2");
    expect(&project, &[], &[".infra: replace module.it.terraform_data.disk", "build: replace terraform_data.disk"]);
}

#[test]
fn a_destruction_that_depends_on_a_default_is_not_certain() {
    let variables = "variable \"name\" {\n  default = \"a\"\n}\nvariable \"on\" {\n  default = true\n}\n";
    let with = |body: &str| disk(body) + variables;
    for (before, after, action) in [
        (with("var.name"), with("var.name").replace("\"a\"", "\"b\""), "replace? terraform_data.disk"),
        (with("var.on ? 1 : 2"), with("var.on ? 3 : 2"), "replace? terraform_data.disk"),
        (with("1\n  count = var.on ? 1 : 0"), variables.into(), "delete? terraform_data.disk[0]"),
        (with("\"${var.name}-x\""), with("\"${var.name}-y\""), "replace terraform_data.disk"),
        (with("var.name"), variables.into(), "delete terraform_data.disk"),
    ] {
        let project = Project::committed(&[("main.tf", &before)]);
        project.write("main.tf", &after);
        expect(&project, &[], &[&format!(".: {action}")]);
        assert_eq!(project.run(&["diff"]).stdout.contains("` has its default"), action.contains('?'), "{after}");
    }
    let project = Project::committed(&[("main.tf", &with("var.on ? 1 : 2"))]);
    project.write("main.tf", with("var.on ? 3 : 2"));
    expect(&project, &["--var", "on=true"], &[".: replace terraform_data.disk"]);
}

#[test]
fn a_second_declaration_hides_no_edit() {
    let project = Project::committed(&[("main.tf", &disk("1"))]);
    project.write("other.tf", disk("2"));
    expect(&project, &[], &[".! other.tf:1 declares a name that is already declared"]);
}

#[test]
fn a_root_that_is_past_a_limit_is_reported() {
    let project = Project::committed(&[("main.tf", &disk("1\n  count = 3000"))]);
    project.write("other.tf", "locals {}\n");
    expect(&project, &[], &[".! main.tf:3 exceeds one of Foreplan's limits"]);
}

#[test]
fn a_root_that_a_test_calls_is_still_compared() {
    let root = disk_module() + "provider \"aws\" {\n  region = \"eu-west-1\"\n}\n";
    let project = Project::committed(&[("live/main.tf", &root), ("test/main.tf", &call("../live"))]);
    edit(&project, "live/main.tf", "= var.name", "= \"a\"");
    expect(&project, &[], &["live: replace? terraform_data.disk"]);
}

#[test]
fn a_reference_to_instances_that_are_partly_listed_is_no_change() {
    let text = r#"variable "more" {}
locals {
  all = merge({ a = 1, b = 2 }, var.more)
}
resource "terraform_data" "first" {
  for_each = local.all
}
"#;
    let project =
        Project::committed(&[("main.tf", &(disk("terraform_data.first[each.key].id\n  for_each = local.all") + text))]);
    project.write("other.tf", "locals {}\n");
    expect(&project, &[], &[]);
}
