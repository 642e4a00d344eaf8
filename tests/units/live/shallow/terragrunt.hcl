include {
  path = find_in_parent_folders("root.hcl")
}

inputs = {
  zones   = ["b"]
  tags    = { tier = "own" }
  untyped = { a = [1, true] }
}
