//! Writes a workspace of any size: roots that each call every one of some shared modules.

use std::fs;
use std::path::Path;

use anyhow::Context;

/// Findings cost time too, so each module has one for this many resources, and at least one.
const RESOURCES_PER_FAULT: usize = 200;

#[derive(Debug, Clone, Copy, clap::Args)]
pub struct Size {
    #[arg(long, default_value_t = 10)]
    pub roots: usize,
    /// Shared modules, all of which each root calls
    #[arg(long, default_value_t = 10)]
    pub modules: usize,
    /// Resources and data sources in each module
    #[arg(long, default_value_t = 20)]
    pub resources: usize,
}

pub fn write(folder: &Path, size: Size) -> anyhow::Result<()> {
    fs::create_dir(folder).with_context(|| format!("cannot make the new folder {}", folder.display()))?;
    let save = |name: String, text: String| {
        fs::create_dir_all(folder.join(&name))?;
        fs::write(folder.join(name).join("main.tf"), text)
    };
    (0..size.modules).try_for_each(|index| save(format!("modules/m{index}"), module(size.resources)))?;
    Ok((0..size.roots).try_for_each(|index| save(format!("roots/r{index}"), root(index, size.modules)))?)
}

fn root(number: usize, modules: usize) -> String {
    let call = |index: usize| {
        let network =
            if index.is_multiple_of(10) { "aws_vpc.main.id".into() } else { format!("module.m{}.vpc_id", index - 1) };
        format!(
            r#"
module "m{index}" {{
  source = "../../modules/m{index}"
  name   = "${{var.environment}}-{index}"
  vpc_id = {network}
  tags   = {{ Environment = var.environment }}
}}
"#
        )
    };
    let calls: String = (0..modules).map(call).collect();
    format!(
        r#"provider "aws" {{
  region = "eu-west-1"
}}

variable "environment" {{
  default = "r{number}"
}}

resource "aws_vpc" "main" {{
  cidr_block = "10.0.0.0/16"
}}
{calls}"#
    )
}

const INTERFACE: &str = r#"variable "name" {
  type = string
}

variable "vpc_id" {
  type = string
}

variable "tags" {
  type = map(string)
}

output "vpc_id" {
  value = var.vpc_id
}
"#;

/// `@` stands for the number of the group. Each block needs only those before it.
const GROUP: [&str; 5] = [
    r#"
locals {
  tags_@ = merge(var.tags, { Name = "${var.name}-@" })
}

resource "aws_sqs_queue" "q@" {
  name = "${var.name}-@"
  tags = local.tags_@
}
"#,
    r#"
resource "aws_subnet" "s@" {
  for_each   = { for index, zone in ["a", "b"] : zone => index }
  vpc_id     = var.vpc_id
  cidr_block = cidrsubnet("10.0.0.0/16", 8, each.value)
  tags       = local.tags_@
}
"#,
    r#"
resource "aws_security_group" "g@" {
  name   = "${var.name}-@"
  vpc_id = var.vpc_id

  dynamic "ingress" {
    for_each = [80, 443]
    content {
      from_port   = ingress.value
      to_port     = ingress.value
      protocol    = "tcp"
      cidr_blocks = [for subnet in aws_subnet.s@ : subnet.cidr_block]
    }
  }
}
"#,
    r#"
data "aws_iam_policy_document" "d@" {
  statement {
    actions   = ["sqs:SendMessage"]
    resources = [aws_sqs_queue.q@.arn]
  }
}
"#,
    r#"
resource "aws_iam_policy" "p@" {
  name   = "${var.name}-@"
  policy = data.aws_iam_policy_document.d@.json
}
"#,
];

const FAULT: &str = r#"
resource "aws_sns_topic" "t@" {
  for_each = toset([aws_sqs_queue.q@.arn])
}
"#;

fn module(resources: usize) -> String {
    let block = |index: usize| {
        let fault = if index.is_multiple_of(RESOURCES_PER_FAULT) { FAULT } else { "" };
        [GROUP[index % GROUP.len()], fault].concat().replace('@', &(index / GROUP.len()).to_string())
    };
    std::iter::once(INTERFACE.to_owned()).chain((0..resources).map(block)).collect()
}
