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

resource "aws_cloudwatch_log_group" "main" {
  name = "main"
}

resource "aws_iam_user" "main" {
  name = "main"
}

resource "aws_iam_group" "main" {
  name = "main"
}

resource "aws_cloudwatch_metric_alarm" "twice" {
  count = 2

  alarm_name          = "busy"
  comparison_operator = "GreaterThanThreshold"
  evaluation_periods  = 1
  metric_name         = "CPUUtilization"
  namespace           = "AWS/EC2"
  period              = 60
  statistic           = "Average"
  threshold           = 80 + count.index
}

resource "aws_cloudwatch_dashboard" "twice" {
  count = 2

  dashboard_name = "main"
  dashboard_body = jsonencode({ widgets = [{ type = "text", properties = { markdown = "Page ${count.index}" } }] })
}

resource "aws_cloudwatch_log_metric_filter" "twice" {
  count = 2

  name           = "errors"
  log_group_name = aws_cloudwatch_log_group.main.name
  pattern        = "error${count.index}"

  metric_transformation {
    name      = "errors"
    namespace = "app"
    value     = "1"
  }
}

resource "aws_cloudwatch_log_resource_policy" "twice" {
  count = 2

  policy_name = "main"
  policy_document = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "s3:GetObject", Resource = "arn:aws:s3:::bucket-${count.index}/*" }]
  })
}

resource "aws_iam_user_policy" "twice" {
  count = 2

  name = "read"
  user = aws_iam_user.main.name
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "s3:GetObject", Resource = "arn:aws:s3:::bucket-${count.index}/*" }]
  })
}

resource "aws_iam_group_policy" "twice" {
  count = 2

  name  = "read"
  group = aws_iam_group.main.name
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "s3:GetObject", Resource = "arn:aws:s3:::bucket-${count.index}/*" }]
  })
}

resource "aws_s3_bucket_ownership_controls" "twice" {
  count = 2

  bucket = aws_s3_bucket.main.id

  rule {
    object_ownership = ["ObjectWriter", "BucketOwnerPreferred"][count.index]
  }
}

resource "aws_s3_bucket_website_configuration" "twice" {
  count = 2

  bucket = aws_s3_bucket.main.id

  index_document {
    suffix = "index${count.index}.html"
  }
}
