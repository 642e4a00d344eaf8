include "root" {
  path = find_in_parent_folders("root.hcl")
}

dependency "paths" {
  config_path  = "../paths"
  mock_outputs = { all = { size = 0, zones = ["mock"] } }
}

inputs = {
  size  = dependency.paths.outputs.all.size + 1
  zones = dependency.paths.outputs.all.zones
}
