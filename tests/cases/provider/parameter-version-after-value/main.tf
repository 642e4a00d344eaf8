terraform {
  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = "3.71.0"
    }
  }
}

variable "level" {
  type    = string
  default = "info"
}

resource "aws_ssm_parameter" "level" {
  name  = "log-level"
  type  = "String"
  value = var.level
}

resource "terraform_data" "reload" {
  triggers_replace = aws_ssm_parameter.level.version
}
