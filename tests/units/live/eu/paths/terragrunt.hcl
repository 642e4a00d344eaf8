include "root" {
  path = find_in_parent_folders("root.hcl")
}

locals {
  region = read_terragrunt_config(find_in_parent_folders("region.hcl")).locals
  absent = read_terragrunt_config(find_in_parent_folders("absent.hcl", "nowhere.hcl"), { locals = { tier = "spare" } })
}

inputs = {
  size  = yamldecode(file("../sizes.yaml"))[basename(get_terragrunt_dir())]
  zones = [local.region.region, local.region.asker, path_relative_from_include()]
  tags  = local.absent.locals
}
