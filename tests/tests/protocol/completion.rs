use foreplan_tests::project::Project;
use serde_json::{Value, json};

use crate::support::{AWS, Editor, project};

const DECLARED: &str = r#"variable "rules" {
  type    = map(object({ port = number, peer = optional(object({ cidr = string })) }))
  default = {}
}
variable "region" {}
locals {
  shape = { wide = 1, deep = { inner = 2 } }
}
resource "aws_vpc" "main" {
  count = 1
}
data "aws_region" "here" {}
module "child" {
  source = "./child"
  zone   = "a"
}
"#;
const CHILD: &str =
    "variable \"zone\" {}\nvariable \"alias\" {\n  default = 1\n}\noutput \"pair\" {\n  value = { left = 1 }\n}\n";

fn workspace() -> Project {
    project(&[AWS, ("declared.tf", DECLARED), ("child/main.tf", CHILD)])
}

pub fn items(editor: &mut Editor, text: &str) -> Vec<Value> {
    let mut items = editor.typed("completion", "main.tf", text)["items"].as_array().cloned().unwrap_or_default();
    items.sort_by_key(|item| item["sortText"].as_str().unwrap().to_owned());
    items
}

pub fn labels(editor: &mut Editor, text: &str) -> Vec<String> {
    items(editor, text).iter().map(|item| item["label"].as_str().unwrap().into()).collect()
}

pub fn inserted(editor: &mut Editor, text: &str, label: &str) -> Value {
    items(editor, text).iter().find(|item| item["label"] == label).expect(label)["textEdit"]["newText"].clone()
}

#[test]
fn block_types_and_resource_types() {
    let project = workspace();
    let mut editor = Editor::start(&project);
    assert_eq!(inserted(&mut editor, "res‸", "resource"), "resource \"$1\" \"$2\" {\n\t$0\n}");
    assert_eq!(inserted(&mut editor, "locals {}\n‸", "output"), "output \"$1\" {\n\tvalue = $2\n}");
    let first = items(&mut editor, "☺ resource \"aws_sqs_q‸").remove(0);
    assert_eq!((&first["label"], &first["detail"]), (&json!("aws_sqs_queue"), &json!("hashicorp/aws 5.100.0")));
    assert_eq!(editor.slice("main.tf", &first["textEdit"]["range"]), "aws_sqs_q");
    assert_eq!(labels(&mut editor, "data \"aws_caller_i‸\" \"a\" {}\n")[0], "aws_caller_identity");
    assert_eq!(labels(&mut editor, "resource \"random_pe‸\"")[0], "random_pet");
    assert_eq!(editor.typed("completion", "main.tf", "resource \"‸")["isIncomplete"], true);
}

#[test]
fn arguments_come_required_first_and_not_twice() {
    let project = workspace();
    let mut editor = Editor::start(&project);
    let all = labels(&mut editor, "resource \"aws_subnet\" \"a\" {\n  cidr_block = 1\n  ‸");
    assert_eq!(all[0], "vpc_id");
    let has = |name: &str| all.iter().any(|label| label == name);
    assert_eq!(["tags", "count", "lifecycle", "cidr_block", "arn"].map(has), [true, true, true, false, false]);

    let versioning = "resource \"aws_s3_bucket_versioning\" \"a\" {\n  bucket = 1\n  ver‸\n}\n";
    assert_eq!(labels(&mut editor, versioning)[0], "versioning_configuration");
    let snippet = inserted(&mut editor, versioning, "versioning_configuration");
    assert_eq!(snippet, "versioning_configuration {\n\tstatus = $1\n}");
    let dynamic =
        versioning.replace("ver‸", "dynamic \"versioning_configuration\" {\n    content {\n      ‸\n    }\n  }");
    assert_eq!(labels(&mut editor, &dynamic), ["status", "mfa_delete"]);
    assert_eq!(labels(&mut editor, &versioning.replace("ver‸", "dynamic \"‸\"")), ["versioning_configuration"]);
    assert_eq!(inserted(&mut editor, &versioning.replace("bucket = 1\n  ver‸", "buc‸ket = 1"), "bucket"), "bucket");
    assert_eq!(labels(&mut editor, "module \"a\" {\n  source = \"./child\"\n  ‸\n}\n")[..2], ["zone", "alias"]);
}

