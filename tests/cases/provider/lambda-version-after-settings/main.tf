terraform {
  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = "3.4.0"
    }
  }
}

variable "level" {
  type    = string
  default = "info"
}

resource "aws_iam_role" "greeter" {
  name = "greeter"

  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sts:AssumeRole"
      Principal = { Service = "lambda.amazonaws.com" }
    }]
  })
}

data "archive_file" "greeter" {
  type        = "zip"
  output_path = "${path.module}/greeter.zip"

  source {
    filename = "app.py"
    content  = "def run(event, context): return 1"
  }
}

resource "aws_lambda_function" "greeter" {
  function_name = "greeter"
  role          = aws_iam_role.greeter.arn
  runtime       = "python3.8"
  handler       = "app.run"
  filename      = data.archive_file.greeter.output_path
  publish       = true

  environment {
    variables = { LEVEL = var.level }
  }
}

resource "aws_ssm_parameter" "version" {
  name  = "greeter-version"
  type  = "String"
  value = aws_lambda_function.greeter.version
}

resource "aws_ssm_parameter" "arn" {
  name  = "greeter-arn"
  type  = "String"
  value = aws_lambda_function.greeter.qualified_arn
}
