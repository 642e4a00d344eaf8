variable "image" {
  default = "image-2"
}

variable "zones" {
  default = ["a"]
}

variable "token" {
  default   = "first-token"
  sensitive = true
}

variable "owner" {
  default = "bob"
}

resource "terraform_data" "network" {
  input = { owner = var.owner }
}

module "app" {
  source     = "./app"
  depends_on = [terraform_data.network]
}

resource "random_id" "server" {
  count       = 3
  byte_length = 4
  keepers     = { image = var.image }
}

resource "null_resource" "attachment" {
  count    = 3
  triggers = { server = random_id.server[count.index].hex }
}

resource "null_resource" "subnet" {
  for_each = toset(var.zones)
  triggers = { zone = each.key }
}

resource "terraform_data" "vault" {
  input = var.token
}

resource "null_resource" "login" {
  triggers = { header = "Bearer ${var.token}" }
}

resource "local_file" "motd" {
  filename = "motd.txt"
  content  = "hello"
}

resource "null_resource" "banner" {
  triggers = { file = local_file.motd.id }
}

resource "random_pet" "new_name" {
  prefix = "db"
}

resource "random_pet" "broken" {
  length = 3
}

resource "terraform_data" "quiet" {
  input = upper(var.image != "" ? "same" : "other")
}
