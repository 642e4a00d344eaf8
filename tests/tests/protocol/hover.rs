use serde_json::Value;

use crate::support::{AWS, Editor, assert_has, awkward, project};

const ROOT: &str = r#"resource "random_pet" "name" {}
locals {
  late  = random_pet.name.id
  sizes = { small = 1, large = 8 }
  twice = ☺ [for name, size in local.sizes : size * 2 if size > 0]
  sum   = ☺ local.sizes.small + length([local.late])
}
module "early" {
  source = "./child"
  name   = "fixed"
}
module "late" {
  source = "./child"
  name   = local.late
  zones  = { a = 1 }
}
"#;
const CHILD: &str = r#"variable "name" {
  type        = string
  description = "What it is called."
}
variable "zones" {
  type    = map(number)
  default = {}
}
locals {
  zones = merge(var.zones, { z = var.name })
}
resource "terraform_data" "each" {
  for_each = local.zones
  input    = ☺ upper(var.name)
}
"#;
const FILES: &[(&str, &str)] = &[("main.tf", ROOT), ("child/main.tf", CHILD)];

#[test]
fn an_expression_shows_its_value_after_the_latest_edit() {
    let project = project(FILES);
    let mut editor = Editor::start(&project);
    let hover = editor.result("hover", "main.tf", "local.sizes.sm‸all");
    assert_eq!(editor.slice("main.tf", &hover["range"]), "local.sizes.small");
    assert_eq!(hover["contents"]["value"], "```terraform\nlocal.sizes.small = 1\n```");
    assert_has(&editor.hover("main.tf", "s‸um "), &["sum = 2"]);
    assert_has(&editor.hover("main.tf", "len‸gth("), &["length(value: any) number", "```terraform\n1\n```"]);
    assert_has(&editor.hover("main.tf", ": si‸ze *"), &["size = 8", "size = 1"]);
    assert_eq!(editor.result("hover", "main.tf", "\"fi‸xed"), Value::Null);
    editor.set("main.tf", &awkward(&ROOT.replace("small = 1", "small = 5")));
    assert_has(&editor.hover("main.tf", "s‸um "), &["sum = 6"]);
}

#[test]
fn an_unknown_shows_its_trail_for_the_caller_that_has_it() {
    let project = project(FILES);
    let hover = Editor::start(&project).hover("child/main.tf", "upper(var.na‸me)");
    let early = ["`[\"z\"] in module.early`", "var.name = \"fixed\""];
    let late = [
        "`[\"a\"] in module.late`",
        "(known after apply)",
        "`random_pet.name.id`",
        "../main.tf:1",
        "`local.late`",
        "passed to `module.late`",
    ];
    assert_has(&hover, &[&["What it is called."][..], &early, &late, &["`string`, required"]].concat());
}

#[test]
fn an_input_shows_its_contract() {
    let project = project(FILES);
    let mut editor = Editor::start(&project);
    let contract = [
        "The keys of this map must be known at plan time",
        "`for_each` of `terraform_data.each` depends on this input",
        "child/main.tf:13",
    ];
    assert_has(&editor.hover("main.tf", "zo‸nes  ="), &contract);
    // It is only a value of the map.
    assert_has(&editor.hover("main.tf", "na‸me   = \"fixed"), &["Accepts a value that is not known until apply."]);
    editor.set("child/main.tf", &awkward(&CHILD.replace("{ z = var.name }", "{ (var.name) = 1 }")));
    assert_has(&editor.hover("main.tf", "na‸me   = \"fixed"), &["This value must be known at plan time"]);
}

#[test]
fn the_input_of_a_library_is_not_described_as_known() {
    let text = "variable \"size\" {\n  type = number\n}\nresource \"terraform_data\" \"a\" {\n  count = var.size\n}\n";
    let hover = Editor::start(&project(&[("main.tf", text)])).hover("main.tf", "var.si‸ze");
    assert_has(
        &hover,
        &["depends on the inputs that the caller passes", "This value must be known at plan time", "main.tf:5"],
    );
    assert!(!hover.contains("The value is known at plan time"), "{hover}");
}

