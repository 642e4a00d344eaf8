terraform {
  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = "5.44.0"
    }
  }
}

variable "release" {
  type    = string
  default = "1.0"
}

resource "aws_batch_job_definition" "report" {
  name = "report"
  type = "container"

  container_properties = jsonencode({
    image   = "report:${var.release}"
    command = ["report"]
    vcpus   = 1
    memory  = 512
  })
}

resource "aws_ssm_parameter" "arn" {
  name  = "report-arn"
  type  = "String"
  value = aws_batch_job_definition.report.arn
}

resource "aws_ssm_parameter" "revision" {
  name  = "report-revision"
  type  = "String"
  value = aws_batch_job_definition.report.revision
}
