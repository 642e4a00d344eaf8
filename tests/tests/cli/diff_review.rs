//! What `foreplan diff` shows a reviewer, and `check --since`.

use foreplan_tests::project::Project;

fn provider(name: &str, version: &str) -> String {
    format!("terraform {{\n  required_providers {{\n    {name} = {{ version = \"{version}\" }}\n  }}\n}}\n")
}

fn edited(before: &str, after: &str) -> Project {
    let project = Project::committed(&[("versions.tf", &provider("aws", "6.46.0")), ("main.tf", before)]);
    project.write("main.tf", after);
    project
}

fn markdown(project: &Project) -> String {
    project.run(&["diff", "--output-format", "markdown"]).stdout
}

const POLICY: &str = r#"variable "bucket" {
  type = string
}
resource "aws_iam_policy" "a" {
  policy = jsonencode({
    Statement = [
      { Sid = "Read", Effect = "Allow", Action = "s3:GetObject", Resource = "arn:aws:s3:::${var.bucket}/*" },
      { Sid = "Log", Effect = "Allow", Action = ["logs:PutLogEvents", "logs:CreateLogStream"], Resource = "*" },
    ]
  })
}
"#;

#[test]
fn only_the_parts_that_differ_are_shown() {
    let before = format!(
        r#"{POLICY}resource "aws_security_group" "a" {{
  description = "{} old"
  tags        = {{ a = "1" }}
  # more
}}
resource "aws_instance" "a" {{
  ami           = "ami-1"
  instance_type = "t3.small"
  user_data     = "set -e\napt-get update\napt-get install nginx\n"
}}
"#,
        "word ".repeat(30)
    );
    let ingress = "ingress {\n    from_port = 443\n    to_port = 443\n    protocol = \"tcp\"\n  }";
    let after = (before.replace("\"s3:GetObject\"", "[\"s3:GetObject\", \"s3:PutObject\"]").replace(" old", " new"))
        .replace("{ a = \"1\" }", "{ b = \"2\" }")
        .replace("# more", ingress)
        .replace("nginx", "caddy");
    insta::assert_snapshot!("diff_parts", markdown(&edited(&before, &after)));
}

#[test]
fn another_spelling_of_a_policy_is_no_change() {
    let after = (POLICY.replace("\"s3:GetObject\"", "[\"s3:GetObject\"]"))
        .replace(r#""logs:PutLogEvents", "logs:CreateLogStream""#, r#""logs:CreateLogStream", "logs:PutLogEvents""#);
    assert_eq!(markdown(&edited(POLICY, &after)), "**Foreplan:** Compared 1 plan: no resources change.\n");
}

#[test]
fn the_parts_of_a_document_or_a_block_reveal_no_secret() {
    let before = r#"variable "word" {
  type      = string
  sensitive = true
}
resource "aws_ecs_task_definition" "a" {
  family = "a"
  container_definitions = jsonencode([{
    name = "app", image = data.aws_ssm_parameter.image.insecure_value
    environment = [{ name = "DB_PASSWORD", value = "hunter-one" }]
  }])
}
data "aws_ssm_parameter" "image" {
  name = "image"
}
resource "aws_mq_broker" "a" {
  broker_name = "a"
  # more
}
"#;
    let user = "user {\n    username = \"admin\"\n    password = \"hunter-three-four\"\n  }";
    let shown = markdown(&edited(before, &before.replace("-one", "-two").replace("# more", user)));
    assert!(
        shown.contains("container_definitions") && shown.contains("+ user") && !shown.contains("hunter"),
        "{shown}"
    );
}

#[test]
fn equal_changes_are_grouped_and_each_points_at_its_own_line() {
    let before = r#"locals {
  owner = "shop"
  days = {
    audit = {
      keep = 30
    }
    debug = {
      keep = 7
    }
    trace = {
      keep = 7
    }
  }
}
resource "aws_cloudwatch_log_group" "a" {
  for_each          = local.days
  retention_in_days = each.value.keep
}
resource "aws_sqs_queue" "a" {
  count = 3
  tags  = { owner = local.owner }
}
resource "aws_sns_topic" "a" {
  tags = { owner = local.owner }
}
resource "acme_widget" "a" {
  size = 1
}
"#;
    let after = before.replace("shop", "bank").replace("= 30", "= 60").replace("size = 1", "size = 2");
    let after = after.replace("trace = {\n      keep = 7", "trace = {\n      keep = 30");
    insta::assert_snapshot!("diff_groups", markdown(&edited(before, &after)));
}

#[test]
fn a_comment_fits_and_says_what_it_leaves_out() {
    let resources = |value: &str| -> String {
        let resource =
            |index| format!("resource \"terraform_data\" \"a{index}\" {{\n  triggers_replace = \"{value}\"\n}}\n");
        (0..900).map(resource).collect()
    };
    let shown = markdown(&edited(&resources("a"), &(resources("b") + "resource \"terraform_data\" \"last\" {}\n")));
    assert!(shown.len() < 61_000 && shown.contains("more did not fit here") && shown.contains("terraform_data.last"));
}

