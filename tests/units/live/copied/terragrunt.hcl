terraform {
  source            = "../../modules/echo"
  exclude_from_copy = ["excluded.*"]

  extra_arguments "variables" {
    commands           = get_terraform_commands_that_need_vars()
    optional_var_files = ["module.tfvars", "${get_terragrunt_dir()}/unit.tfvars"]
  }
}
