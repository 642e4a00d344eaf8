terraform {
  required_providers {
    random = { source = "hashicorp/random", configuration_aliases = [random.tokens] }
  }
}

variable "upstreams" {
  type = map(object({ host = string, port = number }))
}

variable "cidr" {
  type = string
}

variable "zones" {
  type = list(string)
}

locals {
  subnets = [for index, zone in var.zones : cidrsubnet(var.cidr, 8, index)]
  common  = zipmap(var.zones, local.subnets)
}

resource "random_string" "token" {
  provider = random.tokens
  for_each = toset(var.zones)
  length   = 16
  upper    = false
  keepers  = { subnet = local.common[each.value] }
}

resource "local_file" "proxy" {
  filename = "${path.module}/out/proxy.conf"
  content  = templatefile("${path.module}/proxy.conf.tftpl", { upstreams = var.upstreams, workers = length(var.zones) * 2 })
}

output "addresses" {
  value = [for subnet in local.subnets : cidrhost(subnet, 10)]
}