#[test]
fn only_the_findings_that_an_edit_introduces_are_reported() {
    let bucket = |name: &str| format!("resource \"aws_s3_bucket\" \"{name}\" {{\n  bucket = \"{name}_logs\"\n}}\n");
    let project = edited(&bucket("old"), &format!("\n\n{}", bucket("old")));
    let run = project.run(&["check", "--since", "HEAD"]);
    assert!(run.status == 0 && run.stderr.contains("1 finding that the earlier revision has too"), "{run:?}");

    project.write("main.tf", bucket("new") + &bucket("old"));
    let run = project.run(&["check", "--since", "HEAD"]);
    for shown in [&run.stdout, &markdown(&project)] {
        assert!(shown.contains("`new_logs`") && !shown.contains("`old_logs`"), "{shown}");
    }
    assert_eq!([run.status, project.run(&["check", "--since", "nowhere"]).status], [1, 2]);
}

#[test]
fn a_provider_upgrade_lists_changed_defaults_and_rejected_arguments() {
    let resources = r#"resource "azurerm_public_ip" "a" {
  name                = "a"
  location            = "westeurope"
  resource_group_name = "a"
  allocation_method   = "Static"
}
resource "azurerm_network_interface" "a" {
  name                 = "a"
  location             = "westeurope"
  resource_group_name  = "a"
  enable_ip_forwarding = true
  ip_configuration {
    name                          = "a"
    private_ip_address_allocation = "Dynamic"
  }
}
"#;
    let project = Project::committed(&[("versions.tf", &provider("azurerm", "3.62.1")), ("main.tf", resources)]);
    project.write("versions.tf", provider("azurerm", "4.74.0"));
    insta::assert_snapshot!("diff_upgrade", markdown(&project));
}

#[test]
fn a_provider_upgrade_names_the_faults_that_it_ends() {
    let resources = r#"provider "aws" {
  default_tags {
    tags = { team = "a" }
  }
}
resource "aws_vpc" "a" {
  cidr_block = "10.0.0.0/16"
}
resource "aws_sqs_queue" "a" {
  tags = { vpc = aws_vpc.a.id }
}
"#;
    let project = Project::committed(&[("versions.tf", &provider("aws", "4.67.0")), ("main.tf", resources)]);
    project.write("versions.tf", provider("aws", "6.46.0"));
    let text = markdown(&project);
    assert!(text.contains("no longer occurs: ") && text.contains("`aws_sqs_queue.a`"), "{text}");
    project.write("versions.tf", provider("aws", "4.58.0"));
    assert!(!markdown(&project).contains("no longer occurs"));
}

#[test]
fn a_rename_with_other_changes_is_moved_only_on_evidence() {
    let queue = |label: &str, rest: &str| format!("resource \"aws_sqs_queue\" \"{label}\" {{\n  {rest}\n}}\n");
    let key =
        |label: &str, text: &str| format!("resource \"aws_kms_key\" \"{label}\" {{\n  description = \"{text}\"\n}}\n");
    let output = |label: &str| format!("output \"key\" {{\n  value = aws_kms_key.{label}.arn\n}}\n");
    let call = |label: &str, source: &str| format!("module \"{label}\" {{\n  source = \"acme/{source}/aws\"\n}}\n");
    let logging = |label: &str, bucket: &str, prefix: &str| {
        format!(
            "resource \"aws_s3_bucket_logging\" \"{label}\" {{\n  bucket = \"{bucket}\"\n  target_bucket = \"logs\"\n  \
             target_prefix = \"{prefix}\"\n}}\n"
        )
    };
    let elsewhere = |setting: &str| {
        format!("provider \"aws\" {{\n  alias = \"other\"\n  {setting}\n}}\n")
            + &queue("b", "name = \"jobs\"\n  provider = aws.other")
    };
    for (before, after, is_moved) in [
        (logging("a", "site", "old/"), logging("b", "site", "new/"), true),
        (logging("a", "site", "old/"), logging("b", "assets", "old/"), false),
        (queue("a", "name = \"jobs\""), elsewhere("max_retries = 3"), true),
        (queue("a", "name = \"jobs\""), elsewhere("region = \"eu-west-1\""), false),
        (queue("a", "name = \"jobs\""), elsewhere("profile = \"audit\""), false),
        (queue("a", "name = \"jobs\""), queue("b", "name = \"jobs\"\n  tags = { a = 1 }"), true),
        (queue("a", "name = \"jobs\""), queue("b", "name = \"mail\""), false),
        (key("a", "disks"), key("b", "backups"), false),
        (key("a", "disks") + &output("a"), key("b", "volumes") + &output("b"), true),
        (call("a", "network"), call("b", "network"), true),
        (call("a", "network"), call("b", "database"), false),
    ] {
        let project = edited(&before, &after);
        project.run(&["diff", "--fix"]);
        assert_eq!(project.read("main.tf").contains("moved {"), is_moved, "{after}");
    }
}

