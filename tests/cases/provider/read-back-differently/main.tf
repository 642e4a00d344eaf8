terraform {
  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = "6.46.0"
    }
  }
}

provider "aws" {
  region = "us-east-1"
}

resource "aws_kms_key" "main" {}

resource "aws_vpc" "main" {
  cidr_block = "10.0.0.0/16"
}

resource "aws_security_group" "main" {
  vpc_id = aws_vpc.main.id
}

resource "aws_ecs_cluster" "main" {
  name = "main"
}

resource "aws_iam_role" "main" {
  assume_role_policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "lambda.amazonaws.com" } }] })
}

resource "aws_lambda_function" "main" {
  function_name = "main"
  role          = aws_iam_role.main.arn
  package_type  = "Image"
  image_uri     = "123456789012.dkr.ecr.us-east-1.amazonaws.com/app:1"
  publish       = true

  # moto returns an empty block.
  lifecycle {
    ignore_changes = [image_config]
  }
}

resource "aws_kms_key_policy" "by_arn" {
  key_id = aws_kms_key.main.arn
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "kms:*", Resource = "*", Principal = { AWS = "*" } }] })
}

resource "aws_ssm_parameter" "plain" {
  name   = "plain"
  type   = "String"
  value  = "a"
  key_id = aws_kms_key.main.arn
}

resource "aws_dynamodb_table" "on_demand" {
  name         = "on-demand"
  billing_mode = "PAY_PER_REQUEST"
  hash_key     = "a"
  attribute {
    name = "a"
    type = "S"
  }
  global_secondary_index {
    name            = "idx"
    hash_key        = "a"
    projection_type = "ALL"
    read_capacity   = 5
    write_capacity  = 5
  }
}

resource "aws_vpc_security_group_egress_rule" "all" {
  security_group_id = aws_security_group.main.id
  ip_protocol       = "-1"
  from_port         = 0
  to_port           = 0
  cidr_ipv4         = "10.1.0.0/16"
}

resource "aws_vpc_security_group_ingress_rule" "all" {
  security_group_id = aws_security_group.main.id
  ip_protocol       = "-1"
  from_port         = 0
  to_port           = 0
  cidr_ipv4         = "10.1.0.0/16"
}

resource "aws_security_group" "no_source" {
  name   = "no-source"
  vpc_id = aws_vpc.main.id
  ingress {
    protocol  = "tcp"
    from_port = 1
    to_port   = 1
  }
}

resource "aws_security_group" "no_destination" {
  name   = "no-destination"
  vpc_id = aws_vpc.main.id
  egress {
    protocol    = "tcp"
    from_port   = 1
    to_port     = 1
    cidr_blocks = []
  }
}

resource "aws_launch_template" "profile" {
  name = "profile"
  iam_instance_profile {}
}

resource "aws_launch_template" "market" {
  name = "market"
  instance_market_options {}
}

resource "aws_lambda_permission" "qualified" {
  function_name = aws_lambda_function.main.qualified_arn
  action        = "lambda:InvokeFunction"
  principal     = "s3.amazonaws.com"
}

resource "aws_lambda_function_event_invoke_config" "no_destination" {
  function_name = aws_lambda_function.main.function_name
  destination_config {}
}

resource "aws_efs_file_system" "bursting" {
  provisioned_throughput_in_mibps = 5
}

resource "aws_kinesis_stream" "plain" {
  name            = "plain"
  shard_count     = 1
  encryption_type = "NONE"
  kms_key_id      = aws_kms_key.main.arn
}

resource "aws_lb_target_group" "sticky" {
  name     = "sticky"
  port     = 80
  protocol = "HTTP"
  vpc_id   = aws_vpc.main.id
  stickiness {
    type        = "lb_cookie"
    cookie_name = "a"
  }
}

resource "aws_cognito_user_pool" "no_triggers" {
  name = "no-triggers"
  lambda_config {}
}

resource "aws_cognito_user_pool" "no_mfa" {
  name              = "no-mfa"
  mfa_configuration = "OFF"
  software_token_mfa_configuration {
    enabled = true
  }
}

resource "aws_launch_template" "monitoring" {
  monitoring {}
}

resource "aws_launch_template" "placement" {
  placement {}
}

resource "aws_subnet" "main" {
  vpc_id     = aws_vpc.main.id
  cidr_block = "10.0.0.0/24"
}

resource "aws_ecs_task_definition" "main" {
  family                = "web"
  network_mode          = "awsvpc"
  container_definitions = jsonencode([{ name = "web", image = "web", memory = 128 }])
}

resource "aws_ecs_service" "by_family" {
  name            = "web"
  cluster         = aws_ecs_cluster.main.id
  task_definition = aws_ecs_task_definition.main.family
  network_configuration {
    subnets         = [aws_subnet.main.id]
    security_groups = [aws_security_group.main.id]
  }
}
