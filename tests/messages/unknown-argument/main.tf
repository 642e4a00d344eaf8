terraform {
  required_providers {
    random = { source = "hashicorp/random", version = "3.9.0" }
  }
}

resource "random_string" "suffix" {
  length = 8
  specal = false
}
