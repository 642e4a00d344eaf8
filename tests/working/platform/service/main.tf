variable "name" {
  type = string

  validation {
    condition     = length(var.name) <= 32 && can(regex("^[a-z-]+$", var.name))
    error_message = "A name has at most 32 small letters and hyphens."
  }
}

variable "port" {
  type = number
}

variable "replicas" {
  type    = number
  default = 1
}

variable "health" {
  type    = object({ path = string, interval = number })
  default = null
}

variable "labels" {
  type    = map(string)
  default = {}
}

locals {
  probe  = var.health == null ? "tcp:${var.port}" : "http:${var.port}${var.health.path}"
  common = merge(var.labels, { service = var.name })
}

resource "random_id" "replica" {
  count       = var.replicas
  byte_length = 4
  prefix      = format("%s-%02d-", var.name, count.index + 1)
}

resource "terraform_data" "deployment" {
  input = {
    probe    = local.probe
    replicas = random_id.replica[*].hex
    labels   = [for key, value in local.common : "${key}=${lower(value)}"]
  }

  lifecycle {
    replace_triggered_by = [random_id.replica]

    precondition {
      condition     = var.port > 1024
      error_message = "Port ${var.port} needs privileges."
    }
  }
}

output "endpoint" {
  value = { host = var.name, port = var.port, first = random_id.replica[0].hex }
}
