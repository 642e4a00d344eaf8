//! Terragrunt units: their sources, their dependencies, and what cannot be evaluated in them.

use foreplan_tests::project::Project;

use super::{disk, disk_module, edit, expect, reset};

const FILE: &str = "app/terragrunt.hcl";
const MAY_REPLACE: &str = "app: replace? terraform_data.disk";

fn unit(source: &str, rest: &str) -> String {
    format!("terraform {{\n  source = \"{source}\"\n}}\n{rest}\n")
}

fn with_unit(rest: &str, others: &[(&str, &str)]) -> Project {
    let (module, unit) = (disk_module(), unit("../module", rest));
    Project::committed(&[&[("module/main.tf", &*module), (FILE, &*unit)], others].concat())
}

fn reading(dependency: &str) -> String {
    format!(
        "dependency \"it\" {{\n  config_path = \"../{dependency}\"\n}}\ninputs = {{ name = dependency.it.outputs.id }}"
    )
}

#[test]
fn a_unit_whose_source_is_not_downloaded_is_reported_if_it_changes() {
    let text = unit("git::https://example.com/disk.git//a?ref=v1", "# A comment.\ninputs = { name = \"one\" }");
    let project = Project::committed(&[(FILE, &text)]);
    edit(&project, FILE, "A comment", "Another");
    expect(&project, &[], &[]);
    for (old, new) in [("v1", "v2"), ("//a", "//b"), ("one", "two")] {
        project.write(FILE, text.replace(old, new));
        expect(&project, &[], &["app! is not downloaded. Run `foreplan diff --fetch`"]);
    }
}

#[test]
fn a_unit_that_is_deleted_renamed_or_skipped_is_reported() {
    let project = with_unit("inputs = { name = \"a\" }", &[]);
    project.git(&["mv", "app", "web"]);
    expect(&project, &[], &["web: create terraform_data.disk", "app! This unit was deleted or moved"]);
    reset(&project);
    edit(&project, FILE, "inputs", "skip = true\ninputs");
    expect(&project, &[], &["app! skipped in only one of the versions"]);
}

#[test]
fn a_unit_that_leaves_its_stack_is_reported() {
    let member = |name: &str| format!("unit \"{name}\" {{\n  source = \"../app\"\n  path = \"{name}\"\n}}\n");
    let stack = member("a") + &member("b");
    let project = with_unit("inputs = { name = \"a\" }", &[("live/terragrunt.stack.hcl", &stack)]);
    project.write("live/terragrunt.stack.hcl", member("a"));
    expect(&project, &[], &["live/.terragrunt-stack/b! no longer in its stack"]);
}

#[test]
fn another_state_key_is_reported() {
    let root = "remote_state {\n  backend = \"s3\"\n  config = {\n    key = \"${path_relative_to_include()}/a\"\n    encrypt = false\n  }\n}\n";
    let project = with_unit("include {\n  path = find_in_parent_folders(\"root.hcl\")\n}", &[("root.hcl", root)]);
    edit(&project, "root.hcl", "false", "true");
    expect(&project, &[], &[]);
    edit(&project, "root.hcl", "/a", "/b");
    expect(&project, &[], &["app! The backend's `key` changed"]);
}

#[test]
fn an_opaque_input_is_compared_by_how_it_is_made() {
    let rest = "locals {\n  name = \"${get_env(\"STAGE\")}-a\"\n  other = 1\n}\ninputs = { name = local.name }";
    for (old, new, expected) in [
        ("= 1", "= 2", None),
        ("STAGE", "ZONE", Some(MAY_REPLACE)),
        ("-a", "-b", Some("app: replace terraform_data.disk")),
    ] {
        let project = with_unit(rest, &[]);
        edit(&project, FILE, old, new);
        expect(&project, &[], expected.as_slice());
    }
}

