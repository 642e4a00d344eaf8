terraform {
  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = "6.46.0"
    }
  }
}

variable "team" {
  type    = string
  default = "ops"
}

resource "aws_iam_group" "ops" {
  name = var.team
}

resource "aws_ssm_parameter" "id" {
  name  = "ops-group"
  type  = "String"
  value = aws_iam_group.ops.id
}
