//! Which environments a root has, as `foreplan roots` lists them, and the flags that select one.

use foreplan_tests::project::{Project, Run};
use serde_json::Value;

const SIZE: &str = "variable \"size\" {\n  type = number\n}\nvariable \"owner\" {\n  default = \"\"\n}\n";
const TABLE: &str = "output \"a\" {\n  value = { dev = 1, prod = 3 }[terraform.workspace]\n}\n";

/// Each environment of a root as `NAME@WORKSPACE: FILE FILE`.
fn listed(run: &Run, root: &str) -> Vec<String> {
    let report: Value = serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{run:?}"));
    let entry = report["roots"].as_array().unwrap().iter().find(|it| it["root"] == root).unwrap();
    let describe = |it: &Value| {
        let workspace = it["workspace"].as_str().map(|name| format!("@{name}")).unwrap_or_default();
        let files: String =
            it["var_files"].as_array().unwrap().iter().map(|it| format!(" {}", it.as_str().unwrap())).collect();
        format!("{}{workspace}:{files}", it["name"].as_str().unwrap_or("-"))
    };
    entry["environments"].as_array().unwrap().iter().map(describe).collect()
}

fn environments(project: &Project, root: &str, flags: &[&str]) -> Vec<String> {
    listed(&project.run(&[&["roots", "--output-format", "json"], flags].concat()), root)
}

/// The environments of `app`, where each of the files sets `size`.
fn with_files(files: &[&str]) -> Vec<String> {
    let project = Project::new(&[("app/main.tf", SIZE), ("db/main.tf", SIZE)]);
    files.iter().for_each(|file| project.write(file, "size = 1\n"));
    environments(&project, "app", &[])
}

#[test]
fn variable_files_are_found_in_the_usual_layouts() {
    for (file, name) in [
        ("app/prod.tfvars", "prod"),
        ("app/envs/prod.tfvars", "prod"),
        ("app/env/prod/terraform.tfvars", "prod"),
        ("app/config/prod_vars.tfvars", "prod"),
        ("app/projects/alpha.tfvars", "alpha"),
        ("variables/prod/app.tfvars", "prod"),
        ("vars/app/prod.tfvars", "prod"),
        ("vars/app-prod.tfvars", "prod"),
        ("tfvars/prod.tfvars", "prod"),
        ("app/envs/prod/eu.tfvars", "prod/eu"),
    ] {
        assert_eq!(with_files(&[file]), [format!("{name}: {file}")]);
    }
}

#[test]
fn samples_backend_settings_and_the_files_of_other_roots_are_not_environments() {
    for file in ["app/prod.example.tfvars", "app/tests/a.tfvars", "variables/prod/db.tfvars", "db/prod.tfvars"] {
        assert_eq!(with_files(&[file]), ["-:"], "{file}");
    }
    let project =
        Project::new(&[("main.tf", "variable \"bucket\" {}\n"), ("backends/prod.tfvars", "bucket = \"a\"\n")]);
    assert_eq!(environments(&project, ".", &[]), ["-:"]);
}

#[test]
fn shared_files_are_loaded_before_specific_ones() {
    assert_eq!(
        with_files(&[
            "vars/common.tfvars",
            "vars/prod/common.tfvars",
            "vars/prod/app.tfvars",
            "vars/test/common.tfvars"
        ]),
        ["prod: vars/common.tfvars vars/prod/common.tfvars vars/prod/app.tfvars"]
    );
    assert_eq!(
        with_files(&["app/envs/prod.tfvars", "app/envs/prod/eu.tfvars", "app/envs/dev.tfvars"]),
        ["dev: app/envs/dev.tfvars", "prod/eu: app/envs/prod.tfvars app/envs/prod/eu.tfvars"]
    );
}

#[test]
fn a_lone_file_that_the_root_does_not_need_leaves_the_defaults_checked() {
    let files = [("main.tf", "variable \"size\" {\n  default = 1\n}\n"), ("prod.tfvars", "size = 3")];
    let project = Project::new(&files);
    assert_eq!(environments(&project, ".", &[]), ["prod: prod.tfvars", "-:"]);
    project.write("prod.tfvars", "size = {{ SIZE }}");
    assert_eq!(environments(&project, ".", &[]), ["-:"]);
}

#[test]
fn files_that_set_different_variables_are_used_together() {
    let files = [("main.tf", SIZE), ("prod/compute.tfvars", "size = 1"), ("prod/people.tfvars", "owner = \"a\"")];
    assert_eq!(environments(&Project::new(&files), ".", &[]), ["prod: prod/compute.tfvars prod/people.tfvars"]);
}

#[test]
fn a_folder_of_shared_declarations_does_not_hide_the_files_below_it() {
    let files = [("app/main.tf", SIZE), ("variables/common.tf", SIZE), ("variables/prod/app.tfvars", "size = 1")];
    assert_eq!(environments(&Project::new(&files), "app", &[]), ["prod: variables/prod/app.tfvars"]);
    assert_eq!(environments(&Project::new(&files), "variables", &[]), ["-:"]);
}

