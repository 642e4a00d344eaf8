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

resource "aws_s3_bucket" "main" {
  bucket = "read-back"
}

resource "aws_s3_bucket_lifecycle_configuration" "both" {
  bucket = aws_s3_bucket.main.id
  rule {
    id     = "a"
    status = "Enabled"
    filter {}
    expiration {
      days                         = 3
      expired_object_delete_marker = true
    }
  }
}