#[test]
fn a_contract_is_passed_up_through_calls() {
    let outer = "variable \"all\" {\n  type = map(number)\n}\nmodule \"a\" {\n  source = \"./child\"\n  name = 1\n  zones = var.all\n}\n";
    let project = project(&[("main.tf", outer), FILES[1]]);
    assert_has(
        &Editor::start(&project).hover("main.tf", "\"a‸ll\""),
        &["must be known", "`module.a.terraform_data.each`"],
    );
}

#[test]
fn an_argument_shows_its_schema_facts_quirks_and_link() {
    let text = r#"resource "aws_s3_object" "a" {
  ☺ bucket = "b"
  content  = "c"
}
resource "random_pet" "a" {
  prefix = "p"
}
resource "terraform_data" "a" {
  input = 1
}
"#;
    let project = project(&[AWS, ("main.tf", text)]);
    let mut editor = Editor::start(&project);
    let link = "(https://registry.terraform.io/providers/hashicorp/aws/5.100.0/docs/resources/s3_object)";
    assert_has(&editor.hover("main.tf", "buc‸ket"), &["`string`, required", link]);
    assert_has(
        &editor.hover("main.tf", "con‸tent"),
        &["**Known provider problem**", "keeps the old value of `etag`", "Avoid using `etag`", "optional"],
    );
    assert_has(&editor.hover("main.tf", "aws_s3‸_object"), &["aws 5.100.0", link]);
    assert_has(&editor.hover("main.tf", "pre‸fix"), &["**Forces replacement**"]);
    assert_has(&editor.hover("main.tf", "in‸put"), &["Does not force replacement"]);
}

#[test]
fn a_deferred_data_source_says_why() {
    let text =
        "resource \"aws_sqs_queue\" \"a\" {}\ndata \"aws_region\" \"here\" {\n  depends_on = [aws_sqs_queue.a]\n}\n";
    let project = project(&[AWS, ("main.tf", text)]);
    assert_has(
        &Editor::start(&project).hover("main.tf", "\"he‸re"),
        &["Read during apply", "`depends_on`", "main.tf:3"],
    );
}

#[test]
fn a_sensitive_value_is_shown_nowhere() {
    let text = r#"variable "secret" {
  sensitive = true
}
variable "secrets" {
  type      = map(string)
  sensitive = true
}
variable "login" {
  type      = object({ password = optional(string, "hunter2") })
  default   = {}
  sensitive = true
}
locals {
  login  = var.login.password
  joined = "a${var.secret}"
  nested = { inner = [var.secret] }
  keyed  = { (var.secret) = 1 }
  looped = [for key, value in var.secrets : [key, upper(value)]]
  failed = [tonumber(var.secret), var.secrets.none, local.nested[var.secret]]
}
resource "terraform_data" "a" {
  for_each = var.secrets
  input    = [each.key, each.value, count.none]
  dynamic "b" {
    for_each = var.secrets
    content {
      c = [b.key, b.value]
    }
  }
}
"#;
    let values = "secret = \"hunter2\"\nsecrets = { hunter2a = \"hunter2b\", hunter2c = \"hunter2d\" }\n";
    let project = project(&[("main.tf", text), ("terraform.tfvars", values)]);
    let mut editor = Editor::start(&project);
    assert_has(&editor.hover("main.tf", "joi‸ned"), &["joined = (sensitive value)"]);
    for (name, text) in [("main.tf", text), ("terraform.tfvars", values)] {
        for at in 0..text.len() {
            let hover = editor.hover(name, &format!("{}‸", &text[..at]));
            assert!(!hover.to_lowercase().contains("hunter2"), "{hover}");
        }
    }
}

