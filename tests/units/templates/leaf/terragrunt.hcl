include "root" {
  path = find_in_parent_folders("root.hcl")
}

inputs = {
  size  = values.size
  zones = try(values.zones, ["fallback"])
}
