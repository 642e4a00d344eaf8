terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = "6.46.0" }
  }
}

locals {
  policies = {
    for name in ["First", "Second"] : name => jsonencode({
      Version   = "2012-10-17"
      Statement = [{ Sid = name, Effect = "Allow", Action = "s3:GetObject", Resource = "*" }]
    })
  }
  grants = {
    for name in ["First", "Second"] : name => jsonencode({
      Version   = "2012-10-17"
      Statement = [{ Sid = name, Effect = "Allow", Principal = { AWS = "arn:aws:iam::123456789012:root" }, Action = "*", Resource = "*" }]
    })
  }
  trust = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Principal = { Service = "ec2.amazonaws.com" }, Action = "sts:AssumeRole" }]
  })
}

resource "aws_iam_role" "inline" {
  name               = "inline"
  assume_role_policy = local.trust
  inline_policy {
    name   = "first"
    policy = local.policies.First
  }
}

resource "aws_iam_role_policy" "more" {
  role   = aws_iam_role.inline.id
  name   = "second"
  policy = local.policies.Second
}

resource "aws_iam_role" "managed" {
  name                = "managed"
  assume_role_policy  = local.trust
  managed_policy_arns = ["arn:aws:iam::aws:policy/ReadOnlyAccess"]
}

resource "aws_iam_role_policy_attachment" "more" {
  role       = aws_iam_role.managed.name
  policy_arn = "arn:aws:iam::aws:policy/SecurityAudit"
}

resource "aws_iam_role" "exclusive" {
  name               = "exclusive"
  assume_role_policy = local.trust
}

resource "aws_iam_role_policy_attachments_exclusive" "main" {
  role_name   = aws_iam_role.exclusive.name
  policy_arns = []
}

resource "aws_iam_role_policies_exclusive" "main" {
  role_name    = aws_iam_role.exclusive.name
  policy_names = []
}

resource "aws_iam_role_policy_attachment" "unlisted" {
  role       = aws_iam_role.exclusive.name
  policy_arn = "arn:aws:iam::aws:policy/SecurityAudit"
  depends_on = [aws_iam_role_policy_attachments_exclusive.main]
}

resource "aws_iam_role_policy" "unlisted" {
  role       = aws_iam_role.exclusive.name
  name       = "second"
  policy     = local.policies.Second
  depends_on = [aws_iam_role_policies_exclusive.main]
}

resource "aws_iam_role" "first" {
  name               = "first"
  assume_role_policy = local.trust
}

resource "aws_iam_role" "second" {
  name               = "second"
  assume_role_policy = local.trust
}

resource "aws_iam_policy" "shared" {
  policy = local.policies.First
}

resource "aws_iam_policy_attachment" "main" {
  name       = "main"
  policy_arn = aws_iam_policy.shared.arn
  roles      = [aws_iam_role.first.name]
}

resource "aws_iam_role_policy_attachment" "second" {
  role       = aws_iam_role.second.name
  policy_arn = aws_iam_policy.shared.arn
}

resource "aws_sqs_queue" "main" {
  policy = local.grants.First
}

resource "aws_sqs_queue_policy" "more" {
  queue_url = aws_sqs_queue.main.url
  policy    = local.grants.Second
}

resource "aws_sns_topic" "main" {
  policy = local.grants.First
}

resource "aws_sns_topic_policy" "more" {
  arn    = aws_sns_topic.main.arn
  policy = local.grants.Second
}

resource "aws_kms_key" "main" {
  policy = local.grants.First
}

resource "aws_kms_key_policy" "more" {
  key_id = aws_kms_key.main.id
  policy = local.grants.Second
}

resource "aws_secretsmanager_secret" "main" {
  policy = local.grants.First
}

resource "aws_secretsmanager_secret_policy" "more" {
  secret_arn = aws_secretsmanager_secret.main.arn
  policy     = local.grants.Second
}

resource "aws_s3_bucket" "main" {
  bucket = "example-main"
  policy = local.grants.First
}

resource "aws_s3_bucket_policy" "more" {
  bucket = aws_s3_bucket.main.id
  policy = local.grants.Second
}

resource "aws_s3_bucket" "cors" {
  bucket = "example-cors"
  cors_rule {
    allowed_methods = ["GET"]
    allowed_origins = ["*"]
  }
}

resource "aws_s3_bucket_cors_configuration" "more" {
  bucket = aws_s3_bucket.cors.id
  cors_rule {
    allowed_methods = ["PUT"]
    allowed_origins = ["*"]
  }
}

resource "aws_s3_bucket" "lifecycle" {
  bucket = "example-lifecycle"
  lifecycle_rule {
    id      = "first"
    enabled = true
    expiration {
      days = 1
    }
  }
}

resource "aws_s3_bucket_lifecycle_configuration" "more" {
  bucket = aws_s3_bucket.lifecycle.id
  rule {
    id     = "after-2"
    status = "Enabled"
    filter {}
    expiration {
      days = 2
    }
  }
}

resource "aws_ecs_cluster" "main" {
  name = "main"
}

resource "aws_ecs_tag" "more" {
  resource_arn = aws_ecs_cluster.main.arn
  key          = "Tier"
  value        = "web"
}

resource "aws_dynamodb_table" "main" {
  name         = "main"
  billing_mode = "PAY_PER_REQUEST"
  hash_key     = "id"
  attribute {
    name = "id"
    type = "S"
  }
}

resource "aws_dynamodb_tag" "more" {
  resource_arn = aws_dynamodb_table.main.arn
  key          = "Tier"
  value        = "web"
}
