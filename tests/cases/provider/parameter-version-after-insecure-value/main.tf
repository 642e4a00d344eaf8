terraform {
  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = "6.46.0"
    }
  }
}

variable "theme" {
  type    = string
  default = "light"
}

resource "aws_ssm_parameter" "theme" {
  name           = "theme"
  type           = "String"
  insecure_value = var.theme
}

resource "terraform_data" "reload" {
  triggers_replace = aws_ssm_parameter.theme.version
}
