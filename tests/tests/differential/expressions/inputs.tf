# What the generated expressions refer to. A local whose name starts with `known_` is also tried as an opaque value.

resource "terraform_data" "string" { input = "x" }
resource "terraform_data" "number" { input = 1 }
resource "terraform_data" "bool" { input = true }
resource "terraform_data" "list" { input = tolist(["x"]) }
resource "terraform_data" "set" { input = toset(["x"]) }
resource "terraform_data" "map" { input = tomap({ a = "x" }) }
resource "terraform_data" "tuple" { input = ["x", "y"] }
resource "terraform_data" "object" { input = { a = "x", b = "y" } }
resource "terraform_data" "records" { input = tolist([{ name = "a", id = "x" }]) }

locals {
  string   = terraform_data.string.output
  number   = terraform_data.number.output
  bool     = terraform_data.bool.output
  list     = terraform_data.list.output
  set      = terraform_data.set.output
  map      = terraform_data.map.output
  tuple    = terraform_data.tuple.output
  object   = terraform_data.object.output
  records  = terraform_data.records.output
  untyped  = jsondecode(local.string)
  prefixed = "app-${local.string}"
  template = "$${a}-%%{ if b != \"\" }set%%{ endif }"

  known_word    = "a"
  known_text    = "app-web"
  known_blank   = ""
  known_nothing = tostring(null)
  known_zero    = 0
  known_two     = 2
  known_yes     = true
  known_no      = false
  known_list    = tolist(["b", "a"])
  known_empty   = slice(tolist(["a"]), 0, 0)
  known_set     = toset(["a", "c"])
  known_map     = tomap({ a = "1", c = "3" })
  known_object  = { a = "x", z = "y" }
  known_records = tolist([{ name = "a", id = "1" }, { name = "b", id = "2" }])
}
