include "root" {
  path = find_in_parent_folders("root.hcl")
}

locals {
  size = 9
}

generate "values" {
  path      = "values.auto.tfvars"
  if_exists = "overwrite"
  contents  = "size = ${local.size}"
}

generate "override" {
  path      = "more_override.tf"
  if_exists = "overwrite"
  contents  = <<-EOT
    variable "untyped" {
      default = "overridden"
    }
  EOT
}

generate "kept_out" {
  path      = "main.tf"
  if_exists = "skip"
  contents  = "locals {}"
}
