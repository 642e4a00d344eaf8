use serde_json::json;

use crate::navigation::{CHILD, FILES, ROOT};
use crate::support::{Editor, assert_has, awkward, project};

#[track_caller]
fn rename(editor: &mut Editor, name: &str, place: &str, new_name: &str) -> Vec<String> {
    let response = editor.at("rename", name, place, json!({ "newName": new_name }));
    assert!(response["error"].is_null(), "{response}");
    editor.apply(&response["result"])
}

fn refusal(editor: &mut Editor, name: &str, place: &str, new_name: &str) -> String {
    editor.at("rename", name, place, json!({ "newName": new_name }))["error"]["message"].as_str().unwrap().into()
}

#[test]
fn the_name_alone_is_offered() {
    let project = project(FILES);
    let mut editor = Editor::start(&project);
    for place in ["☺ v‸ar.size", "\"si‸ze\""] {
        let range = editor.result("prepareRename", "main.tf", place);
        assert_eq!(editor.slice("main.tf", &range), "size");
    }
}

#[test]
fn a_variable_is_renamed_in_variable_files_but_not_where_it_is_shadowed() {
    let project = project(FILES);
    let mut editor = Editor::start(&project);
    assert_eq!(
        rename(&mut editor, "env/prod.tfvars", "si‸ze", "größe"),
        ["a.auto.tfvars.json", "env/prod.tfvars", "main.tf"]
    );
    let expected =
        ROOT.replace("\"size\"", "\"größe\"").replace("☺ var.size", "☺ var.größe").replace("{var.size", "{var.größe");
    assert_eq!(editor.text("main.tf"), awkward(&expected));
    assert_eq!(editor.text("a.auto.tfvars.json"), "{\"größe\": 2}\r\n");
}

#[test]
fn an_input_is_renamed_in_all_callers_which_stay_aligned() {
    let caller = "module \"a\" {\n  source = \"../child\"\n  name   = \"😀\"\n}\n";
    let project = project(&[FILES, &[("other/main.tf", caller)]].concat());
    let mut editor = Editor::start(&project);
    let edited = rename(&mut editor, "child/main.tf", "var.na‸me", "long_name");
    assert_eq!(edited, ["child/main.tf", "json/main.tf.json", "main.tf", "other/main.tf"]);
    assert_eq!(
        editor.text("other/main.tf"),
        awkward("module \"a\" {\n  source    = \"../child\"\n  long_name = \"😀\"\n}\n")
    );
    assert_eq!(editor.text("child/main.tf"), awkward(&CHILD.replace("name", "long_name")));
    edited.iter().for_each(|name| drop(editor.client.diagnostics(name, 0)));
}

#[test]
fn outputs_and_locals_are_renamed_wherever_they_are_read() {
    let project = project(FILES);
    let mut editor = Editor::start(&project);
    rename(&mut editor, "main.tf", "module.one.la‸bel", "title");
    rename(&mut editor, "main.tf", "al‸l    =", "any");
    let expected = ROOT.replace(".label", ".title").replace("var.title", "var.label").replace("all", "any");
    assert_eq!(editor.text("main.tf"), awkward(&expected));
    assert_has(&editor.text("json/main.tf.json"), &["\\n${module.a.title}"]);
}

#[test]
fn a_resource_gets_a_moved_block_that_later_renames_chain_or_reverse() {
    let import = "import {\n  to = module.many[\"a\"].random_pet.pet\n  id = 1\n}\n";
    let project = project(&[FILES, &[("import.tf", import)]].concat());
    let mut editor = Editor::start(&project);
    let child = |name: &str, moves: &[(&str, &str)]| {
        let block = |(from, to): &(&str, &str)| {
            format!("\n\nmoved {{\n  from = random_pet.{from}\n  to   = random_pet.{to}\n}}")
        };
        let renamed = CHILD.replace("\"pet\"", &format!("\"{name}\"")).replace(".pet", &format!(".{name}"));
        awkward(&renamed.replace("# Kept.", &format!("# Kept.{}", moves.iter().map(block).collect::<String>())))
    };
    rename(&mut editor, "child/main.tf", "\"p‸et\"", "dog");
    assert_eq!(editor.text("child/main.tf"), child("dog", &[("pet", "dog")]));
    assert_has(&editor.text("import.tf"), &["module.many[\"a\"].random_pet.dog"]);
    rename(&mut editor, "child/main.tf", "\"d‸og\"", "cat");
    assert_eq!(editor.text("child/main.tf"), child("cat", &[("dog", "cat"), ("pet", "dog")]));
    assert_has(
        &refusal(&mut editor, "child/main.tf", "\"c‸at\"", "pet"),
        &["`moved` block", "`random_pet.pet` was moved or removed"],
    );
    rename(&mut editor, "child/main.tf", "\"c‸at\"", "dog");
    assert_eq!(editor.text("child/main.tf"), child("dog", &[("cat", "dog"), ("pet", "cat")]));
}