#[test]
fn an_input_is_renamed_by_where_its_value_flows() {
    let module = |first: &str, second: &str| {
        format!(
            "variable \"{first}\" {{}}\nvariable \"{second}\" {{ default = 1 }}\n\
             resource \"terraform_data\" \"a\" {{\n  input = var.{first}\n  triggers_replace = var.{second}\n}}\n"
        )
    };
    let call = "module \"m\" {\n  source       = \"./m\"\n  cluster_name = \"a\"\n}\n";
    let project = Project::committed(&[("main.tf", call), ("m/main.tf", &module("cluster_name", "size"))]);
    project.write("m/main.tf", module("title", "cluster_names"));
    assert!(markdown(&project).contains("The module now reads `title` in its place."));
    let run = project.run(&["diff", "--fix"]);
    assert_eq!(run.stdout, "Compared 1 plan: no resources change.\n");
    assert_eq!(project.read("main.tf"), "module \"m\" {\n  source = \"./m\"\n  title  = \"a\"\n}\n");
}

#[test]
fn another_provider_version_can_be_tried_and_its_renames_fixed() {
    let database = "resource \"aws_db_instance\" \"a\" {\n  instance_class = \"db.t3.micro\"\n  name           = \"shop\"\n}\n\
                    output \"a\" {\n  value = aws_db_instance.a.name\n}\n";
    let project = Project::new(&[("versions.tf", &provider("aws", "4.67.0")), ("main.tf", database)]);
    let status = |arguments: &[&str]| project.run(&[&["check"], arguments].concat()).status;
    assert_eq!([status(&[]), status(&["--provider-version", "aws=5"])], [0, 1]);
    assert_eq!(["aws", "aws=99", "aws=x"].map(|it| status(&["--provider-version", it])), [2; 3]);
    assert_eq!(status(&["--provider-version", "aws=5", "--fix", "--unsafe-fixes"]), 0);
    assert_eq!(project.read("main.tf"), database.replace("name      ", "db_name   ").replace("a.name", "a.db_name"));
}

#[test]
fn nested_blocks_that_became_arguments_are_converted() {
    let settings = "provider \"helm\" {\n  kubernetes {\n    exec {\n      api_version = \"v1\"\n      command     = \"aws\"\n    }\n  }\n}\n\
                    resource \"helm_release\" \"a\" {\n  name  = \"a\"\n  chart = \"a\"\n}\n";
    let project = Project::new(&[("versions.tf", &provider("helm", "3.1.2")), ("main.tf", settings)]);
    assert_eq!(project.run(&["check", "--fix", "--unsafe-fixes"]).status, 0);
    assert_eq!(
        project.read("main.tf"),
        settings.replace("kubernetes {", "kubernetes = {").replace("exec {", "exec = {")
    );
}

#[test]
fn an_edit_that_a_unit_overwrites_is_not_taken_for_no_change() {
    let unit = r#"terraform {
  source = "../m"
}
generate "main" {
  path      = "main.tf"
  if_exists = "overwrite"
  contents  = get_env("STAGE", "dev") == "dev" ? "locals {}" : file("../m/main.tf")
}
"#;
    let project =
        Project::committed(&[("live/terragrunt.hcl", unit), ("m/main.tf", "resource \"terraform_data\" \"a\" {}\n")]);
    project.write("m/main.tf", "# Nothing is left.\n");
    let run = project.run(&["diff", "--fail-on", "destroy"]);
    assert!(run.status == 1 && run.stdout.contains("generates a file of that name"), "{run:?}");
}

#[test]
fn the_blocks_of_a_set_are_compared_by_name() {
    let group = |parameters: &[(&str, u8)]| {
        let block =
            |(name, value): &(&str, u8)| format!("  parameter {{\n    name  = \"{name}\"\n    value = {value}\n  }}\n");
        let blocks: String = parameters.iter().map(block).collect();
        format!("resource \"aws_db_parameter_group\" \"a\" {{\n  family = \"mysql8.0\"\n{blocks}}}\n")
    };
    let shown = markdown(&edited(&group(&[("a", 1), ("b", 2)]), &group(&[("b", 3), ("a", 4)])));
    assert!(shown.contains(r#""2" -> "3""#) && shown.contains(r#""1" -> "4""#), "{shown}");
}

#[test]
fn dynamic_blocks_and_arguments_with_other_values_are_converted() {
    let resources = r#"resource "helm_release" "a" {
  name  = "a"
  chart = "a"
  set {
    name  = "replicas"
    value = 2
  }
  dynamic "set" {
    for_each = toset(["debug"])
    content {
      name  = set.key
      value = "${set.value}!"
    }
  }
}
resource "aws_eip" "a" {
  vpc = true
}
"#;
    let project = Project::new(&[("main.tf", resources)]);
    let versions = ["--provider-version", "helm=3", "--provider-version", "aws=6"];
    assert_eq!(project.run(&[&["check", "--fix", "--unsafe-fixes"], &versions[..]].concat()).status, 0);
    insta::assert_snapshot!("upgraded", project.read("main.tf"));
}
