locals {
  region = basename(get_terragrunt_dir())
  asker  = basename(get_original_terragrunt_dir())
}