#[test]
fn a_module_gets_a_moved_block_and_a_data_source_none() {
    let project = project(&[FILES, &[("data.tf", "data \"a_b\" \"c\" {}\n")]].concat());
    let mut editor = Editor::start(&project);
    rename(&mut editor, "main.tf", "module.o‸ne.label", "sole");
    let moved = "  id     = 1\n}\n\nmoved {\n  from = module.one\n  to   = module.sole\n}\n";
    let expected = ROOT.replace("\"one\"", "\"sole\"").replace(".one", ".sole").replace("  id     = 1\n}\n", moved);
    assert_eq!(editor.text("main.tf"), awkward(&expected));
    rename(&mut editor, "data.tf", "\"‸c\"", "d");
    assert_eq!(editor.text("data.tf"), "data \"a_b\" \"d\" {}\r\n");
}

#[test]
fn what_would_break_is_refused_with_the_reason() {
    let old = "terraform {\n  required_version = \"1.0.11\"\n}\nresource \"random_pet\" \"a\" {}\n";
    let project = project(&[FILES, &[("old/main.tf", old)]].concat());
    let mut editor = Editor::start(&project);
    for (name, reason) in
        [("id", "already declared at main.tf:3"), ("count", "reserved"), ("a b", "letters"), ("", "letters")]
    {
        assert_has(&refusal(&mut editor, "child/main.tf", "var.na‸me", name), &[reason]);
    }
    assert_has(&refusal(&mut editor, "main.tf", "each.k‸ey", "a"), &["Only variables"]);
    assert_has(&refusal(&mut editor, "old/main.tf", "\"‸a\"", "b"), &["Terraform 1.1"]);
    editor.set("child/new.tf", "locals {\n  a = upper(var.name\n}\n");
    assert_has(&refusal(&mut editor, "child/main.tf", "var.na‸me", "a"), &["syntax error at new.tf"]);
}

const TESTED: &str = r#"variable "size" {}
resource "terraform_data" "box" {}
module "child" {
  source = "./child"
}
output "result" {
  value = var.size
}
"#;
const TEST: &str = r#"variables {
  size = 1
}
override_module {
  target  = module.child
  outputs = { inner = 1 }
}
run "setup" {
  module {
    source = "./tests/setup"
  }
  variables {
    other = var.size
  }
  assert {
    condition = output.result == terraform_data.box.id
  }
}
run "main" {
  variables {
    size = run.setup.result
  }
  assert {
    condition = output.result == var.size && terraform_data.box.id != module.child.inner
  }
  expect_failures = [var.size]
}
run "again" {
  variables {
    size = run.main.result
  }
}
"#;

#[test]
fn tests_follow_a_rename_in_the_module_that_each_run_names() {
    let child = "output \"inner\" {\n  value = 1\n}\n";
    let setup = "variable \"other\" {}\nresource \"terraform_data\" \"box\" {}\noutput \"result\" {\n  value = 1\n}\n";
    let name = "tests/a.tftest.hcl";
    let project =
        project(&[("main.tf", TESTED), ("child/main.tf", child), ("tests/setup/main.tf", setup), (name, TEST)]);
    let mut editor = Editor::start(&project);
    rename(&mut editor, "main.tf", "\"si‸ze\"", "span");
    rename(&mut editor, "main.tf", "\"res‸ult\"", "answer");
    rename(&mut editor, "main.tf", "\"b‸ox\"", "tin");
    rename(&mut editor, "child/main.tf", "\"in‸ner\"", "below");
    rename(&mut editor, "tests/setup/main.tf", "\"ot‸her\"", "given");
    let expected = (TEST.replace("size", "span").replace("inner", "below").replace("other", "given"))
        .replace("result == var", "answer == var")
        .replace("main.result", "main.answer")
        .replace("box.id !=", "tin.id !=");
    assert_eq!(editor.text(name), awkward(&expected));
}

