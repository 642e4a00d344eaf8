terraform {
  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = "3.37.0"
    }
  }
}

provider "aws" {
  region = "us-east-1"

  default_tags {
    tags = {
      Team = "platform"
    }
  }
}

resource "random_pet" "release" {}

resource "aws_ssm_parameter" "flag" {
  name  = "flag"
  type  = "String"
  value = "on"

  tags = {
    Tier    = "web"
    Release = random_pet.release.id
  }
}

resource "aws_vpc" "main" {
  cidr_block = "10.0.0.0/16"

  tags = {
    Release = random_pet.release.id
  }
}
