unit "leaf" {
  source = "${values.top}/templates/leaf"
  path   = "leaf"
  values = { size = values.size + 1 }
}