#[test]
fn a_variable_file_of_an_environment_follows_unless_another_root_needs_it() {
    let project = project(&[
        ("foreplan.toml", "environments.prod.var-files = ['envs/prod.tfvars']\n"),
        ("envs/prod.tfvars", "size = 1\nzone = 2\n"),
        ("a/main.tf", "variable \"size\" {}\nvariable \"zone\" {}\nmodule \"m\" {\n  source = \"../m\"\n}\n"),
        ("b/main.tf", "variable \"zone\" {}\n"),
        ("m/main.tf", "variable \"size\" {\n  default = 1\n}\n"),
    ]);
    let mut editor = Editor::start(&project);
    assert_eq!(rename(&mut editor, "m/main.tf", "si‸ze", "room"), ["m/main.tf"]);
    assert_eq!(rename(&mut editor, "a/main.tf", "si‸ze", "span"), ["a/main.tf", "envs/prod.tfvars"]);
    assert_has(&refusal(&mut editor, "a/main.tf", "zo‸ne", "area"), &["prod.tfvars:2 also sets `zone`", "../b"]);
}

#[test]
fn a_variable_is_renamed_in_a_backend() {
    let text = "variable \"name\" {}\nterraform {\n  backend \"local\" {\n    path = var.name\n  }\n}\n";
    let project = project(&[("main.tofu", text)]);
    let mut editor = Editor::start(&project);
    rename(&mut editor, "main.tofu", "\"na‸me", "file");
    assert_eq!(editor.text("main.tofu"), awkward(&text.replace("name", "file")));
}

const NAMED: &str = "variable \"name\" {\n  default = \"d\"\n}\nresource \"terraform_data\" \"a\" {\n  triggers_replace = var.name\n}\n";

#[test]
fn a_variable_file_that_no_setting_names_follows_unless_another_root_may_use_it() {
    let files = [("infra/main.tf", NAMED), ("envs/prod.tfvars", "name = \"x\"\n")];
    let alone = project(&files);
    let mut editor = Editor::start(&alone);
    assert_eq!(rename(&mut editor, "infra/main.tf", "\"na‸me\"", "label"), ["envs/prod.tfvars", "infra/main.tf"]);

    let shared = project(&[&files[..], &[("other/main.tf", NAMED)]].concat());
    let reason = refusal(&mut Editor::start(&shared), "infra/main.tf", "\"na‸me\"", "label");
    assert_has(&reason, &["prod.tfvars:1 may also set `name`", "../other", "foreplan.toml"]);
}

#[test]
fn a_variable_does_not_take_a_name_that_a_variable_file_already_sets() {
    let project = project(&[("main.tf", NAMED), ("prod.tfvars", "label = \"x\"\n")]);
    let reason = refusal(&mut Editor::start(&project), "main.tf", "\"na‸me\"", "label");
    assert_has(&reason, &["prod.tfvars", "change a value of `terraform_data.a`"]);
}

#[test]
fn a_required_variable_is_renamed_although_its_value_is_not_known() {
    let project = project(&[("main.tf", &NAMED.replace("  default = \"d\"\n", ""))]);
    assert_eq!(rename(&mut Editor::start(&project), "main.tf", "\"na‸me\"", "label"), ["main.tf"]);
}

#[test]
fn a_variable_that_a_script_sets_is_not_renamed() {
    for script in ["export TF_VAR_name=x\n", "terraform apply -var='name=x'\n"] {
        let project = project(&[("main.tf", NAMED), ("scripts/deploy.sh", script)]);
        let mut editor = Editor::start(&project);
        assert_has(&refusal(&mut editor, "main.tf", "\"na‸me\"", "label"), &["scripts/deploy.sh:1 sets `name`"]);
        project.write("scripts/deploy.sh", script.replace("name", "name_prefix"));
        assert_eq!(rename(&mut editor, "main.tf", "\"na‸me\"", "label"), ["main.tf"]);
    }
}

const OUTPUT: &str = "output \"port\" {\n  value = 1\n}\n";

