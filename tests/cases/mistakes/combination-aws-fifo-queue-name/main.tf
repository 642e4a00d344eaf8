locals {
  queues = { emails = false, orders = true }
}

resource "aws_sqs_queue" "work" {
  for_each   = local.queues
  name       = each.key
  fifo_queue = each.value
}
