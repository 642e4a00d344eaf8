variable "kms_key_id" {
  type    = string
  default = null
}

resource "terraform_data" "grant" {
  count = var.kms_key_id != null ? 1 : 0
  input = var.kms_key_id
}
