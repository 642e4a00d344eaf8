use serde_json::{Value, json};

use crate::support::{Editor, project};

pub const ROOT: &str = r#"variable "size" {}

module "one" {
  source = "./child"
  name   = ☺ var.size
  id     = 1
}

module "many" {
  source   = "./child"
  for_each = toset(["a"])
  name     = each.key
}

locals {
  all    = module.many
  direct = [module.one.label, module.many["a"].label, values(module.many)[*].label]
  looped = ☺ [for size in local.all : size.label]
  other  = [for var in [{ size = 1, label = 2 }] : [var.size, var.label]]
}

resource "terraform_data" "each" {
  for_each = module.many
  input    = "😀${each.value.label}${var.size}"
}
"#;
pub const CHILD: &str = r#"variable "name" {}

variable "id" {
  default = 0
}

resource "random_pet" "pet" {
  prefix = ☺ var.name
} # Kept.

output "label" {
  value      = random_pet.pet.id
  depends_on = [random_pet.pet]
}
"#;
pub const FILES: &[(&str, &str)] = &[
    ("main.tf", ROOT),
    ("child/main.tf", CHILD),
    ("env/prod.tfvars", "size = 1\n"),
    ("a.auto.tfvars.json", "{\"size\": 2}\n"),
    (
        "json/main.tf.json",
        "{\"module\": {\"a\": {\"source\": \"../child\", \"name\": \"😀\"}},\n\"output\": {\"b\": {\"value\": \"\\n${module.a.label}\"}}}",
    ),
];

fn definition(editor: &mut Editor, name: &str, place: &str) -> String {
    let location = editor.result("definition", name, place);
    editor.show(&location)
}

fn references(editor: &mut Editor, name: &str, place: &str) -> Vec<String> {
    editor.result("references", name, place).as_array().unwrap().iter().map(|it| editor.show(it)).collect()
}

#[test]
fn definitions_cross_modules() {
    let project = project(FILES);
    let mut editor = Editor::start(&project);
    for (name, place, expected) in [
        ("main.tf", "☺ v‸ar.size", "main.tf:1:size"),
        ("main.tf", "local.all‸", "main.tf:16:all"),
        ("main.tf", "module.o‸ne.label", "main.tf:3:one"),
        ("main.tf", "module.one.la‸bel", "child/main.tf:11:label"),
        ("main.tf", "na‸me   =", "child/main.tf:1:name"),
        ("main.tf", "\"./ch‸ild", "child/main.tf:1:"),
        ("main.tf", ": si‸ze.label", "main.tf:18:size"),
        ("child/main.tf", "random_‸pet.pet.id", "child/main.tf:7:pet"),
        ("env/prod.tfvars", "si‸ze", "main.tf:1:size"),
    ] {
        assert_eq!(definition(&mut editor, name, place), expected, "{place}");
    }
    assert_eq!(editor.result("definition", "main.tf", "each.k‸ey"), Value::Null);
}

#[test]
fn a_definition_may_be_in_an_installed_module() {
    let manifest = r#"{"Modules": [{"Key": "a", "Source": "acme/a/aws", "Dir": ".terraform/modules/a"}]}"#;
    let main = "module \"a\" {\n  source = \"acme/a/aws\"\n  name = 1\n}\n";
    let project = project(&[
        ("main.tf", main),
        (".terraform/modules/modules.json", manifest),
        (".terraform/modules/a/main.tf", CHILD),
    ]);
    let mut editor = Editor::start(&project);
    assert_eq!(definition(&mut editor, "main.tf", "na‸me"), ".terraform/modules/a/main.tf:1:name");
    let refusal = editor.at("prepareRename", "main.tf", "na‸me", json!({}));
    assert_eq!(refusal["error"]["message"], "This name is declared in a downloaded module, which cannot be edited.");
}

#[test]
fn references_reach_callers_and_variable_files() {
    let project = project(FILES);
    let mut editor = Editor::start(&project);
    let name = [
        "child/main.tf:1:name",
        "child/main.tf:8:name",
        "json/main.tf.json:1:name",
        "main.tf:5:name",
        "main.tf:12:name",
    ];
    assert_eq!(references(&mut editor, "child/main.tf", "var.na‸me"), name);
    let size =
        ["a.auto.tfvars.json:1:size", "env/prod.tfvars:1:size", "main.tf:1:size", "main.tf:5:size", "main.tf:24:size"];
    assert_eq!(references(&mut editor, "main.tf", "\"si‸ze\""), size);
    let in_root = [17, 17, 17, 18, 24].map(|line| format!("main.tf:{line}:label"));
    let label = [&["child/main.tf:11:label".into(), "json/main.tf.json:2:label".into()], &in_root[..]].concat();
    assert_eq!(references(&mut editor, "child/main.tf", "\"la‸bel\""), label);
    let uses = editor.at("references", "main.tf", "\"o‸ne\"", json!({ "context": { "includeDeclaration": false } }));
    assert_eq!(
        uses["result"].as_array().unwrap().iter().map(|it| editor.show(it)).collect::<Vec<_>>(),
        ["main.tf:17:one"]
    );
}

#[test]
fn highlights_distinguish_writes_from_reads_and_respect_shadowing() {
    let project = project(FILES);
    let mut editor = Editor::start(&project);
    let found = editor.result("documentHighlight", "main.tf", "${var.si‸ze}");
    let show = |it: &Value| json!([it["range"]["start"]["line"], editor.slice("main.tf", &it["range"]), it["kind"]]);
    let found: Value = found.as_array().unwrap().iter().map(show).collect();
    assert_eq!(found, json!([[0, "size", 3], [4, "size", 2], [23, "size", 2]]));
}
