terraform {
  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = "6.46.0"
    }
  }
}

variable "team" {
  type    = string
  default = "web"
}

resource "terraform_data" "t" { input = { team = var.team, s = "abc", cidr = "10.9.0.0/16" } }
resource "aws_vpc" "main" { cidr_block = "10.71.0.0/16" }
resource "aws_internet_gateway" "g" { vpc_id = aws_vpc.main.id }
resource "aws_route_table" "r" {
  vpc_id = aws_vpc.main.id
  route {
    cidr_block = terraform_data.t.output.cidr
    gateway_id = aws_internet_gateway.g.id
  }
}
resource "aws_security_group" "s" {
  vpc_id = aws_vpc.main.id
  ingress {
    from_port   = 1
    to_port     = 1
    protocol    = "tcp"
    cidr_blocks = [terraform_data.t.output.cidr]
  }
}
resource "aws_ec2_managed_prefix_list" "p" {
  name           = "p"
  address_family = "IPv4"
  max_entries    = 2
  entry { cidr = terraform_data.t.output.cidr }
}
resource "aws_db_parameter_group" "p" {
  family = "postgres15"
  parameter {
    name  = "application_name"
    value = terraform_data.t.output.s
  }
}
resource "aws_s3_bucket" "b" { bucket = "xsets" }
resource "aws_s3_bucket_server_side_encryption_configuration" "e" {
  bucket = aws_s3_bucket.b.id
  rule {
    apply_server_side_encryption_by_default {
      sse_algorithm     = "aws:kms"
      kms_master_key_id = terraform_data.t.output.s
    }
  }
}
resource "aws_s3_bucket_cors_configuration" "c" {
  bucket = aws_s3_bucket.b.id
  cors_rule {
    allowed_methods = ["GET"]
    allowed_origins = [terraform_data.t.output.s]
  }
}
resource "aws_iam_role" "r" {
  assume_role_policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }] })
  inline_policy {
    name   = "p"
    policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "s3:GetObject", Resource = "arn:aws:s3:::${terraform_data.t.output.s}" }] })
  }
}
