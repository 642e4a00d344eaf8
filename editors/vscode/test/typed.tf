variable "region" {
  type    = string
  default = "us-east-1"
}

provider "aws" {
  region = var.region
}

locals {
  ratio = 1.5
  name  = "${var.region}-queue"
  zones = ["a", "b"]
  ready = true
  r     = 1
  same  = local.r
}

resource "aws_sqs_queue" "jobs" {
  # Named after the region. See main.tf.
  name       = local.name
  fifo_queue = false
  tags = {
    Team = "platform"
  }

  lifecycle {
    ignore_changes = all
  }
}

output "url" {
  value = aws_sqs_queue.jobs.url
}