#[test]
fn inputs_that_cannot_be_listed_hide_no_edit() {
    let project = with_unit("inputs = merge(jsondecode(run_cmd(\"inputs\")), { other = 1 })", &[]);
    edit(&project, FILE, "= 1", "= 2");
    expect(&project, &[], &[]);
    edit(&project, "module/main.tf", "\"name\" {}", "\"name\" { default = \"b\" }");
    expect(&project, &[], &[MAY_REPLACE]);

    let flags = "extra_arguments \"it\" {\n commands = [\"plan\"]\n required_var_files = [get_env(\"FILE\")]\n}\n}";
    let project = Project::committed(&[
        ("module/main.tf", &disk_module()),
        (FILE, &unit("../module", "inputs = { name = \"a\" }").replacen('}', flags, 1)),
    ]);
    edit(&project, FILE, "\"a\"", "\"b\"");
    expect(&project, &[], &[MAY_REPLACE]);
}

#[test]
fn a_dependency_that_is_repointed_or_changes_far_away_reaches_its_dependents() {
    let module =
        disk_module() + "output \"id\" {\n  value = terraform_data.disk.id\n}\noutput \"other\" {\n  value = 1\n}\n";
    let passing = "variable \"name\" {}\noutput \"id\" {\n  value = var.name\n}\n";
    let first = unit("../module", "inputs = { name = \"a\" }");
    let project = with_unit(&reading("d"), &[("module/main.tf", &module), ("passing/main.tf", passing)]);
    ["a", "spare"].iter().for_each(|name| project.write(&format!("{name}/terragrunt.hcl"), &first));
    for (name, dependency) in [("b", "a"), ("c", "b"), ("d", "c")] {
        project.write(&format!("{name}/terragrunt.hcl"), unit("../passing", &reading(dependency)));
    }
    project.commit();
    edit(&project, "module/main.tf", "value = 1", "value = 2");
    expect(&project, &[], &[]);
    edit(&project, "a/terragrunt.hcl", "\"a\"", "\"b\"");
    expect(&project, &[], &["a: replace terraform_data.disk", MAY_REPLACE]);
    expect(&project, &["HEAD", "app"], &[MAY_REPLACE]);
    for (name, old) in [(FILE, "../d"), ("b/terragrunt.hcl", "../a")] {
        reset(&project);
        edit(&project, name, old, "../spare");
        expect(&project, &[], &[MAY_REPLACE]);
    }
    reset(&project);
    edit(&project, "passing/main.tf", "= var.name", "= upper(var.name)");
    expect(&project, &[], &[MAY_REPLACE]);
}

#[test]
fn an_output_that_no_unit_reads_changes_nothing_in_them() {
    let hook = "before_hook \"it\" {\n commands = [\"plan\"]\n execute = [\"make\"]\n}\n}";
    let module = disk("1\n  count = var.size")
        + "variable \"size\" {}\noutput \"id\" {\n  value = terraform_data.disk[0].id\n}\n";
    let network = unit("../shared", "").replacen('}', hook, 1);
    let project = with_unit(&reading("network"), &[("network/terragrunt.hcl", &network), ("shared/main.tf", &module)]);
    project.write("shared/more.tf", "output \"more\" {\n  value = 1\n}\n");
    expect(&project, &[], &[]);
}

#[test]
fn a_dependency_that_is_not_compared_is_reported_once() {
    let network = unit("git::https://example.com/network.git?ref=v1", "");
    let project = with_unit(&reading("network"), &[("network/terragrunt.hcl", &network)]);
    edit(&project, "network/terragrunt.hcl", "v1", "v2");
    expect(&project, &[], &["network! is not downloaded"]);
    expect(&project, &["HEAD", "app"], &["app! This unit depends on ../network"]);
}

#[test]
fn a_cause_that_several_units_share_is_printed_once() {
    let text = unit("../module", "inputs = { name = sops_decrypt_file(\"../key.yaml\") }");
    let project = with_unit("include {\n  path = \"../root.hcl\"\n}", &[("root.hcl", &text), ("key.yaml", "1")]);
    project.write("web/terragrunt.hcl", project.read(FILE));
    project.commit();
    project.write("key.yaml", "2");
    let printed = project.run(&["diff"]).stdout;
    assert!(printed.starts_with("Not compared in app, web: key.yaml changed"), "{printed}");
    assert!(printed.matches("key.yaml").count() == 1, "{printed}");
}

