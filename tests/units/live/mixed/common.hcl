locals {
  zones = toset(["d", "c"])
}

inputs = {
  zones = ["common"]
  tags  = { from = "common" }
}
