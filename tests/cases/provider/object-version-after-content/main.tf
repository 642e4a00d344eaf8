terraform {
  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = "3.4.0"
    }
  }
}

variable "motto" {
  type    = string
  default = "Fresh daily"
}

resource "aws_s3_bucket" "site" {
  bucket = "site"

  versioning {
    enabled = true
  }
}

resource "aws_s3_bucket_object" "motto" {
  bucket  = aws_s3_bucket.site.id
  key     = "motto.txt"
  content = var.motto
}

resource "aws_ssm_parameter" "version" {
  name  = "motto-version"
  type  = "String"
  value = aws_s3_bucket_object.motto.version_id
}
