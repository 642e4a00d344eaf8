include "root" {
  path           = find_in_parent_folders("root.hcl")
  merge_strategy = "no_merge"
  expose         = true
}

terraform {
  source = "../../modules/echo"
}

inputs = {
  name  = include.root.locals.team
  zones = concat(include.root.inputs.zones, [get_env("FOREPLAN_TEST_ZONE", "c")])
}