#[test]
fn references_and_their_attributes_in_half_typed_values() {
    let project = workspace();
    let mut editor = Editor::start(&project);
    let cases: &[(&str, &[&str])] = &[
        ("var.‸", &["region", "rules"]),
        ("☺ upper(\"😀${var.r‸", &["region", "rules"]),
        ("{\n    a = [1, local.‸\n", &["shape"]),
        ("true ? local.shape.‸", &["deep", "wide"]),
        ("local.shape.deep.‸", &["inner"]),
        ("aws_vpc.‸", &["main"]),
        ("data.‸", &["aws_region"]),
        ("data.aws_region.‸", &["here"]),
        ("module.child.‸", &["pair"]),
        ("module.child.pair.‸", &["left"]),
        ("each.‸", &["key", "value"]),
        ("each.value.‸", &["peer", "port"]),
        ("var.rules[\"a\"].peer.‸", &["cidr"]),
        ("{ for name, rule in var.rules : name => rule.‸", &["peer", "port"]),
        ("[for rule in var.rules : [for peer in [rule.peer] : peer.‸]]", &["cidr"]),
        ("<<-EOT\n  %{ for rule in var.rules }\n  ${rule.‸}\n  %{ endfor }\n  EOT", &["peer", "port"]),
        ("\"var.‸\"", &[]),
        ("1 # var.‸", &[]),
        ("1.‸", &[]),
    ];
    let around =
        |value: &str| format!("resource \"terraform_data\" \"a\" {{\n  for_each = var.rules\n  input = {value}\n}}\n");
    for (value, expected) in cases {
        assert_eq!(labels(&mut editor, &around(value)), *expected, "{value}");
    }
    for value in ["aws_vpc.main[0].‸", "aws_vpc.main[*].ci‸"] {
        assert!(labels(&mut editor, &around(value)).contains(&"cidr_block".into()), "{value}");
    }
    assert_eq!(labels(&mut editor, &around("[for name, rule in var.rules : ‸"))[..3], ["each", "name", "rule"]);
    assert!(!labels(&mut editor, &around("[[for rule in var.rules : 1], ‸]")).contains(&"rule".into()));
    assert_eq!(inserted(&mut editor, &around("jsone‸"), "jsonencode"), "jsonencode($0)");
    let dynamic =
        "resource \"a\" \"b\" {\n  dynamic \"rule\" {\n    for_each = var.rules\n    content {\n      a = rule.value.‸";
    assert_eq!(labels(&mut editor, dynamic), ["peer", "port"]);
}

#[test]
fn attributes_follow_the_latest_edit() {
    let project = workspace();
    let mut editor = Editor::start(&project);
    editor.hover("declared.tf", "sha‸pe");
    editor.set("declared.tf", &DECLARED.replace("wide", "broad"));
    assert_eq!(labels(&mut editor, "locals {\n  a = local.shape.‸"), ["broad", "deep"]);
}

#[test]
fn a_variable_file_gets_variables_and_a_plain_client_no_snippets() {
    let project = workspace();
    let mut editor = Editor::with(&project, json!({}), Value::Null);
    let first = editor.typed("completion", "env/prod.tfvars", "‸")["items"][0].take();
    assert_eq!((&first["textEdit"]["newText"], &first["insertTextFormat"]), (&json!("region"), &Value::Null));
}

