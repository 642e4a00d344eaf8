terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = "6.46.0" }
  }
}

provider "aws" {
  region                      = "us-east-1"
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_requesting_account_id  = true
}

variable "zones" {
  type    = list(string)
  default = ["us-east-1a", "us-east-1b"]
}

variable "ports" {
  type    = set(number)
  default = [80, 443]
}

locals {
  name   = "shop"
  common = { Team = "platform" }
}

resource "aws_vpc" "main" {
  cidr_block           = "10.0.0.0/16"
  instance_tenancy     = "default"
  enable_dns_hostnames = true
  tags                 = merge(local.common, { Name = local.name })
}

resource "aws_subnet" "private" {
  count             = length(var.zones)
  vpc_id            = aws_vpc.main.id
  availability_zone = var.zones[count.index]
  cidr_block        = cidrsubnet(aws_vpc.main.cidr_block, 8, count.index)
}

resource "aws_security_group" "web" {
  name_prefix = "${local.name}-"
  vpc_id      = aws_vpc.main.id

  dynamic "ingress" {
    for_each = var.ports

    content {
      from_port   = ingress.value
      to_port     = ingress.value
      protocol    = "tcp"
      cidr_blocks = ["198.51.100.0/24"]
    }
  }
}

resource "aws_lb_target_group" "web" {
  name        = "${local.name}-web"
  port        = 80
  protocol    = "HTTP"
  target_type = "ip"
  vpc_id      = aws_vpc.main.id

  health_check {
    path              = "/health"
    interval          = 30
    healthy_threshold = 3
  }
}

resource "aws_sqs_queue" "orders" {
  name                      = "${local.name}-orders"
  delay_seconds             = 5
  message_retention_seconds = 4 * 24 * 3600
}

resource "aws_cloudwatch_log_group" "handler" {
  name              = "/aws/lambda/${local.name}"
  retention_in_days = 30
}

data "aws_iam_policy_document" "assume" {
  statement {
    effect  = "Allow"
    actions = ["sts:AssumeRole"]

    principals {
      type        = "Service"
      identifiers = ["lambda.amazonaws.com"]
    }
  }
}

resource "aws_iam_role" "handler" {
  name                 = "${local.name}-handler"
  assume_role_policy   = data.aws_iam_policy_document.assume.json
  max_session_duration = 3600
}

resource "aws_iam_role_policy_attachment" "logs" {
  role       = aws_iam_role.handler.name
  policy_arn = "arn:aws:iam::aws:policy/service-role/AWSLambdaBasicExecutionRole"
}

resource "aws_lambda_function" "handler" {
  function_name = local.name
  role          = aws_iam_role.handler.arn
  runtime       = "python3.12"
  handler       = "app.handler"
  architectures = ["arm64"]
  memory_size   = 256
  s3_bucket     = "shop-builds"
  s3_key        = "handler.zip"

  vpc_config {
    subnet_ids         = aws_subnet.private[*].id
    security_group_ids = [aws_security_group.web.id]
  }

  environment {
    variables = { QUEUE = aws_sqs_queue.orders.url }
  }
}

output "subnets" {
  value = { for subnet in aws_subnet.private : subnet.availability_zone => subnet.id }
}
