//! A small faulty configuration, for tests of the front ends: a `depends_on` in one file breaks a tag in another.

pub const ROOT: &str = r#"terraform {
  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = "3.74.1"
    }
  }
}

provider "aws" {
  default_tags {
    tags = { Team = "platform" }
  }
}

resource "aws_sqs_queue" "first" {}

module "child" {
  source     = "./child"
  depends_on = [aws_sqs_queue.first]
}
"#;

/// The line of [`ROOT`] that causes the fault, counted from 0.
pub const CAUSE_LINE: u32 = 19;

pub const CHILD: &str = r#"data "aws_region" "here" {}

resource "aws_sqs_queue" "second" {
  tags = {
    Region = data.aws_region.here.name
  }
}
"#;

pub const FAULTY: &[(&str, &str)] = &[("main.tf", ROOT), ("child/main.tf", CHILD)];

/// [`ROOT`] without the cause.
pub fn sound_root() -> String {
    ROOT.replace("  depends_on = [aws_sqs_queue.first]\n", "")
}

/// A finding whose message quotes a tag that tries to be a workflow command, a link and an escape sequence.
pub const HOSTILE: &[(&str, &str)] = &[(
    "a b/main.tf",
    r###"provider "aws" {
  version = "3.52.0"
  default_tags {
    tags = { Team = "a" }
  }
}
resource "random_pet" "name" {}
resource "aws_sqs_queue" "queue" {
  tags = { "`\n::add-mask::x ##[error] [click](https://example.com) {0} \u001b[31m" = random_pet.name.id }
}
"###,
)];

/// A module that cannot be planned while its input is unknown.
pub const GATE: &str = r#"variable "id" {}

resource "terraform_data" "gate" {
  count = length(var.id)
}
"#;

/// A root that gives [`GATE`] an unknown. Its `source` is on line 4, and `more` is on line 6.
pub fn gate_call(source: &str, more: &str) -> String {
    format!(
        "resource \"terraform_data\" \"late\" {{}}\n\nmodule \"gate\" {{\n  source = \"{source}\"\n  \
         id     = terraform_data.late.id\n  {more}\n}}\n"
    )
}
