//! Variable files that no setting names, and edits of foreplan.toml.

use foreplan_tests::project::Project;

use super::{disk, disk_module, edit, expect, reset};

const PROD: &str = "[environments.prod]\nvar-files = [\"prod.tfvars\"]\n";

#[test]
fn a_variable_file_that_no_setting_names_is_compared() {
    for name in
        ["app/prod.tfvars", "app/env/prod/terraform.tfvars", "variables/prod/app.tfvars", "app/prod.tfvars.json"]
    {
        let text = if name.ends_with("json") { "{\"name\": \"old\"}" } else { "name = \"old\"\n" };
        let project = Project::committed(&[("app/main.tf", &disk_module()), (name, text)]);
        edit(&project, name, "old", "new");
        expect(&project, &["HEAD", "app"], &["app (prod): replace terraform_data.disk"]);
    }
}

#[test]
fn a_harmless_edit_of_one_passes() {
    let module = disk_module() + "variable \"note\" {}\n";
    let project = Project::committed(&[("main.tf", &module), ("prod.tfvars", "name = \"a\"\nnote = 1\n")]);
    edit(&project, "prod.tfvars", "1", "2");
    project.write("staging.tfvars", "name = \"b\"\n");
    expect(&project, &[], &[]);
}

#[test]
fn one_that_cannot_be_read_fails_only_its_own_edit() {
    let project = Project::committed(&[("main.tf", &disk_module()), ("prod.tfvars", "name = NAME +\n")]);
    project.write("other.tf", "locals {}\n");
    expect(&project, &[], &[]);
    edit(&project, "prod.tfvars", "NAME", "OTHER");
    expect(&project, &[], &[".! prod.tfvars has a syntax error"]);
}

#[test]
fn a_resource_that_only_such_a_file_turns_on_is_compared() {
    let variable = "variable \"on\" {\n  default = false\n}\n";
    let module = disk("1\n  count = var.on ? 1 : 0") + variable;
    let project = Project::committed(&[("main.tf", &module), ("prod.tfvars", "on = true\n")]);
    project.write("main.tf", variable);
    expect(&project, &[], &[". (prod): delete terraform_data.disk[0]"]);
}

#[test]
fn what_happens_in_every_environment_is_listed_once() {
    let module = disk("1") + "variable \"on\" {\n  default = false\n}\n";
    let project =
        Project::committed(&[("main.tf", &module), ("dev.tfvars", "on = true"), ("prod.tfvars", "on = true")]);
    edit(&project, "main.tf", "= 1", "= 2");
    expect(&project, &[], &[".: replace terraform_data.disk"]);
}

#[test]
fn a_shared_file_is_loaded_before_the_file_of_each_environment() {
    let project = Project::committed(&[
        ("app/main.tf", &(disk("[var.name, var.zone]") + "variable \"name\" {}\nvariable \"zone\" {}\n")),
        ("dns/main.tf", &(disk("var.zone") + "variable \"zone\" {}\n")),
        ("variables/dev/common.tfvars", "zone = \"a\"\n"),
        ("variables/dev/app.tfvars", "name = \"a\"\nzone = \"own\"\n"),
        ("variables/prod/common.tfvars", "zone = \"a\"\n"),
        ("variables/prod/app.tfvars", "name = \"a\"\n"),
    ]);
    ["dev", "prod"].iter().for_each(|name| edit(&project, &format!("variables/{name}/common.tfvars"), "\"a", "\"b"));
    let expected = [
        "app (prod): replace terraform_data.disk",
        "dns (dev): replace terraform_data.disk",
        "dns (prod): replace terraform_data.disk",
    ];
    expect(&project, &[], &expected);
}

#[test]
fn a_file_that_fits_no_root_is_reported_unless_it_is_a_sample_or_excluded() {
    let project = Project::committed(&[
        ("app/main.tf", &disk_module()),
        ("app/example.tfvars", "name = \"a\"\n"),
        ("other/prod.tfvars", "size = 1\n"),
    ]);
    edit(&project, "app/example.tfvars", "\"a", "\"b");
    edit(&project, "other/prod.tfvars", "size =", "# The size.\nsize   =");
    expect(&project, &[], &[]);
    edit(&project, "other/prod.tfvars", "1", "2");
    expect(&project, &[], &["other! prod.tfvars changed, but Foreplan found no root module that uses it"]);
    expect(&project, &["HEAD", "app"], &[]);
    project.write("foreplan.toml", "exclude = [\"other\"]\n");
    expect(&project, &[], &[]);
}

