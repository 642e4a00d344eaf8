variable "region" {}

locals {
  zone = "${var.regoin}a"
}
