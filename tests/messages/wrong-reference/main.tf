terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = "6.46.0" }
  }
}

resource "aws_iam_role" "app" {
  assume_role_policy = var.trust_policy
}

resource "aws_iam_role_policy_attachment" "logs" {
  role       = aws_iam_role.app.arn
  policy_arn = "arn:aws:iam::aws:policy/ReadOnlyAccess"
}

variable "trust_policy" {}
