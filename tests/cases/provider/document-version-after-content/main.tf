terraform {
  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = "4.31.0"
    }
  }
}

variable "command" {
  type    = string
  default = "uptime"
}

resource "aws_ssm_document" "check" {
  name          = "check"
  document_type = "Command"

  content = jsonencode({
    schemaVersion = "2.2"
    description   = "Checks a host"
    mainSteps     = [{ action = "aws:runShellScript", name = "check", inputs = { runCommand = [var.command] } }]
  })
}

resource "aws_ssm_parameter" "latest" {
  name  = "check-latest"
  type  = "String"
  value = aws_ssm_document.check.latest_version
}

resource "aws_ssm_parameter" "default" {
  name  = "check-default"
  type  = "String"
  value = aws_ssm_document.check.default_version
}

resource "aws_ssm_parameter" "current" {
  name  = "check-current"
  type  = "String"
  value = aws_ssm_document.check.document_version
}