#[test]
fn a_value_from_the_environment_is_hidden_if_it_feeds_a_secret() {
    let text = r#"variable "a" {}
variable "b" {}
variable "c" {}
variable "plain" {}
locals {
  derived = { text = base64encode(var.a), upper = upper(var.a), note = var.plain }
}
resource "aws_db_instance" "main" {
  password = local.derived.text
  tags     = { A = var.a, B = var.b, C = var.c }
}
resource "acme_thing" "main" {
  blob = var.b
}
module "child" {
  source = "./child"
  given  = var.c
}
"#;
    let child = "variable \"given\" {}\nprovider \"aws\" {\n  secret_key = var.given\n}\n";
    let project = project(&[("main.tf", text), ("child/main.tf", child)]);
    let variables = [("TF_VAR_a", "hunter2"), ("TF_VAR_b", "hunter2"), ("TF_VAR_c", "hunter2"), ("TF_VAR_plain", "hi")];
    let mut editor = Editor::in_environment(&project, &variables);
    assert_has(&editor.hover("main.tf", "deri‸ved"), &["note  = \"hi\"", "text  = (sensitive value)"]);
    for (name, text) in [("main.tf", text), ("child/main.tf", child)] {
        for at in 0..text.len() {
            let hover = editor.hover(name, &format!("{}‸", &text[..at]));
            assert!(!hover.to_lowercase().contains("hunter2"), "{hover}");
        }
    }
}

#[test]
fn a_terragrunt_local_is_hidden_if_it_feeds_a_secret() {
    let unit = r#"locals {
  text    = trimspace(file("text.txt"))
  address = "host/${local.text}"
  note    = upper("hi")
}
inputs = { given = local.text, address = local.address }
"#;
    let module = "variable \"given\" {\n  sensitive = true\n}\nvariable \"address\" {}\n";
    let project = project(&[("terragrunt.hcl", unit), ("main.tf", module), ("text.txt", "hunter2\n")]);
    let mut editor = Editor::start(&project);
    assert_has(&editor.hover("terragrunt.hcl", "no‸te"), &["local.note = \"HI\""]);
    for at in 0..unit.len() {
        let hover = editor.hover("terragrunt.hcl", &format!("{}‸", &unit[..at]));
        assert!(!hover.contains("hunter2"), "{hover}");
    }
}

#[test]
fn text_from_the_files_stays_text() {
    let text = r#"variable "a" {
  description = "![x](https://a.test/x) <b>bold</b> `kept` `[y](z)"
  default     = "\n``` [x](y)"
}
"#;
    let project = project(&[("main.tf", text)]);
    let expected = [
        r"!\[x\](https\://a.test/x) \<b\>bold\</b\> `kept` `[y](z)`",
        "````terraform\nvar.a = \"\\n``` [x](y)\"\n````",
    ];
    assert_has(&Editor::start(&project).hover("main.tf", "\"‸a\""), &expected);
}

#[test]
fn a_block_with_no_instance_still_has_values() {
    let text = "locals {\n  a = 1\n}\nresource \"terraform_data\" \"a\" {\n  count = 0\n  input = local.a\n}\n";
    let project = project(&[("main.tf", text)]);
    assert_has(&Editor::start(&project).hover("main.tf", "local.‸a"), &["local.a = 1", "no instance"]);
}

#[test]
fn a_hover_shows_the_description_then_the_value_and_the_type_last() {
    let root =
        "locals {\n  sizing = { nodes = 2 }\n}\nmodule \"a\" {\n  source = \"./child\"\n  pool = local.sizing\n}\n";
    let child = r#"variable "pool" {
  type = object({
    nodes = number
  })
  description = "The node pool."
}
resource "terraform_data" "node" {
  count = var.pool.nodes
  input = [var.pool]
}
"#;
    let project = project(&[("main.tf", root), ("child/main.tf", child)]);
    let mut editor = Editor::start(&project);
    for (name, place) in [("main.tf", "po‸ol ="), ("child/main.tf", "\"po‸ol\""), ("child/main.tf", "[var.po‸ol]")]
    {
        let hover = editor.hover(name, place);
        assert!(hover.starts_with("The node pool."), "{hover}");
        assert_has(&hover, &["nodes = 2", "must be known at plan time", "because `count` of", "nodes = number"]);
    }
}

#[test]
fn an_argument_shows_its_value_before_its_behaviour_type_and_link() {
    let project = project(&[("main.tf", "resource \"random_pet\" \"a\" {\n  prefix = upper(\"p\")\n}\n")]);
    let hover = Editor::start(&project).hover("main.tf", "pre‸fix");
    assert_has(&hover, &["prefix = \"P\"", "**Forces replacement**", "`string`", "Provider documentation"]);
}
