terraform {
  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = "6.46.0"
    }
  }
}

variable "fields" {
  type    = list(string)
  default = ["id"]
}

resource "aws_glue_registry" "events" {
  registry_name = "events"
}

resource "aws_glue_schema" "click" {
  schema_name   = "click"
  registry_arn  = aws_glue_registry.events.arn
  data_format   = "AVRO"
  compatibility = "NONE"

  schema_definition = jsonencode({
    type   = "record"
    name   = "click"
    fields = [for name in var.fields : { name = name, type = "string" }]
  })
}

resource "aws_ssm_parameter" "version" {
  name  = "click-version"
  type  = "String"
  value = aws_glue_schema.click.latest_schema_version
}
