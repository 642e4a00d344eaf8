terraform {
  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = "6.46.0"
    }
  }
}

resource "aws_cloudwatch_event_rule" "twin" {
  name                = "twin"
  schedule_expression = "rate(1 day)"

  lifecycle {
    postcondition {
      condition     = self.id == self.name
      error_message = "They differ."
    }
  }
}

resource "aws_cloudwatch_log_group" "twin" {
  name = "twin"

  lifecycle {
    postcondition {
      condition     = self.id == self.name
      error_message = "They differ."
    }
  }
}

resource "aws_db_parameter_group" "twin" {
  name   = "twin"
  family = "postgres16"

  lifecycle {
    postcondition {
      condition     = self.id == self.name
      error_message = "They differ."
    }
  }
}

resource "aws_dynamodb_table" "twin" {
  name         = "twin"
  billing_mode = "PAY_PER_REQUEST"
  hash_key     = "key"

  attribute {
    name = "key"
    type = "S"
  }

  lifecycle {
    postcondition {
      condition     = self.id == self.name
      error_message = "They differ."
    }
  }
}

resource "aws_ecr_repository" "twin" {
  name = "twin"

  lifecycle {
    postcondition {
      condition     = self.id == self.name
      error_message = "They differ."
    }
  }
}

resource "aws_iam_group" "twin" {
  name = "twin"

  lifecycle {
    postcondition {
      condition     = self.id == self.name
      error_message = "They differ."
    }
  }
}

resource "aws_iam_instance_profile" "twin" {
  name = "twin"

  lifecycle {
    postcondition {
      condition     = self.id == self.name
      error_message = "They differ."
    }
  }
}

resource "aws_iam_role" "twin" {
  name               = "twin"
  assume_role_policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }] })

  lifecycle {
    postcondition {
      condition     = self.id == self.name
      error_message = "They differ."
    }
  }
}

resource "aws_iam_user" "twin" {
  name = "twin"

  lifecycle {
    postcondition {
      condition     = self.id == self.name
      error_message = "They differ."
    }
  }
}

resource "aws_ssm_parameter" "twin" {
  name  = "twin"
  type  = "String"
  value = "a"

  lifecycle {
    postcondition {
      condition     = self.id == self.name
      error_message = "They differ."
    }
  }
}
