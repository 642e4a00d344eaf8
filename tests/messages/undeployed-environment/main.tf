locals {
  all = {
    dev  = { size = 1, zone = "a", image = "app:1" }
    prod = {}
  }
  own = local.all[terraform.workspace]
}

output "server" {
  value = "${local.own.image} in ${local.own.zone}"
}
