variable "vpc_id" {}

resource "terraform_data" "app" {
  input = var.vpc_id
}
