include "root" {
  path           = find_in_parent_folders("root.hcl")
  merge_strategy = "deep"
}

inputs = {
  size    = "2"
  zones   = ["b"]
  tags    = { tier = "own" }
  untyped = 5
}
