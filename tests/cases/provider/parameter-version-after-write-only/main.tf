terraform {
  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = "6.46.0"
    }
  }
}

variable "rotation" {
  type    = number
  default = 1
}

resource "aws_ssm_parameter" "token" {
  name             = "token"
  type             = "SecureString"
  value_wo         = "token-${var.rotation}"
  value_wo_version = var.rotation
}

resource "terraform_data" "restart" {
  triggers_replace = aws_ssm_parameter.token.version
}
