resource "terraform_data" "gate" {
  count = 1 # foreplan: ignore[unknown-count] applied in two steps
}
