terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = "6.46.0" }
  }
}

resource "aws_ebs_volume" "archive" {
  availability_zone = "eu-west-1a"
  type              = "st1"
  size              = 50
}
