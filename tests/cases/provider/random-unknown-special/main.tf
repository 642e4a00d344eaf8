variable "allowed" {
  type    = string
  default = "!#"
}

resource "terraform_data" "policy" {
  input = var.allowed
}

resource "random_password" "admin" {
  length           = 16
  override_special = terraform_data.policy.output
}

resource "random_string" "suffix" {
  length           = 6
  override_special = terraform_data.policy.output
}
