terraform {
  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = "5.100.0"
    }
  }
}

variable "purpose" {
  type    = string
  default = "Banner"
}

resource "aws_ssm_parameter" "banner" {
  name        = "banner"
  description = var.purpose
  type        = "String"
  value       = "Welcome"
}

resource "terraform_data" "reload" {
  triggers_replace = aws_ssm_parameter.banner.version
}