#[test]
fn an_output_of_a_module_that_is_passed_whole_is_renamed_only_if_nothing_may_read_it() {
    let root = "module \"m\" {\n  source = \"./m\"\n}\nmodule \"n\" {\n  source = \"./n\"\n  x = module.m\n}\n";
    let with_reader = |expression: &str| {
        let reader = format!(
            "variable \"x\" {{}}\nresource \"terraform_data\" \"a\" {{\n  count = 0\n  input = {expression}\n}}\n"
        );
        project(&[("main.tf", root), ("m/main.tf", OUTPUT), ("n/main.tf", &reader)])
    };
    for expression in ["try(var.x.port, 0)", "lookup(var.x, \"port\", 0)", "[for it in [var.x] : it[\"port\"]]"] {
        let reason = refusal(&mut Editor::start(&with_reader(expression)), "m/main.tf", "po‸rt", "number");
        assert_has(&reason, &["main.tf:6 passes all the outputs", "n/main.tf:4 may read `port`"]);
    }
    let unrelated = with_reader("try(var.x.host, 0)");
    assert_eq!(rename(&mut Editor::start(&unrelated), "m/main.tf", "po‸rt", "number"), ["m/main.tf"]);
}

#[test]
fn an_output_is_not_renamed_where_one_access_reads_either_of_two_modules() {
    let root = "module \"a\" {\n  source = \"./a\"\n}\nmodule \"b\" {\n  source = \"./b\"\n}\n\
                locals {\n  chosen = true ? module.a : module.b\n  port   = try(local.chosen.port, 0)\n}\n";
    let project = project(&[("main.tf", root), ("a/main.tf", OUTPUT), ("b/main.tf", OUTPUT)]);
    for file in ["a/main.tf", "b/main.tf"] {
        assert_has(&refusal(&mut Editor::start(&project), file, "po‸rt", "number"), &["main.tf:9 may read `port`"]);
    }
}

#[test]
fn an_output_that_another_root_reads_from_the_state_is_not_renamed() {
    let network = format!("terraform {{\n  backend \"s3\" {{\n    key = \"prod/network\"\n  }}\n}}\n{OUTPUT}");
    let with_key = |key: &str| {
        let reader = format!(
            "variable \"stage\" {{}}\ndata \"terraform_remote_state\" \"it\" {{\n  backend = \"s3\"\n  config  = {{ key = \"{key}\" }}\n}}\n\
             output \"o\" {{\n  value = data.terraform_remote_state.it.outputs.port\n}}\n"
        );
        project(&[("network/main.tf", &network), ("app/main.tf", &reader)])
    };
    let reason = refusal(&mut Editor::start(&with_key("${var.stage}/network")), "network/main.tf", "po‸rt", "number");
    assert_has(&reason, &["../app/main.tf:7 may read `port` from the state"]);
    let other_state = with_key("${var.stage}/database");
    assert_eq!(rename(&mut Editor::start(&other_state), "network/main.tf", "po‸rt", "number"), ["network/main.tf"]);
}

#[test]
fn a_reader_of_another_state_is_recognized_by_any_setting_that_selects_the_state() {
    for (block, backend, setting) in [
        ("backend \"azurerm\"", "azurerm", "storage_account_name"),
        ("backend \"kubernetes\"", "kubernetes", "secret_suffix"),
        ("state_store \"aws_s3\"", "s3", "key"),
    ] {
        let network = format!("terraform {{\n  {block} {{\n    {setting} = \"network\"\n  }}\n}}\n{OUTPUT}");
        let reading = |state: &str| {
            let reader = format!(
                "data \"terraform_remote_state\" \"it\" {{\n  backend = \"{backend}\"\n  config  = {{ {setting} = \"{state}\" }}\n}}\n\
                 output \"o\" {{\n  value = try(data.terraform_remote_state.it.outputs.port, 0)\n}}\n"
            );
            project(&[("network/main.tf", &network), ("app/main.tf", &reader)])
        };
        let reason = refusal(&mut Editor::start(&reading("network")), "network/main.tf", "po‸rt", "number");
        assert_has(&reason, &["../app/main.tf:6 may read `port` from the state"]);
        let renamed = rename(&mut Editor::start(&reading("database")), "network/main.tf", "po‸rt", "number");
        assert_eq!(renamed, ["network/main.tf"], "{block}");
    }
}

