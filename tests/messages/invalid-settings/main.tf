resource "terraform_data" "gate" {}
