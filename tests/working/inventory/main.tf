terraform {
  required_providers {
    random    = { source = "hashicorp/random", version = "3.9.0" }
    local     = { source = "hashicorp/local", version = "2.9.0" }
    cloudinit = { source = "hashicorp/cloudinit", version = "2.4.0" }
  }
}

variable "users" {
  type = list(object({ name = string, groups = set(string), shell = optional(string, "/bin/sh") }))
  default = [
    { name = "ana", groups = ["admin", "web"] },
    { name = "ben", groups = ["web"], shell = "/bin/bash" },
  ]
}

variable "domain" {
  type    = string
  default = "example.internal"
}

variable "bastion" {
  type    = object({ size = string, ports = list(number) })
  default = null
}

variable "token" {
  type      = string
  default   = "change-me"
  sensitive = true
}

variable "scripts" {
  type    = map(string)
  default = { motd = "echo welcome", swap = "swapoff -a" }
}

locals {
  hosts   = jsondecode(file("${path.module}/hosts.json"))
  by_role = { for name, host in local.hosts : host.role => name... }
  common  = { domain = var.domain, release = formatdate("YYYY-MM", "2030-01-15T00:00:00Z") }

  disks = merge([
    for name, host in local.hosts : {
      for index, size in host.disks : "${name}-${index}" => { host = name, gigabytes = size }
    }
  ]...)

  grants = [for pair in setproduct(var.users[*].name, keys(local.by_role)) : join(":", pair)]
  total  = sum([for disk in values(local.disks) : disk.gigabytes])
  suffix = element(split(".", var.domain), 1)
  admins = [for user in var.users : title(user.name) if contains(user.groups, "admin")]
}

resource "random_integer" "maintenance" {
  for_each = local.hosts
  min      = 0
  max      = 23
  keepers  = { address = each.value.address, backup = lookup(each.value, "backup", "none") }
}

resource "random_shuffle" "order" {
  input        = local.by_role["web"]
  result_count = min(2, length(local.by_role.web))
}

resource "terraform_data" "disk" {
  for_each = { for key, disk in local.disks : key => disk if disk.gigabytes >= 50 }

  input = {
    label  = substr(replace(each.key, "-", "_"), 0, 8)
    share  = floor(100 * each.value.gigabytes / local.total)
    window = random_integer.maintenance[each.value.host].result
  }
}

resource "random_pet" "bastion" {
  count   = var.bastion != null ? 1 : 0
  prefix  = var.bastion.size
  length  = 3
  keepers = { port = var.bastion.ports[0], zone = local.suffix }
}

data "cloudinit_config" "boot" {
  gzip          = false
  base64_encode = false

  part {
    content_type = "text/cloud-config"
    content      = yamlencode({ users = [for user in var.users : { name = user.name, shell = user.shell }] })
  }

  dynamic "part" {
    for_each = var.scripts
    iterator = script

    content {
      filename = "${script.key}.sh"
      content  = trimspace(script.value)
    }
  }
}

resource "local_file" "hosts" {
  filename = "${path.module}/out/hosts"
  content  = <<-TEXT
    # ${local.common.release}, kept by ${coalesce(one(local.admins), "nobody")}
    %{for name, host in local.hosts~}
    ${host.address} ${name}.${var.domain}
    %{endfor~}
  TEXT

  depends_on = [random_shuffle.order]
}

resource "terraform_data" "agent" {
  count            = var.token != "" ? 1 : 0
  input            = base64encode(jsonencode({ token = var.token, grants = local.grants }))
  triggers_replace = [sha256(data.cloudinit_config.boot.rendered), try(random_pet.bastion[0].id, "direct")]
}

output "first_web" {
  value = local.hosts[local.by_role.web[0]].address
}

output "windows" {
  value = { for name, hour in random_integer.maintenance : name => format("%02d:00", hour.result) }
}
