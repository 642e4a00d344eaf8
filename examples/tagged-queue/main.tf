terraform {
  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = "3.74.1"
    }
  }
}

provider "aws" {
  region = "us-east-1"

  default_tags {
    tags = { Team = "orders" }
  }
}

resource "aws_cloudwatch_log_group" "orders" {
  name = "orders"
}

module "queue" {
  source = "./queue"

  depends_on = [aws_cloudwatch_log_group.orders]
}
