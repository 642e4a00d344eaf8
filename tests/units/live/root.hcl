locals {
  team = "platform"
}

terraform {
  source = "${get_parent_terragrunt_dir()}/../modules//echo"
}

inputs = {
  name  = path_relative_to_include()
  size  = 1
  zones = ["a"]
  tags  = { team = local.team, tier = "root" }
}