#[test]
fn the_file_of_a_flag_does_not_hide_an_edit_of_another() {
    let files = [("main.tf", &*disk_module()), ("dev.tfvars", "name = \"a\""), ("prod.tfvars", "name = \"p\"")];
    let project = Project::committed(&files);
    edit(&project, "prod.tfvars", "\"p", "\"q");
    expect(&project, &["--var-file", "dev.tfvars"], &[". (prod): replace terraform_data.disk"]);
    expect(&project, &["--var-file", "prod.tfvars"], &[".: replace terraform_data.disk"]);
}

#[test]
fn an_edit_of_the_settings_alone_destroys_nothing() {
    let module = disk("1\n  count = var.size") + "variable \"size\" {\n  default = 3\n}\n";
    let project = Project::committed(&[("main.tf", &module), ("prod.tfvars", "size = 1\n")]);
    project.write("foreplan.toml", PROD);
    expect(&project, &[], &[]);
    project.commit();
    project.write("foreplan.toml", format!("engine = \"opentofu\"\n{}", PROD.replace("s.prod", "s.live")));
    expect(&project, &[], &[]);
    edit(&project, "prod.tfvars", "1", "0");
    expect(&project, &[], &[". (live): delete terraform_data.disk[0]"]);
}

#[test]
fn an_environment_that_is_removed_or_given_another_file_is_noticed() {
    let files = [("main.tf", &*disk_module()), ("dev.tfvars", "name = \"a\""), ("prod.tfvars", "name = \"p\"")];
    let project = Project::committed(&files);
    project.git(&["mv", "prod.tfvars", "live.tfvars"]);
    expect(&project, &[], &[".! The environment `prod` was removed"]);
    reset(&project);
    project.write("foreplan.toml", PROD);
    project.commit();
    edit(&project, "foreplan.toml", "\"prod.", "\"dev.");
    expect(&project, &[], &[". (prod): replace terraform_data.disk"]);
    project.write("foreplan.toml", "");
    expect(&project, &[], &[".! The environment `prod` was removed"]);
}

#[test]
fn a_file_of_another_name_that_sets_only_variables_is_reported() {
    let files =
        [("main.tf", &*disk_module()), ("prod.json", "{\"name\": 1}"), ("package.json", "{\"name\": 1, \"main\": 1}")];
    let project = Project::committed(&files);
    edit(&project, "package.json", "1", "2");
    expect(&project, &[], &[]);
    edit(&project, "prod.json", "1", "2");
    expect(&project, &[], &[".! prod.json changed, but Foreplan found no root module that uses it"]);
}

#[test]
fn an_edit_cannot_exclude_itself() {
    let project = Project::committed(&[("a/main.tf", &disk("1"))]);
    project.write("foreplan.toml", "exclude = [\"a\"]\n");
    expect(&project, &[], &[]);
    edit(&project, "a/main.tf", "1", "2");
    expect(&project, &[], &["a! also added to `exclude`"]);
    project.commit();
    edit(&project, "a/main.tf", "2", "3");
    expect(&project, &[], &[]);
}

#[test]
fn each_workspace_of_a_table_is_compared() {
    let table = "locals {\n  zones = { dev = \"a\", prod = \"b\" }\n}\n";
    let project = Project::committed(&[("main.tf", &(disk("local.zones[terraform.workspace]") + table))]);
    edit(&project, "main.tf", "\"b\"", "\"c\"");
    expect(&project, &[], &[". (prod): replace terraform_data.disk"]);
    expect(&project, &["--environment", "dev"], &[]);
    reset(&project);
    edit(&project, "main.tf", "dev =", "test = \"c\", dev =");
    expect(&project, &[], &[". (test): create terraform_data.disk"]);
    reset(&project);
    edit(&project, "main.tf", ", prod = \"b\"", "");
    expect(&project, &[], &[".! The environment `prod` was removed"]);
}

#[test]
fn a_new_comparison_does_not_make_a_new_environment() {
    let project = Project::committed(&[("main.tf", &disk("\"a\""))]);
    edit(&project, "main.tf", "\"a\"", "terraform.workspace == \"prod\" ? \"b\" : \"a\"");
    expect(&project, &[], &[". (prod): replace terraform_data.disk", ".: replace? terraform_data.disk"]);
}
