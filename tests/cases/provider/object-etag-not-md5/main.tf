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

resource "aws_s3_object" "sha256" {
  bucket  = aws_s3_bucket.main.id
  key     = "a"
  content = "hello"
  etag    = sha256("hello")
}