#[test]
fn signature_help_follows_the_argument() {
    let project = workspace();
    let mut editor = Editor::start(&project);
    let mut help = |value: &str| {
        let help = editor.typed("signatureHelp", "main.tf", &format!("locals {{\n  a = ☺ {value}"));
        let signature = &help["signatures"][0];
        let name = signature["label"].as_str()?.split('(').next()?.to_owned();
        assert!(signature["parameters"][help["activeParameter"].as_u64()? as usize]["label"].is_string());
        Some((name, help["activeParameter"].as_u64()?))
    };
    assert_eq!(help("substr(‸"), Some(("substr".into(), 0)));
    assert_eq!(help("substr(\"😀,\", max(1, 2),\n    ‸"), Some(("substr".into(), 2)));
    assert_eq!(help("substr(join(\",\", [1, 2, ‸]))\n}"), Some(("join".into(), 1)));
    assert_eq!(help("format(\"%s\", 1, 2, ‸)\n}"), Some(("format".into(), 1)));
    assert_eq!(help("upper(\"a\")‸\n}"), None);
}

#[test]
fn nothing_is_offered_where_a_value_has_just_ended() {
    let project = workspace();
    let mut editor = Editor::start(&project);
    for value in
        ["\"a\"‸", "\"${var.region}\"‸", "[\"a\"‸]", "{ a = \"b\"‸ }", "upper(\"a\")‸", "1.‸", "merge(local.shape...‸)"]
    {
        assert_eq!(labels(&mut editor, &format!("locals {{\n  a = {value}\n}}\n")), [""; 0], "{value}");
    }
    assert_eq!(labels(&mut editor, "resource \"aws_vpc\"‸"), [""; 0]);
    for block in ["locals {} ‸", "locals {} /* none */ ‸", "locals {\n  a = 1\n} re‸"] {
        assert_eq!(labels(&mut editor, block), [""; 0], "{block}");
    }
    for block in ["locals {}\n‸", "locals {} # none\n‸", "locals {} // none\n‸"] {
        assert!(labels(&mut editor, block).contains(&"resource".into()), "{block}");
    }
    assert!(labels(&mut editor, "locals {\n  a = [for x in ‸]\n}\n").contains(&"var".into()));
}

#[test]
fn the_keys_of_a_secret_are_not_offered() {
    let secrets = "variable \"password\" {\n  default   = \"hunter2\"\n  sensitive = true\n}\n\
                   variable \"login\" {\n  type      = object({ user = string })\n  sensitive = true\n}\n\
                   locals {\n  by = { (var.password) = 1 }\n  list = tolist([local.by])\n  for = { for it in [var.password] : it => 1 }\n}\n";
    let project = project(&[("secrets.tf", secrets)]);
    let mut editor = Editor::start(&project);
    for receiver in ["local.by", "local.list[0]", "local.list[*]", "local.for", "merge(local.by, {})"] {
        assert_eq!(labels(&mut editor, &format!("locals {{\n  a = {receiver}.‸\n}}\n")), [""; 0], "{receiver}");
    }
    assert_eq!(labels(&mut editor, "locals {\n  a = var.login.‸\n}\n"), ["user"]);
}

#[test]
fn an_input_is_documented_with_its_requirements() {
    let child = "variable \"size\" {\n  type = number\n}\nresource \"terraform_data\" \"a\" {\n  count = var.size\n}\n";
    let project = project(&[("child/main.tf", child)]);
    let mut editor = Editor::start(&project);
    let arguments = items(&mut editor, "module \"a\" {\n  source = \"./child\"\n  si‸\n}\n");
    let variables =
        editor.typed("completion", "child/main.tf", &format!("{child}output \"a\" {{\n  value = var.‸\n}}\n"));
    let variable = editor.client.request("completionItem/resolve", variables["items"][0].clone())["result"].take();
    for item in [arguments.iter().find(|item| item["label"] == "size").unwrap(), &variable] {
        let text = item["documentation"]["value"].as_str().unwrap();
        assert!(text.starts_with("**This value must be known at plan time**") && text.contains("main.tf:5"), "{text}");
    }
}

/// The text after an item is accepted.
fn accepted(editor: &mut Editor, text: &str, label: &str) -> String {
    let edit = items(editor, text).iter().find(|item| item["label"] == label).expect(label)["textEdit"].clone();
    editor.apply(&json!({ "changes": { editor.client.uri("main.tf"): [edit] } }));
    editor.text("main.tf").replace('\r', "")
}