#[test]
fn an_output_that_a_terragrunt_dependency_reads_is_not_renamed() {
    let reader = "dependency \"db\" {\n  config_path = \"../db\"\n}\ninputs = {\n  name = try(dependency.db.outputs.port, 0)\n}\n";
    let outputs = format!("{OUTPUT}{}", OUTPUT.replace("port", "host"));
    let project = project(&[
        ("module/main.tf", &outputs),
        ("db/terragrunt.hcl", "terraform {\n  source = \"../module\"\n}\n"),
        ("app/terragrunt.hcl", reader),
        ("app/main.tf", NAMED),
    ]);
    let mut editor = Editor::start(&project);
    assert_has(&refusal(&mut editor, "module/main.tf", "po‸rt", "number"), &["app/terragrunt.hcl:5 may read `port`"]);
    assert_eq!(rename(&mut editor, "module/main.tf", "ho‸st", "address"), ["module/main.tf"]);
}

#[test]
fn a_call_of_an_installed_module_is_renamed() {
    let manifest =
        r#"{"Modules": [{"Key": "m", "Source": "registry.terraform.io/acme/m/aws", "Dir": ".terraform/modules/m"}]}"#;
    let root = "module \"m\" {\n  source = \"acme/m/aws\"\n}\nresource \"terraform_data\" \"a\" {\n  input = module.m.port\n}\n";
    let project = project(&[
        ("main.tf", root),
        (".terraform/modules/modules.json", manifest),
        (".terraform/modules/m/main.tf", OUTPUT),
    ]);
    assert_eq!(rename(&mut Editor::start(&project), "main.tf", "module \"‸m\"", "database"), ["main.tf"]);
}

#[test]
fn a_caller_outside_the_opened_folder_follows() {
    let caller = "module \"m\" {\n  source = \"../m\"\n  name   = \"x\"\n}\n";
    let project = project(&[("m/main.tf", NAMED), ("prod/main.tf", caller), (".git/HEAD", "")]);
    let mut editor = Editor::in_folder(&project, "m", json!({}));
    assert_eq!(rename(&mut editor, "m/main.tf", "\"na‸me\"", "label"), ["m/main.tf", "prod/main.tf"]);
}

#[test]
fn a_resource_that_every_apply_replaces_is_renamed() {
    let project = project(&[("main.tf", "resource \"terraform_data\" \"a\" {\n  triggers_replace = timestamp()\n}\n")]);
    assert_eq!(rename(&mut Editor::start(&project), "main.tf", "\"‸a\"", "b"), ["main.tf"]);
}

#[test]
fn an_output_that_a_computed_name_or_a_template_may_read_is_not_renamed() {
    for value in
        ["try(local.all[local.key], 1)", "lookup(module.m, local.key, 1)", "templatefile(\"t.tpl\", { m = module.m })"]
    {
        let root = format!(
            "module \"m\" {{\n  source = \"./m\"\n}}\nlocals {{\n  key = \"port\"\n  all = module.m\n  it  = {value}\n}}\n"
        );
        let project = project(&[("main.tf", &root), ("m/main.tf", OUTPUT), ("t.tpl", "${try(m.port, 1)}")]);
        assert_has(
            &refusal(&mut Editor::start(&project), "m/main.tf", "po‸rt", "number"),
            &["main.tf:7 may read `port`"],
        );
    }
}

#[test]
fn hidden_folders_and_variable_files_below_an_unrelated_module_follow() {
    let caller = "module \"m\" {\n  source = \"../infra\"\n  name   = \"x\"\n}\n";
    let root = format!("terraform {{\n  backend \"local\" {{}}\n}}\n{NAMED}");
    let project = project(&[
        ("infra/main.tf", &root),
        (".ci/main.tf", caller),
        (".env/dev.tfvars", "name = \"y\"\n"),
        ("variables/common.tf", "variable \"region\" {}\n"),
        ("variables/prod/infra.tfvars", "name = \"z\"\n"),
        (".git/HEAD", ""),
    ]);
    let edited = rename(&mut Editor::start(&project), "infra/main.tf", "\"na‸me\"", "label");
    assert_eq!(edited, [".ci/main.tf", ".env/dev.tfvars", "infra/main.tf", "variables/prod/infra.tfvars"]);
}

#[test]
fn a_variable_that_undetermined_terragrunt_inputs_may_set_is_not_renamed() {
    let unit = "terraform {\n  source = \"../m\"\n}\ninputs = jsondecode(read_tfvars_file(\"${get_env(\"STAGE\")}.tfvars\"))\n";
    let project = project(&[("m/main.tf", NAMED), ("live/terragrunt.hcl", unit)]);
    let reason = refusal(&mut Editor::start(&project), "m/main.tf", "\"na‸me\"", "label");
    assert_has(&reason, &["terragrunt.hcl:4 cannot be determined"]);
}
