locals {
  old_prefix = "shop"
}
