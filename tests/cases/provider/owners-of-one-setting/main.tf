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

resource "aws_sqs_queue" "main" {
}

resource "aws_sns_topic" "main" {
}

resource "aws_kms_key" "main" {
}

resource "aws_secretsmanager_secret" "main" {
}

resource "aws_s3_bucket" "main" {
  bucket = "example-main"
}

resource "aws_ecr_repository" "main" {
  name = "main"
}

resource "aws_iam_role" "main" {
  name               = "main"
  assume_role_policy = local.trust
}

resource "aws_iam_role" "other" {
  name               = "other"
  assume_role_policy = local.trust
}

resource "aws_iam_policy" "main" {
  policy = local.policies.First
}

resource "aws_sqs_queue_policy" "first" {
  queue_url = aws_sqs_queue.main.url
  policy    = local.grants.First
}

resource "aws_sqs_queue_policy" "second" {
  queue_url  = aws_sqs_queue.main.url
  depends_on = [aws_sqs_queue_policy.first]
  policy     = local.grants.Second
}

resource "aws_sns_topic_policy" "first" {
  arn    = aws_sns_topic.main.arn
  policy = local.grants.First
}

resource "aws_sns_topic_policy" "second" {
  arn        = aws_sns_topic.main.arn
  depends_on = [aws_sns_topic_policy.first]
  policy     = local.grants.Second
}

resource "aws_kms_key_policy" "first" {
  key_id = aws_kms_key.main.id
  policy = local.grants.First
}

resource "aws_kms_key_policy" "second" {
  key_id     = aws_kms_key.main.id
  depends_on = [aws_kms_key_policy.first]
  policy     = local.grants.Second
}

resource "aws_secretsmanager_secret_policy" "first" {
  secret_arn = aws_secretsmanager_secret.main.arn
  policy     = local.grants.First
}

resource "aws_secretsmanager_secret_policy" "second" {
  secret_arn = aws_secretsmanager_secret.main.arn
  depends_on = [aws_secretsmanager_secret_policy.first]
  policy     = local.grants.Second
}

resource "aws_s3_bucket_policy" "first" {
  bucket = aws_s3_bucket.main.id
  policy = local.grants.First
}

resource "aws_s3_bucket_policy" "second" {
  bucket     = aws_s3_bucket.main.id
  depends_on = [aws_s3_bucket_policy.first]
  policy     = local.grants.Second
}

resource "aws_s3_bucket_notification" "first" {
  bucket = aws_s3_bucket.main.id
  queue {
    id        = "first"
    queue_arn = aws_sqs_queue.main.arn
    events    = ["s3:ObjectCreated:*"]
  }
}

resource "aws_s3_bucket_notification" "second" {
  bucket     = aws_s3_bucket.main.id
  depends_on = [aws_s3_bucket_notification.first]
  queue {
    id        = "second"
    queue_arn = aws_sqs_queue.main.arn
    events    = ["s3:ObjectCreated:*"]
  }
}

resource "aws_s3_bucket_cors_configuration" "first" {
  bucket = aws_s3_bucket.main.id
  cors_rule {
    allowed_methods = ["GET"]
    allowed_origins = ["*"]
  }
}

resource "aws_s3_bucket_cors_configuration" "second" {
  bucket     = aws_s3_bucket.main.id
  depends_on = [aws_s3_bucket_cors_configuration.first]
  cors_rule {
    allowed_methods = ["PUT"]
    allowed_origins = ["*"]
  }
}

resource "aws_s3_bucket_lifecycle_configuration" "first" {
  bucket = aws_s3_bucket.main.id
  rule {
    id     = "after-1"
    status = "Enabled"
    filter {}
    expiration {
      days = 1
    }
  }
}

resource "aws_s3_bucket_lifecycle_configuration" "second" {
  bucket     = aws_s3_bucket.main.id
  depends_on = [aws_s3_bucket_lifecycle_configuration.first]
  rule {
    id     = "after-2"
    status = "Enabled"
    filter {}
    expiration {
      days = 2
    }
  }
}

resource "aws_s3_bucket_versioning" "first" {
  bucket = aws_s3_bucket.main.id
  versioning_configuration {
    status = "Enabled"
  }
}

resource "aws_s3_bucket_versioning" "second" {
  bucket     = aws_s3_bucket.main.id
  depends_on = [aws_s3_bucket_versioning.first]
  versioning_configuration {
    status = "Suspended"
  }
}

resource "aws_s3_bucket_server_side_encryption_configuration" "first" {
  bucket = aws_s3_bucket.main.id
  rule {
    apply_server_side_encryption_by_default {
      sse_algorithm = "AES256"
    }
  }
}

resource "aws_s3_bucket_server_side_encryption_configuration" "second" {
  bucket     = aws_s3_bucket.main.id
  depends_on = [aws_s3_bucket_server_side_encryption_configuration.first]
  rule {
    apply_server_side_encryption_by_default {
      sse_algorithm = "aws:kms"
    }
  }
}

resource "aws_s3_bucket_public_access_block" "first" {
  bucket            = aws_s3_bucket.main.id
  block_public_acls = true
}

resource "aws_s3_bucket_public_access_block" "second" {
  bucket             = aws_s3_bucket.main.id
  depends_on         = [aws_s3_bucket_public_access_block.first]
  ignore_public_acls = true
}

resource "aws_ecr_repository_policy" "first" {
  repository = aws_ecr_repository.main.name
  policy     = local.grants.First
}

resource "aws_ecr_repository_policy" "second" {
  repository = aws_ecr_repository.main.name
  depends_on = [aws_ecr_repository_policy.first]
  policy     = local.grants.Second
}

resource "aws_ecr_lifecycle_policy" "first" {
  repository = aws_ecr_repository.main.name
  policy = jsonencode({
    rules = [{
      rulePriority = 1
      action       = { type = "expire" }
      selection    = { tagStatus = "any", countType = "imageCountMoreThan", countNumber = 1 }
    }]
  })
}

resource "aws_ecr_lifecycle_policy" "second" {
  repository = aws_ecr_repository.main.name
  depends_on = [aws_ecr_lifecycle_policy.first]
  policy = jsonencode({
    rules = [{
      rulePriority = 1
      action       = { type = "expire" }
      selection    = { tagStatus = "any", countType = "imageCountMoreThan", countNumber = 2 }
    }]
  })
}

resource "aws_iam_role_policy" "first" {
  role   = aws_iam_role.main.id
  name   = "main"
  policy = local.policies.First
}

resource "aws_iam_role_policy" "second" {
  role       = aws_iam_role.main.id
  depends_on = [aws_iam_role_policy.first]
  name       = "main"
  policy     = local.policies.Second
}

resource "aws_iam_policy_attachment" "first" {
  policy_arn = aws_iam_policy.main.arn
  name       = "first"
  roles      = [aws_iam_role.main.name]
}

resource "aws_iam_policy_attachment" "second" {
  policy_arn = aws_iam_policy.main.arn
  depends_on = [aws_iam_policy_attachment.first]
  name       = "second"
  roles      = [aws_iam_role.other.name]
}
