locals {
  sizes = { dev = 1, prod = 3 }
}

output "size" {
  value = local.sizes[terraform.workspace]
}
