terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = "6.46.0" }
  }
}

variable "port" {
  default = 80
}

resource "aws_lb_target_group" "web" {
  name     = "web"
  port     = var.port # changing the port replaces the group
  protocol = "HTTP"
  vpc_id   = "vpc-0a1b2c3d"

  lifecycle {
    create_before_destroy = true
  }
}
