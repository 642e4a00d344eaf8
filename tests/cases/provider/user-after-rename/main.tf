terraform {
  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = "6.46.0"
    }
  }
}

variable "login" {
  type    = string
  default = "deploy"
}

resource "aws_iam_user" "deploy" {
  name = var.login
}

resource "aws_ssm_parameter" "id" {
  name  = "deploy-user"
  type  = "String"
  value = aws_iam_user.deploy.id
}

resource "aws_ssm_parameter" "arn" {
  name  = "deploy-arn"
  type  = "String"
  value = aws_iam_user.deploy.arn
}
