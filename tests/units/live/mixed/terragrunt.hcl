include "root" {
  path = find_in_parent_folders("root.hcl")
}

include "common" {
  path           = "common.hcl"
  merge_strategy = "deep"
  expose         = true
}

inputs = {
  zones = [include.common.locals.zones[0]]
  tags  = { tier = "own" }
}
