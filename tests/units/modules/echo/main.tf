variable "name" {
  type    = string
  default = "unset"
}

variable "size" {
  type    = number
  default = 0
}

variable "zones" {
  type    = list(string)
  default = []
}

variable "tags" {
  type    = map(string)
  default = {}
}

# With no type, it gets the text of the environment variable.
variable "untyped" {
  default = "unset"
}

locals {
  all = { name = var.name, size = var.size, zones = var.zones, tags = var.tags, untyped = var.untyped }
}

output "all" {
  value = local.all
}