#[test]
fn an_item_replaces_the_rest_of_the_name_at_the_cursor() {
    let project = workspace();
    project.write("files/first.txt", "");
    let mut editor = Editor::start(&project);
    let in_subnet = |line: &str| format!("resource \"aws_subnet\" \"a\" {{\n  {line}\n}}\n");
    for (before, label, after) in [
        ("cidr_‸block = 1", "cidr_block", "cidr_block = 1"),
        ("cidr_‸blok = 1", "cidr_block", "cidr_block = 1"),
        ("tags = var.r‸egion.a", "rules", "tags = var.rules.a"),
        ("tags = \"${var.r‸egion}-a\"", "rules", "tags = \"${var.rules}-a\""),
        ("tags = json‸decode(1)", "jsonencode", "tags = jsonencode(1)"),
        ("tags = upp‸var.region", "upper", "tags = upper($0)var.region"),
        ("vpc_id = aws_‸vpc.old[0].id # a", "aws_vpc.main[].id", "vpc_id = aws_vpc.main[$1].id # a"),
        ("tags = file(\"fi‸les/first.txt\")", "files/", "tags = file(\"files/first.txt\")"),
        ("tags = file(\"files/f‸ormer.md\")", "first.txt", "tags = file(\"files/first.txt\")"),
        (
            "private_dns_hostname_type_on_launch = \"‸ip-name\"",
            "resource-name",
            "private_dns_hostname_type_on_launch = \"resource-name\"",
        ),
    ] {
        assert_eq!(accepted(&mut editor, &in_subnet(before), label), in_subnet(after));
    }
    let renamed = accepted(&mut editor, "resource \"aws_sq‸s_queue\" \"a\" {}\n", "aws_sqs_queue_policy");
    assert_eq!(renamed, "resource \"aws_sqs_queue_policy\" \"a\" {}\n");
}

/// In VS Code, Enter accepts a snippet even if it changes nothing. It would otherwise break the line.
#[test]
fn only_inside_quotes_is_a_plain_name_sent_as_a_snippet() {
    let project = workspace();
    let mut editor = Editor::start(&project);
    for (text, is_snippet) in [
        ("resource \"aws_sqs_queue‸\"", true),
        ("provider \"aws‸\"", true),
        ("resource \"aws_vpc\" \"a\" {\n  instance_tenancy = \"default‸\"\n}\n", true),
        ("locals {\n  a = \"${var.region‸}\"\n}\n", true),
        ("locals {\n  a = var.region‸\n}\n", false),
    ] {
        let first = items(&mut editor, text).remove(0);
        assert_eq!(first["textEdit"]["newText"], editor.slice("main.tf", &first["textEdit"]["range"]), "{text}");
        assert_eq!(first["insertTextFormat"] == 2, is_snippet, "{text}");
    }
}

#[test]
fn an_attribute_that_is_written_as_blocks_has_required_members() {
    let project = workspace();
    let mut editor = Editor::start(&project);
    let in_group = |text: &str| format!("resource \"aws_security_group\" \"a\" {{\n  {text}\n}}\n");
    let snippet = inserted(&mut editor, &in_group("ingr‸"), "ingress");
    assert_eq!(snippet, "ingress {\n\tfrom_port = $1\n\tprotocol  = $2\n\tto_port   = $3\n}");
    let inside = items(&mut editor, &in_group("ingress {\n    ‸\n  }"));
    let required = inside.iter().filter(|item| item["detail"].as_str().unwrap().ends_with(", required"));
    assert_eq!(required.map(|item| &item["label"]).collect::<Vec<_>>(), ["from_port", "protocol", "to_port"]);
    editor.set("main.tf", &in_group("ingress {\n    to_port = 1\n    self = true\n  }"));
    assert!(editor.hover("main.tf", "to_‸port").contains("`number`, required"));
    assert!(editor.hover("main.tf", "se‸lf").contains("`bool`, optional"));
}
