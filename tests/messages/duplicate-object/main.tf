terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = "6.46.0" }
  }
}

resource "aws_cloudwatch_log_group" "service" {
  for_each = { api = "shop", worker = "shop" }
  name     = "/teams/${each.value}"
}
