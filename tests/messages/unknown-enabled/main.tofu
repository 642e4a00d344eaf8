resource "random_pet" "name" {}

resource "terraform_data" "gate" {
  lifecycle {
    enabled = length(random_pet.name.id) > 8
  }
}
