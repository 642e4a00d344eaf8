terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = "6.46.0" }
  }
}

variable "word" {
  default = "one"
}

resource "aws_iam_user" "robot" {
  name = "robot"
  path = "/${var.word}/"
}

resource "terraform_data" "user" {
  input = aws_iam_user.robot.arn
}

resource "aws_s3_bucket" "files" {
  bucket = "example-files"
}

resource "aws_s3_object" "note" {
  bucket             = aws_s3_bucket.files.id
  key                = "note"
  content            = var.word
  checksum_algorithm = "CRC32"
}

resource "terraform_data" "object" {
  input = aws_s3_object.note.checksum_crc32
}

resource "aws_ssm_parameter" "level" {
  name            = "level"
  type            = "String"
  value           = "1"
  allowed_pattern = "1|${var.word}"
}

resource "terraform_data" "parameter" {
  input = aws_ssm_parameter.level.version
}

resource "aws_route53_zone" "main" {
  name = "example.com"
}

resource "aws_route53_record" "weighted" {
  zone_id        = aws_route53_zone.main.zone_id
  name           = "www"
  type           = "TXT"
  ttl            = 60
  records        = ["text"]
  set_identifier = var.word

  weighted_routing_policy {
    weight = 1
  }
}

resource "terraform_data" "record" {
  input = aws_route53_record.weighted.id
}

resource "aws_wafv2_web_acl" "edge" {
  name        = "edge"
  scope       = "REGIONAL"
  description = var.word

  default_action {
    allow {}
  }

  visibility_config {
    cloudwatch_metrics_enabled = false
    metric_name                = "edge"
    sampled_requests_enabled   = false
  }
}

resource "terraform_data" "firewall" {
  input = aws_wafv2_web_acl.edge.lock_token
}

variable "has_stream" {
  default = false
}

resource "aws_dynamodb_table" "events" {
  name             = "events"
  billing_mode     = "PAY_PER_REQUEST"
  hash_key         = "id"
  stream_enabled   = var.has_stream
  stream_view_type = var.has_stream ? "KEYS_ONLY" : null

  attribute {
    name = "id"
    type = "S"
  }
}

resource "terraform_data" "table" {
  input = aws_dynamodb_table.events.stream_label
}