#[test]
fn a_workspace_is_found_from_the_part_of_its_name_that_is_used() {
    for (expression, expected) in [
        ("{ dev = 1 }[trimprefix(terraform.workspace, \"${local.app}-\")]", &["dev@shop-dev:"][..]),
        ("lookup({ dev = 1 }, trimsuffix(terraform.workspace, \"-eu\"))", &["dev@dev-eu:"]),
        ("substr(terraform.workspace, length(local.app), -1) == \"-dev\"", &["dev@shop-dev:", "-:"]),
        ("try({ dev = 1 }[terraform.workspace], 0)", &["dev@dev:", "-:"]),
        ("contains([\"a\", \"b\"], terraform.workspace)", &["a@a:", "b@b:", "-:"]),
        ("{ eu = 1 }[terraform.workspace == \"default\" ? \"eu\" : \"eu\"]", &["-:"]),
    ] {
        let main = format!("locals {{\n  app = \"shop\"\n}}\noutput \"a\" {{\n  value = {expression}\n}}\n");
        assert_eq!(environments(&Project::new(&[("main.tf", &main)]), ".", &[]), expected, "{expression}");
    }
}

#[test]
fn a_variable_file_is_used_with_the_workspace_that_it_is_named_after() {
    let files = [("main.tf", SIZE), ("table.tf", TABLE), ("dev.tfvars", "size = 1"), ("prod.tfvars", "size = 2")];
    let project = Project::new(&files);
    assert_eq!(environments(&project, ".", &[]), ["dev@dev: dev.tfvars", "prod@prod: prod.tfvars"]);
    assert_eq!(environments(&project, ".", &["--workspace", "prod"]), ["prod@prod: prod.tfvars"]);
    assert_eq!(environments(&project, ".", &["--workspace", "qa"]), ["-@qa:"]);
    assert_eq!(environments(&project, ".", &["--environment", "dev"]), ["dev@dev: dev.tfvars"]);
    assert_eq!(environments(&project, ".", &["--var-file", "dev.tfvars"]), ["-: dev.tfvars"]);
    assert_eq!(project.run(&["eval", "--environment", "prod", "[var.size, terraform.workspace][0]"]).stdout, "2\n");
    project.write("foreplan.toml", "infer-environments = false\n");
    assert_eq!(environments(&project, ".", &[]), ["-:"]);
}

#[test]
fn terraforms_own_environment_variables_are_read() {
    let files = [("main.tf", SIZE), ("dev.tfvars", "size = 1"), ("prod.tfvars", "size = 2"), (".git/HEAD", "")];
    let project = Project::new(&files);
    let mut command = project.command(&["roots", "--output-format", "json"]);
    command.env("TF_CLI_ARGS_plan", "-lock=false -var-file=prod.tfvars").env("TF_WORKSPACE", "blue");
    assert_eq!(listed(&Run::of(&mut command), "."), ["-@blue: prod.tfvars"]);
    project.write(".envrc", "export TF_CLI_ARGS_plan=\"-var-file=dev.tfvars\"\n");
    assert_eq!(environments(&project, ".", &[]), ["-: dev.tfvars"]);
}

#[test]
fn a_selected_environment_is_not_a_guess_and_must_exist() {
    let project = Project::new(&[("main.tf", SIZE), ("dev.tfvars", "size = 1"), ("prod.tfvars", "size = \"x\"")]);
    assert_eq!(project.findings(&[])[0]["severity"], "warning");
    assert_eq!(project.findings(&["--environment", "prod"])[0]["severity"], "error");
    assert_eq!(project.run(&["check", "--environment", "dev"]).status, 0);
    let unknown = project.run(&["check", "--environment", "prdo"]);
    assert!(unknown.status == 2 && unknown.stderr.contains("no root module has the environment `prdo`"), "{unknown:?}");
}

#[test]
fn one_pattern_defines_all_environments() {
    let settings = "[environments.\"*\"]\nvar-files = [\"in/{environment}/x-{name}.tfvars\"]\n\
        workspace = \"{name}-{environment}\"\nvariables = { owner = \"team-{environment}\" }\n\
        [environments.local]\nroots = [\"db\"]\nvariables = { size = 7, owner = [\"a\"] }\n";
    let project = Project::new(&[("app/main.tf", SIZE), ("db/main.tf", SIZE), ("foreplan.toml", settings)]);
    for file in ["in/blue/x-app.tfvars", "in/green/x-app.tfvars", "in/green/x-db.tfvars"] {
        project.write(file, "size = 1\n");
    }
    let expected = ["blue@app-blue: in/blue/x-app.tfvars", "green@app-green: in/green/x-app.tfvars"];
    assert_eq!(environments(&project, "app", &[]), expected);
    assert_eq!(environments(&project, "db", &[]), ["green@db-green: in/green/x-db.tfvars", "local:"]);
    let value = |name, expression| project.run(&["eval", "--dir", "db", "--environment", name, expression]).stdout;
    assert_eq!([value("green", "var.owner"), value("local", "var.size")], ["\"team-green\"\n", "7\n"]);
}

#[test]
fn get_env_has_the_value_of_the_environment_and_never_that_of_the_process() {
    let unit = "inputs = { owner = get_env(\"ENVIRONMENT\"), size = 1 }\n";
    let files = [("live/staging/main.tf", SIZE), ("live/staging/terragrunt.hcl", unit), (".git/HEAD", "")];
    let project = Project::new(&files);
    let owner = |name: &str| {
        let mut command = project.command(&["eval", "--dir", "live/staging", "--environment", name, "var.owner"]);
        Run::of(command.env("ENVIRONMENT", "private")).stdout
    };
    assert_eq!(owner("staging"), "\"staging\"\n");
    project.write("foreplan.toml", "[environments.qa]\nenv = { ENVIRONMENT = \"qa-{name}\" }\n");
    assert_eq!(owner("qa"), "\"qa-staging\"\n");
}
