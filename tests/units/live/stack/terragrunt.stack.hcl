stack "inner" {
  source = "../../templates/inner"
  path   = "inner"
  values = { size = 10, top = "${get_terragrunt_dir()}/../.." }
}
