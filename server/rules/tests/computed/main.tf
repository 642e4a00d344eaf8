# outputs.json is what `terraform output -json recorded` printed for this module, with aws 6.46.0.
terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = "6.46.0" }
  }
}

provider "aws" {
  region                      = "eu-west-1"
  skip_credentials_validation = true
  skip_requesting_account_id  = true
}

provider "aws" {
  alias                       = "china"
  region                      = "cn-north-1"
  skip_credentials_validation = true
  skip_requesting_account_id  = true
}

data "aws_region" "default" {}
data "aws_region" "china" { provider = aws.china }
data "aws_region" "named" { region = "us-west-2" }
data "aws_partition" "default" {}
data "aws_partition" "china" { provider = aws.china }

data "aws_iam_policy_document" "empty" {}

data "aws_iam_policy_document" "plain" {
  policy_id = "a<b>&c"
  statement {}
  statement {
    sid           = "Everything"
    effect        = "Deny"
    actions       = ["s3:Get*", "s3:Put*", "EC2:*"]
    not_actions   = ["&{kept}"]
    resources     = ["home/&{aws:username}/é", "*"]
    not_resources = []
    principals {
      type        = "Service"
      identifiers = ["a.amazonaws.com", "b.amazonaws.com"]
    }
    principals {
      type        = "AWS"
      identifiers = ["*"]
    }
    not_principals {
      type        = "*"
      identifiers = ["*"]
    }
    condition {
      test     = "StringLike"
      variable = "s3:prefix"
      values   = ["", "z", "&{aws:username}", "z"]
    }
    condition {
      test     = "Bool"
      variable = "aws:SecureTransport"
      values   = [false]
    }
  }
}

data "aws_iam_policy_document" "merged" {
  version = "2008-10-17"
  source_policy_documents = [
    data.aws_iam_policy_document.plain.json,
    jsonencode({ Statement = [{ Sid = "Own" }, { Action = ["a"], Principal = { AWS = ["a", "c", "b"] }, Condition = { Bool = { k = ["v"] }, Null = {} } }] }),
  ]
  override_policy_documents = [jsonencode({ Id = "last", Statement = [{ Sid = "Everything", Resource = "*" }] })]
  dynamic "statement" {
    for_each = ["Own", "Added"]
    content {
      sid     = statement.value
      actions = ["sts:AssumeRole"]
    }
  }
}

locals {
  recorded = {
    regions    = [for it in [data.aws_region.default, data.aws_region.china, data.aws_region.named] : [it.id, it.name, it.region]]
    partitions = [data.aws_partition.default, data.aws_partition.china]
    policies = [
      for it in [data.aws_iam_policy_document.empty, data.aws_iam_policy_document.plain, data.aws_iam_policy_document.merged] :
      [it.json, it.minified_json]
    ]
  }
}

output "recorded" {
  value = local.recorded
}