#[test]
fn a_file_that_a_unit_names_and_cannot_read_is_reported() {
    for (expression, name) in [
        ("yamldecode(sops_decrypt_file(\"secrets.yaml\")).name", "app/secrets.yaml"),
        ("run_cmd(\"../name.sh\")", "name.sh"),
        ("read_terragrunt_config(\"../${get_env(\"STAGE\")}.hcl\").locals.name", "prod.hcl"),
        ("read_terragrunt_config(\"../${get_env(\"STAGE\", \"dev\")}.hcl\").locals.name", "prod.hcl"),
        ("file(find_in_parent_folders(\"${get_env(\"STAGE\")}.hcl\"))", "prod.hcl"),
    ] {
        let text = "locals {\n  name = 1\n}\n";
        let others = [(name, text), ("dev.hcl", text), ("app/README.md", text)];
        let project = with_unit(&format!("inputs = {{ name = {expression} }}"), &others);
        edit(&project, "app/README.md", "1", "2");
        expect(&project, &[], &[]);
        edit(&project, name, "1", "2");
        expect(&project, &[], &[&format!("app! {name} changed")]);
    }
}

#[test]
fn a_comment_in_a_file_that_a_unit_may_read_is_no_edit() {
    let rest = "inputs = jsondecode(read_tfvars_file(\"../${get_env(\"STAGE\")}.tfvars\"))";
    let project = with_unit(rest, &[("prod.tfvars", "name = 1\n")]);
    edit(&project, "prod.tfvars", "name", "# The name.\nname");
    expect(&project, &[], &[]);
    edit(&project, "prod.tfvars", "1", "2");
    expect(&project, &[], &["app! prod.tfvars changed"]);
}

#[test]
fn a_file_that_joins_a_listing_of_a_unit_is_compared() {
    let project = with_unit("inputs = { name = fileset(\"keys\", \"*\") }", &[("app/keys/a", "")]);
    project.write("app/keys/b", "");
    expect(&project, &[], &["app: replace terraform_data.disk"]);
}

#[test]
fn a_file_that_a_unit_reads_is_compared() {
    let rest = "inputs = { name = [file(\"a.txt\"), read_terragrunt_config(\"b.hcl\").locals.name] }";
    for name in ["app/a.txt", "app/b.hcl"] {
        let project = with_unit(rest, &[("app/a.txt", "1"), ("app/b.hcl", "locals {\n  name = 1\n}\n")]);
        edit(&project, name, "1", "2");
        expect(&project, &[], &["app: replace terraform_data.disk"]);
    }
}

#[test]
fn a_unit_in_json_is_compared() {
    let json = r#"{
  "terraform": { "source": "../module" },
  "include": { "root": { "path": "${find_in_parent_folders(\"root.hcl\")}" } },
  "locals": { "name": "one" },
  "inputs": { "name": "${local.name}" }
}"#;
    let project =
        Project::committed(&[("module/main.tf", &disk_module()), ("root.hcl", ""), ("app/terragrunt.hcl.json", json)]);
    edit(&project, "app/terragrunt.hcl.json", "one", "two");
    expect(&project, &[], &["app: replace terraform_data.disk"]);
}

#[test]
fn a_generated_file_that_cannot_be_evaluated_hides_only_itself() {
    for contents in ["run_cmd(\"old\")", "<<EOT\n%{if get_env(\"old\") == \"\"}\nprovider \"aws\" {}\n%{endif}\nEOT"] {
        let generate = format!("generate \"it\" {{\n  path = \"it.tf\"\n  contents = {contents}\n}}\n");
        let project = with_unit(&(generate + "inputs = { name = \"a\" }"), &[]);
        project.write("module/main.tf", "variable \"name\" {}\n");
        expect(&project, &[], &["app: delete terraform_data.disk"]);
        reset(&project);
        edit(&project, FILE, "old", "new");
        expect(&project, &[], &["app! The edit changes the generated file `it.tf`"]);
    }
}

#[test]
fn an_input_is_followed_to_a_variable_that_only_a_generated_file_declares() {
    let generate = "generate \"it\" {\n  path = \"it.tf\"\n  contents = run_cmd(\"variables\")\n}\n";
    let project =
        with_unit(&format!("{generate}inputs = {{ name = \"a\" }}"), &[("module/main.tf", &disk("var.name"))]);
    edit(&project, FILE, "\"a\"", "\"b\"");
    expect(&project, &[], &[MAY_REPLACE]);
}
