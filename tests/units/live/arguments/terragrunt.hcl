include "root" {
  path = find_in_parent_folders("root.hcl")
}

terraform {
  extra_arguments "variables" {
    commands           = get_terraform_commands_that_need_vars()
    arguments          = ["-var", "name=flag"]
    optional_var_files = ["${get_terragrunt_dir()}/extra.tfvars", "${get_terragrunt_dir()}/absent.tfvars"]
    env_vars           = { TF_VAR_untyped = "environment" }
  }
}
