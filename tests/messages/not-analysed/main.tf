resource "terraform_data" "worker" {
  count = 5000
}
