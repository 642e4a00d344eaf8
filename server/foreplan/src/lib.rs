//! A language server and checker that predicts what a Terraform apply will get wrong.
