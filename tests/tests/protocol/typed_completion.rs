use foreplan_tests::project::Project;

use crate::completion::{inserted, items, labels};
use crate::support::{AWS, Editor, project};

const CHILD: &str = r#"terraform {
  required_providers {
    aws = { source = "hashicorp/aws" }
  }
}
variable "tier" {
  validation {
    condition     = contains(["gold", "tin"], var.tier) && !contains(["lead"], var.tier)
    error_message = "No."
  }
}
variable "rules" {
  type = map(object({ port = number, peers = optional(list(object({ cidr = string, kind = optional(string) })), []) }))
  validation {
    condition     = alltrue([for rule in var.rules : alltrue([for peer in rule.peers : peer.kind == "far/away"])])
    error_message = "No."
  }
}
resource "aws_vpc" "inner" {}
"#;

const DECLARED: &str = r#"provider "aws" {
  alias = "east"
}
variable "amount" { type = number }
variable "zone" { type = string }
variable "shape" { type = object({ wide = bool, deep = optional(number) }) }
resource "aws_subnet" "private" {}
resource "aws_iam_group" "admins" {}
resource "aws_security_group" "web" { count = 2 }
"#;

fn workspace() -> Project {
    project(&[AWS, ("declared.tf", DECLARED), ("child/main.tf", CHILD), ("files/start up.sh", "")])
}

fn call(inputs: &str) -> String {
    format!("module \"child\" {{\n  source = \"./child\"\n  {inputs}\n}}\n")
}

fn instance(body: &str) -> String {
    format!("resource \"aws_instance\" \"a\" {{\n  {body}\n}}\n")
}

#[test]
fn keys_come_from_the_type_at_any_depth() {
    let project = workspace();
    let mut editor = Editor::start(&project);
    assert_eq!(labels(&mut editor, &call("rules = { a = { ‸ } }")), ["port", "peers"]);
    assert_eq!(labels(&mut editor, &call("rules = { a = {\n    ‸\n    port = 1\n  } }")), ["peers"]);
    assert_eq!(labels(&mut editor, &call("rules = merge({}, { for k in [] : k => { peers = [{ cidr = 1, ‸")), ["kind"]);
    assert_eq!(labels(&mut editor, &call("rules = { ‸ }")), [""; 0]);
    assert_eq!(
        editor.typed("completion", "a.tfvars", "shape = {\n  ‸\n}\n")["items"][0]["textEdit"]["newText"],
        "wide = $0"
    );
    let rule = "resource \"aws_security_group\" \"a\" {\n  ingress = [{ ‸ }]\n}\n";
    assert!(labels(&mut editor, rule).contains(&"from_port".into()));
}

#[test]
fn a_key_has_a_hover_and_a_definition() {
    let project = workspace();
    let mut editor = Editor::start(&project);
    let place = editor.typed("definition", "main.tf", &call("rules = { a = { peers = [{ ci‸dr = 1 }] } }"));
    assert_eq!(editor.slice("child/main.tf", &place["range"]), "cidr");
    assert_eq!(editor.hover("main.tf", "pe‸ers"), "`peers`: `list(object), optional`");
}

#[test]
fn allowed_values_come_from_the_provider_and_from_validation() {
    let project = workspace();
    let mut editor = Editor::start(&project);
    assert_eq!(labels(&mut editor, &call("tier = \"‸\"")), ["gold", "tin"]);
    assert_eq!(labels(&mut editor, &call("tier = ‸"))[..2], ["\"gold\"", "\"tin\""]);
    let far = items(&mut editor, &call("rules = { a = { peers = [{ kind = \"far/‸\" }] } }")).remove(0);
    assert_eq!(
        (far["label"].as_str().unwrap(), &*editor.slice("main.tf", &far["textEdit"]["range"])),
        ("far/away", "far/")
    );
    assert_eq!(labels(&mut editor, &instance("tenancy = \"‸\"")), ["dedicated", "default", "host"]);
    assert_eq!(labels(&mut editor, &instance("ami = \"‸\"")), [""; 0]);
}

#[test]
fn usual_values_are_offered_where_the_provider_validates_none() {
    let project = workspace();
    let mut editor = Editor::start(&project);
    let mut offered =
        |kind: &str, name: &str| labels(&mut editor, &format!("resource \"{kind}\" \"a\" {{\n  {name} = \"‸\"\n}}\n"));
    assert_eq!(offered("aws_db_instance", "storage_type"), ["gp2", "gp3", "io1", "io2", "standard"]);
    assert_eq!(offered("aws_dynamodb_table", "billing_mode"), ["PAY_PER_REQUEST", "PROVISIONED"]);
}

#[test]
fn what_fits_by_name_and_type_comes_first() {
    let project = workspace();
    let mut editor = Editor::start(&project);
    for (body, first) in [
        ("subnet_id = ‸", "aws_subnet.private.id"),
        ("subnet_id = aws_subnet.private.‸", "id"),
        ("vpc_security_group_ids = ‸", "aws_security_group.web[*].id"),
        ("availability_zone = ‸", "var.zone"),
        ("ami = var.‸", "zone"),
        ("monitoring = ‸", "false"),
        ("monitoring = true‸", "true"),
        ("lifecycle {\n    prevent_destroy = ‸\n  }", "false"),
    ] {
        assert_eq!(labels(&mut editor, &instance(body))[0], first, "{body}");
    }
}

#[test]
fn the_language_has_its_own_names() {
    let project = workspace();
    let mut editor = Editor::start(&project);
    let addresses = ["aws_iam_group.admins", "aws_security_group.web", "aws_subnet.private"];
    assert_eq!(labels(&mut editor, &instance("depends_on = [‸]")), addresses);
    assert_eq!(labels(&mut editor, "moved {\n  to = ‸\n}\n"), addresses);
    assert_eq!(labels(&mut editor, &call("providers = { aws = ‸ }")), ["aws.east"]);
    assert_eq!(labels(&mut editor, &call("providers = { ‸ }")), ["aws"]);
    assert!(labels(&mut editor, "terraform {\n  backend \"‸\n}\n").contains(&"gcs".into()));
    assert_eq!(
        labels(&mut editor, "terraform {\n  backend \"s3\" {\n    ‸\n  }\n}\n")[..3],
        ["bucket", "key", "region"]
    );
    let requirement = inserted(&mut editor, "terraform {\n  required_providers {\n    ‸\n  }\n}\n", "random");
    assert!(requirement.as_str().unwrap().starts_with("random = {\n\tsource  = \"hashicorp/random\""), "{requirement}");
}

#[test]
fn paths_are_completed() {
    let project = workspace();
    let mut editor = Editor::start(&project);
    assert_eq!(labels(&mut editor, "module \"a\" {\n  source = \"./‸\"\n}\n"), ["child", "files"]);
    assert_eq!(labels(&mut editor, &instance("user_data = file(\"${path.module}/files/‸\")")), ["start up.sh"]);
}

#[test]
fn blocks_and_all_required_arguments_are_one_step() {
    let project = workspace();
    let mut editor = Editor::start(&project);
    assert_eq!(inserted(&mut editor, &call("‸"), "all required arguments"), "rules = $1\ntier  = $2");
    assert!(!labels(&mut editor, &call("tier = 1\n  ‸")).contains(&"all required arguments".into()));
    let table = "resource \"aws_route_table\" \"a\" {\n  ‸\n}\n";
    assert_eq!(inserted(&mut editor, table, "route"), "route {\n\t$0\n}");
}
